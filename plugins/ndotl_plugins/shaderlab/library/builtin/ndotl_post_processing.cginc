// StdLib.hlsl of the Post Processing package, whose vertices are already in clip space.
#ifndef UNITY_POSTFX_STDLIB
#define UNITY_POSTFX_STDLIB

#include "UnityShaderVariables.cginc"
#include "UnityInstancing.cginc"
#include "ndotl_spaces.cginc"
#include "ndotl_encodings.cginc"

#define PI 3.141592653589793
#define TWO_PI (2 * PI)
#define HALF_PI (PI / 2)
#define INV_PI (1 / PI)
#define EPSILON 1e-4
#define HALF_MAX 65504.0
#define FLT_EPSILON 1.1920929e-7

#define TEXTURE2D(name) Texture2D name
#define SAMPLER2D(name) SamplerState name
#define TEXTURE2D_SAMPLER2D(name, sampler_name) TEXTURE2D(name); SAMPLER2D(sampler_name)
#define TEXTURE2D_ARGS(name, sampler_name) TEXTURE2D(name), SAMPLER2D(sampler_name)
#define TEXTURE2D_PARAM(name, sampler_name) name, sampler_name
#define SAMPLE_TEXTURE2D(name, sampler_name, uv) tex2D(name, uv)
#define SAMPLE_TEXTURE2D_LOD(name, sampler_name, uv, level) UNITY_SAMPLE_TEX2D_LOD(name, uv, level)
#undef SAMPLE_DEPTH_TEXTURE
#undef SAMPLE_DEPTH_TEXTURE_LOD
#define SAMPLE_DEPTH_TEXTURE(name, sampler_name, uv) tex2D(name, uv).r
#define SAMPLE_DEPTH_TEXTURE_LOD(name, sampler_name, uv, level) UNITY_SAMPLE_TEX2D_LOD(name, uv, level).r
#define TRANSFORM_TEX(coordinates, name) ndotl_scale_and_offset((coordinates).xy, name##_ST)

#define Min3(a, b, c) min(a, min(b, c))
#define Max3(a, b, c) max(a, max(b, c))
#define PositivePow(base, exponent) pow(max(abs(base), FLT_EPSILON), exponent)

struct AttributesDefault { float3 vertex : POSITION; };
struct VaryingsDefault { float4 vertex : SV_POSITION; float2 texcoord : TEXCOORD0; float2 texcoordStereo : TEXCOORD1; };

float2 TransformTriangleVertexToUV(float2 position) { return position / 2 + 0.5; }

VaryingsDefault VertDefault(AttributesDefault input)
{
    float2 uv = TransformTriangleVertexToUV(input.vertex.xy);
    VaryingsDefault output = { float4(input.vertex.xy, 0, 1), uv, uv };
    return output;
}

#endif
