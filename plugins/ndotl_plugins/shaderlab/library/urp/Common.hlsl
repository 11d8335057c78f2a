// The core package's constants, texture macros, arithmetic, packing and screen geometry.
#ifndef UNITY_COMMON_INCLUDED
#define UNITY_COMMON_INCLUDED

#include "HLSLSupport.cginc"

#define PI 3.14159265359
#define TWO_PI (2 * PI)
#define FOUR_PI (4 * PI)
#define HALF_PI (PI / 2)
#define INV_PI (1 / PI)
#define INV_TWO_PI (1 / TWO_PI)
#define INV_FOUR_PI (1 / FOUR_PI)
#define INV_HALF_PI (2 / PI)
#define INV_SQRT2 0.70710678
#define LOG2_E 1.44269504
#define FLT_MIN 1.175494351e-38
#define FLT_MAX 3.402823466e38
#define FLT_EPS 5.9604645e-8
#define HALF_MIN 6.103515625e-5
#define HALF_MIN_SQRT 0.0078125
#define HALF_MAX 65504.0
#define HALF_EPS 4.8828125e-4
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define REAL_EPS FLT_EPS
#define UNITY_RAW_FAR_CLIP_VALUE (0.0)

#define ZERO_INITIALIZE(type, name) name = (type)0;
#define FRONT_FACE_TYPE bool
#define FRONT_FACE_SEMANTIC SV_IsFrontFace
#define IS_FRONT_VFACE(face, front, back) ((face) ? (front) : (back))
#define VERTEXID_SEMANTIC SV_VertexID
#define SHADER_LIBRARY_VERSION_MAJOR 14
#define VERSION_GREATER_EQUAL(major, minor) ((major) < 14 || (major) == 14 && (minor) == 0)
#define VERSION_LOWER(major, minor) (!VERSION_GREATER_EQUAL(major, minor))

#define TEXTURE2D(name) Texture2D name
#define TEXTURE2D_HALF TEXTURE2D
#define TEXTURE2D_FLOAT TEXTURE2D
#define TEXTURE2D_X TEXTURE2D
#define TEXTURE2D_X_HALF TEXTURE2D
#define TEXTURE2D_X_FLOAT TEXTURE2D
#define TEXTURE2D_SHADOW TEXTURE2D
#define TEXTURE3D(name) Texture3D name
#define TEXTURECUBE(name) TextureCube name
#define SAMPLER(name) SamplerState name
#define TEXTURE2D_PARAM(name, state) Texture2D name, SamplerState state
#define TEXTURE2D_X_PARAM TEXTURE2D_PARAM
#define TEXTURECUBE_PARAM(name, state) TextureCube name, SamplerState state
#define TEXTURE2D_ARGS(name, state) name, state
#define TEXTURE2D_X_ARGS TEXTURE2D_ARGS
#define TEXTURECUBE_ARGS TEXTURE2D_ARGS
#define SAMPLE_TEXTURE2D(name, state, uv) tex2D(name, uv)
#define SAMPLE_TEXTURE2D_X SAMPLE_TEXTURE2D
#define SAMPLE_TEXTURE2D_LOD(name, state, uv, level) tex2Dlod(name, float4((float2)(uv), 0, level))
#define SAMPLE_TEXTURE2D_X_LOD SAMPLE_TEXTURE2D_LOD
#define SAMPLE_TEXTURE2D_BIAS(name, state, uv, bias) tex2Dbias(name, float4((float2)(uv), 0, bias))
#define SAMPLE_TEXTURE2D_GRAD(name, state, uv, dx, dy) tex2Dgrad(name, uv, dx, dy)
#define SAMPLE_TEXTURE3D(name, state, position) tex3D(name, position)
#define SAMPLE_TEXTURE3D_LOD(name, state, position, level) tex3Dlod(name, float4((float3)(position), level))
#define SAMPLE_TEXTURECUBE(name, state, direction) texCUBE(name, direction)
#define SAMPLE_TEXTURECUBE_LOD(name, state, direction, level) texCUBElod(name, float4((float3)(direction), level))
#define SAMPLE_DEPTH_TEXTURE(name, state, uv) tex2D(name, uv).r
#define SAMPLE_DEPTH_TEXTURE_LOD(name, state, uv, level) SAMPLE_TEXTURE2D_LOD(name, state, uv, level).r
#define LOAD_TEXTURE2D(name, texel) name.Load(int3((int2)(texel), 0))
#define LOAD_TEXTURE2D_X LOAD_TEXTURE2D
#define LOAD_TEXTURE2D_LOD(name, texel, level) name.Load(int3((int2)(texel), level))
#define TRANSFORM_TEX(uv, name) ((uv).xy * name##_ST.xy + name##_ST.zw)

// They are functions, not macros, so that a shader may define its own.
#define NDOTL_DEFINE_ARITHMETIC(T) \
    T Sq(T x) { return x * x; } \
    T Min3(T a, T b, T c) { return min(a, min(b, c)); } \
    T Max3(T a, T b, T c) { return max(a, max(b, c)); } \
    T PositivePow(T base, T exponent) { return pow(abs(base), exponent); }
NDOTL_DEFINE_ARITHMETIC(float4)
NDOTL_DEFINE_ARITHMETIC(float3)
NDOTL_DEFINE_ARITHMETIC(float2)
NDOTL_DEFINE_ARITHMETIC(float)

