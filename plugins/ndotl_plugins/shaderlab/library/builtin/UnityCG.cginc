// The common helpers: vertex formats and macros here, and functions in the included files.
#ifndef UNITY_CG_INCLUDED
#define UNITY_CG_INCLUDED

#include "UnityShaderVariables.cginc"
#include "UnityInstancing.cginc"
#include "ndotl_spaces.cginc"
#include "ndotl_encodings.cginc"
#include "ndotl_vertex_lights.cginc"

#define UNITY_PI 3.141592653589793
#define UNITY_TWO_PI (2 * UNITY_PI)
#define UNITY_FOUR_PI (4 * UNITY_PI)
#define UNITY_HALF_PI (UNITY_PI / 2)
#define UNITY_INV_PI (1 / UNITY_PI)
#define UNITY_INV_TWO_PI (1 / UNITY_TWO_PI)
#define UNITY_INV_FOUR_PI (1 / UNITY_FOUR_PI)
#define UNITY_INV_HALF_PI (1 / UNITY_HALF_PI)
#define UNITY_HALF_MIN (1.0 / 16384)

#if defined(UNITY_PASS_FORWARDADD) || defined(UNITY_PASS_SHADOWCASTER)
#define UNITY_SHOULD_SAMPLE_SH 0
#else
#define UNITY_SHOULD_SAMPLE_SH 1
#endif

struct appdata_base { float4 vertex : POSITION; float3 normal : NORMAL; float4 texcoord : TEXCOORD0; };

struct appdata_tan
{
    float4 vertex : POSITION; float4 tangent : TANGENT; float3 normal : NORMAL; float4 texcoord : TEXCOORD0;
};

struct appdata_full
{
    float4 vertex : POSITION; float4 tangent : TANGENT; float3 normal : NORMAL; float4 texcoord : TEXCOORD0;
    float4 texcoord1 : TEXCOORD1; float4 texcoord2 : TEXCOORD2; float4 texcoord3 : TEXCOORD3; float4 color : COLOR;
};

struct appdata_img { float4 vertex : POSITION; float2 texcoord : TEXCOORD0; };
struct v2f_img { float4 pos : SV_POSITION; float2 uv : TEXCOORD0; };

v2f_img vert_img(appdata_img v)
{
    v2f_img output = { UnityObjectToClipPos(v.vertex), v.texcoord };
    return output;
}

#define TRANSFORM_TEX(coordinates, name) ((coordinates).xy * name##_ST.xy + name##_ST.zw)
#define UNITY_OPAQUE_ALPHA(alpha) alpha = 1
#define UNITY_APPLY_DITHER_CROSSFADE(pixel)
#define V2F_SCREEN_TYPE float4

// These read the vertex shader's input, which must be named `v`. Shaders use both `binormal` and `rotation`.
#define TRANSFORM_UV(index) v.texcoord.xy
#define SCALED_NORMAL v.normal
#define TANGENT_SPACE_ROTATION \
    float3 binormal = v.tangent.w * cross(normalize(v.normal), normalize(v.tangent.xyz)); \
    float3x3 rotation = { v.tangent.xyz, binormal, v.normal }
#define COMPUTE_EYEDEPTH(depth) depth = ndotl_get_eye_depth(v.vertex.xyz)
#define COMPUTE_DEPTH_01 (ndotl_get_eye_depth(v.vertex.xyz) / _ProjectionParams.z)
#define COMPUTE_VIEW_NORMAL mul((float3x3)unity_MatrixV, UnityObjectToWorldNormal(v.normal))
#define DECODE_EYEDEPTH(depth) LinearEyeDepth(depth)
#define UNITY_TRANSFER_DEPTH(output)
#define UNITY_OUTPUT_DEPTH(input) return 0
#define UNITY_Z_0_FAR_FROM_CLIPSPACE(z) max(_ProjectionParams.z * (1 - (z) / _ProjectionParams.y), 0)

// The renderer applies the shadow bias, so a caster only projects its vertices.
#define V2F_SHADOW_CASTER float4 pos : SV_POSITION
#define V2F_SHADOW_CASTER_NOPOS
#define V2F_SHADOW_CASTER_NOPOS_IS_EMPTY
#define TRANSFER_SHADOW_CASTER_NOPOS(output, position) position = UnityObjectToClipPos(v.vertex);
#define TRANSFER_SHADOW_CASTER(output) TRANSFER_SHADOW_CASTER_NOPOS(output, output.pos)
#define TRANSFER_SHADOW_CASTER_NORMALOFFSET(output) TRANSFER_SHADOW_CASTER(output)
#define SHADOW_CASTER_FRAGMENT(input) return 0;
float4 UnityClipSpaceShadowCasterPos(float3 position, float3 normal) { return UnityObjectToClipPos(position); }
float4 UnityApplyLinearShadowBias(float4 position) { return position; }
float4 UnityEncodeCubeShadowDepth(float depth) { return depth; }

// The pipeline's fog stage computes the factor from the fragment's depth, and ignores `coordinate`.
#define UNITY_FOG_COORDS_PACKED(index, type) type fogCoord : TEXCOORD##index;
#define UNITY_FOG_LERP_COLOR(color, fog, factor) color.rgb = lerp((fog).rgb, (color).rgb, saturate(factor))
#define UNITY_CALC_FOG_FACTOR(coordinate) float unityFogFactor = ndotl_apply_fog(1, 0).x
#define UNITY_CALC_FOG_FACTOR_RAW(coordinate) UNITY_CALC_FOG_FACTOR(coordinate)
#if defined(FOG_LINEAR) || defined(FOG_EXP) || defined(FOG_EXP2)
#define UNITY_FOG_COORDS(index) UNITY_FOG_COORDS_PACKED(index, float)
#define UNITY_TRANSFER_FOG(output, position) output.fogCoord.x = (position).z
#define UNITY_APPLY_FOG_COLOR(coordinate, color, fog) color.rgb = ndotl_apply_fog((color).rgb, (fog).rgb)
#else
#define UNITY_FOG_COORDS(index)
#define UNITY_TRANSFER_FOG(output, position)
#define UNITY_APPLY_FOG_COLOR(coordinate, color, fog)
#endif
#ifdef UNITY_PASS_FORWARDADD
#define UNITY_APPLY_FOG(coordinate, color) UNITY_APPLY_FOG_COLOR(coordinate, color, (float3)0)
#else
#define UNITY_APPLY_FOG(coordinate, color) UNITY_APPLY_FOG_COLOR(coordinate, color, unity_FogColor)
#endif

#endif