float Pow4(float x) { return Sq(x * x); }
float DegToRad(float angle) { return radians(angle); }
float RadToDeg(float angle) { return degrees(angle); }
float FastSign(float x) { return x < 0 ? -1 : 1; }
float Smoothstep01(float x) { return x * x * (3 - 2 * x); }
float Length2(float3 v) { return dot(v, v); }
float SinFromCos(float cosine) { return sqrt(saturate(1 - cosine * cosine)); }
float SafeDiv(float numerator, float denominator) { return numerator == denominator ? 1 : numerator / denominator; }
float LerpWhiteTo(float x, float t) { return lerp(1, x, t); }
float3 LerpWhiteTo(float3 x, float t) { return lerp(1, x, t); }
float3 SafeNormalize(float3 v) { return v * rsqrt(max(dot(v, v), FLT_MIN)); }

float PerceptualRoughnessToRoughness(float perceptual) { return perceptual * perceptual; }
float RoughnessToPerceptualRoughness(float roughness) { return sqrt(roughness); }
float PerceptualSmoothnessToPerceptualRoughness(float smoothness) { return 1 - smoothness; }
float PerceptualSmoothnessToRoughness(float smoothness) { return Sq(1 - smoothness); }
float RoughnessToPerceptualSmoothness(float roughness) { return 1 - sqrt(roughness); }
float ClampNdotV(float n_dot_v) { return max(n_dot_v, 1e-4); }
float3 ComputeDiffuseColor(float3 albedo, float metallic) { return albedo * (1 - metallic); }
float3 ComputeFresnel0(float3 albedo, float metallic, float dielectric) { return lerp(dielectric, albedo, metallic); }

// Normal maps are sampled as stored, with x, y and z in RGB.
float3 UnpackNormalScale(float4 texel, float scale) { return (texel.rgb * 2 - 1) * float3(scale, scale, 1); }
float3 UnpackNormalRGB(float4 texel, float scale = 1) { return UnpackNormalScale(texel, scale); }
float3 UnpackNormalmapRGorAG(float4 texel, float scale = 1) { return UnpackNormalScale(texel, scale); }
float3 UnpackNormal(float4 texel) { return UnpackNormalScale(texel, 1); }
float3 BlendNormal(float3 a, float3 b) { return normalize(float3(a.xy * b.z + b.xy * a.z, a.z * b.z)); }

// Reoriented normal mapping (Barré-Brisebois and Hill, 2012).
float3 BlendNormalRNM(float3 base, float3 detail)
{
    float3 axis = base + float3(0, 0, 1), mirrored = float3(-detail.xy, detail.z);
    return axis * (dot(axis, mirrored) / axis.z) - mirrored;
}

// The octahedral map, from unit vectors to the square from -1 to 1.
float2 ndotl_fold_octahedron(float2 p) { return (1 - abs(p.yx)) * (p >= 0 ? 1.0 : -1.0); }

float2 PackNormalOctQuadEncode(float3 normal)
{
    float2 p = normal.xy / max(dot(abs(normal), 1), 1e-6);
    return normal.z < 0 ? ndotl_fold_octahedron(p) : p;
}

float3 UnpackNormalOctQuadEncode(float2 p)
{
    float z = 1 - abs(p.x) - abs(p.y);
    return normalize(float3(z < 0 ? ndotl_fold_octahedron(p) : p, z));
}

// Two 12-bit fractions: their low bytes, then their high nibbles.
float3 PackFloat2To888(float2 fractions)
{
    float2 code = floor(fractions * 4095.5), high = floor(code / 256);
    return float3(code - 256 * high, high.x + 16 * high.y) / 255;
}

float2 Unpack888ToFloat2(float3 texel)
{
    float3 bytes = floor(texel * 255.5);
    return (bytes.xy + 256 * float2(fmod(bytes.z, 16), floor(bytes.z / 16))) / 4095;
}

float Linear01Depth(float depth, float4 parameters) { return 1 / (parameters.x * depth + parameters.y); }
float LinearEyeDepth(float depth, float4 parameters) { return 1 / (parameters.z * depth + parameters.w); }
float LinearEyeDepth(float3 position, float4x4 view) { return abs(mul(view, float4(position, 1)).z); }

float4 ComputeClipSpacePosition(float2 uv, float depth) { return float4(2 * uv - 1, depth, 1); }

float3 ComputeWorldSpacePosition(float2 uv, float depth, float4x4 clip_to_world)
{
    float4 position = mul(clip_to_world, ComputeClipSpacePosition(uv, depth));
    return position.xyz / position.w;
}

float3 ComputeViewSpacePosition(float2 uv, float depth, float4x4 clip_to_view)
{
    return ComputeWorldSpacePosition(uv, depth, clip_to_view) * float3(1, 1, -1);
}

float3 ComputeNormalizedDeviceCoordinatesWithZ(float3 position, float4x4 to_clip)
{
    float4 clip = mul(to_clip, float4(position, 1));
    return float3(0.5 * (clip.xy + clip.w), clip.z) / clip.w;
}

float2 ComputeNormalizedDeviceCoordinates(float3 position, float4x4 to_clip)
{
    return ComputeNormalizedDeviceCoordinatesWithZ(position, to_clip).xy;
}

float2 GetFullScreenTriangleTexCoord(uint index) { return float2(index == 1, index == 2) * 2; }

float4 GetFullScreenTriangleVertexPosition(uint index, float z = UNITY_NEAR_CLIP_VALUE)
{
    return ComputeClipSpacePosition(GetFullScreenTriangleTexCoord(index), z);
}

#endif
