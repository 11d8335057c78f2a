// URP's uniforms, spaces, transparency and screen textures.
#ifndef UNIVERSAL_PIPELINE_CORE_INCLUDED
#define UNIVERSAL_PIPELINE_CORE_INCLUDED

#include "Common.hlsl"
#include "UnityShaderVariables.cginc"
#include "UnityInstancing.cginc"

#define UNITY_MATRIX_I_P unity_MatrixInvP
#define UNITY_MATRIX_I_VP unity_MatrixInvVP
#define UNITY_Z_0_FAR_FROM_CLIPSPACE(z) max((1 - (z) / _ProjectionParams.y) * _ProjectionParams.z, 0)
#define MAX_VISIBLE_LIGHTS 256

float4x4 unity_MatrixInvP;
float4 _MainLightPosition, _MainLightColor, _TimeParameters, _ScaledScreenParams, _ScreenSize;
float4 unity_LightData = float4(0, 0, 1, 0);

// Unity's are arrays. These are subscripted in the same way.
Texture1D _AdditionalLightsPosition, _AdditionalLightsColor, _AdditionalLightsAttenuation, _AdditionalLightsSpotDir;
#define _AdditionalLightsCount float4(ndotl_get_additional_light_count(), 0, 0, 0)

TextureCube _GlossyEnvironmentCubeMap;
float4 _GlossyEnvironmentColor, _GlossyEnvironmentCubeMap_HDR = float4(1, 1, 0, 0);
SamplerState sampler_GlossyEnvironmentCubeMap, samplerunity_SpecCube0;
SamplerState sampler_PointClamp, sampler_LinearClamp, sampler_PointRepeat, sampler_LinearRepeat;

struct InputData
{
    float3 positionWS;
    float4 positionCS;
    float3 normalWS, viewDirectionWS;
    float4 shadowCoord;
    float fogCoord;
    float3 vertexLighting, bakedGI;
    float2 normalizedScreenSpaceUV;
    float4 shadowMask;
    float3x3 tangentToWorld;
};

float3 NormalizeNormalPerVertex(float3 normal) { return normalize(normal); }
float3 NormalizeNormalPerPixel(float3 normal) { return normalize(normal); }

float4x4 GetObjectToWorldMatrix() { return unity_ObjectToWorld; }
float4x4 GetWorldToObjectMatrix() { return unity_WorldToObject; }
float4x4 GetWorldToViewMatrix() { return unity_MatrixV; }
float4x4 GetViewToWorldMatrix() { return unity_MatrixInvV; }
float4x4 GetWorldToHClipMatrix() { return unity_MatrixVP; }
float4x4 GetViewToHClipMatrix() { return glstate_matrix_projection; }
float3 GetAbsolutePositionWS(float3 position) { return position; }
float3 GetCameraRelativePositionWS(float3 position) { return position; }
float GetOddNegativeScale() { return unity_WorldTransformParams.w; }

float3 TransformObjectToWorld(float3 position) { return mul(unity_ObjectToWorld, float4(position, 1)).xyz; }
float3 TransformWorldToObject(float3 position) { return mul(unity_WorldToObject, float4(position, 1)).xyz; }
float3 TransformWorldToView(float3 position) { return mul(unity_MatrixV, float4(position, 1)).xyz; }
float3 TransformViewToWorld(float3 position) { return mul(unity_MatrixInvV, float4(position, 1)).xyz; }
float4 TransformWorldToHClip(float3 position) { return mul(unity_MatrixVP, float4(position, 1)); }
float4 TransformWViewToHClip(float3 position) { return mul(glstate_matrix_projection, float4(position, 1)); }
float4 TransformObjectToHClip(float3 position) { return TransformWorldToHClip(TransformObjectToWorld(position)); }

#define NDOTL_DEFINE_DIRECTION_TRANSFORM(name, product, normalizes) \
    float3 name(float3 v, bool is_normalized = normalizes) { return is_normalized ? SafeNormalize(product) : product; }
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformObjectToWorldDir, mul((float3x3)unity_ObjectToWorld, v), true)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformWorldToObjectDir, mul((float3x3)unity_WorldToObject, v), true)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformWorldToViewDir, mul((float3x3)unity_MatrixV, v), false)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformWorldToViewNormal, mul((float3x3)unity_MatrixV, v), false)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformViewToWorldDir, mul((float3x3)unity_MatrixInvV, v), false)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformViewToWorldNormal, mul((float3x3)unity_MatrixInvV, v), false)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformWorldToHClipDir, mul((float3x3)unity_MatrixVP, v), false)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformObjectToWorldNormal, mul(v, (float3x3)unity_WorldToObject), true)
NDOTL_DEFINE_DIRECTION_TRANSFORM(TransformWorldToObjectNormal, mul(v, (float3x3)unity_ObjectToWorld), true)

// A tangent frame's rows are the tangent, the bitangent and the normal.
float3x3 CreateTangentToWorld(float3 normal, float3 tangent, float flip)
{
    return float3x3(tangent, cross(normal, tangent) * flip * GetOddNegativeScale(), normal);
}

float3 TransformTangentToWorld(float3 v, float3x3 frame, bool is_normalized = false)
{
    return is_normalized ? SafeNormalize(mul(v, frame)) : mul(v, frame);
}

// An interpolated frame is not orthonormal, so it is inverted by cofactors.
float3 TransformWorldToTangent(float3 v, float3x3 frame, bool is_normalized = true)
{
    float3x3 cofactors = { cross(frame[1], frame[2]), cross(frame[2], frame[0]), cross(frame[0], frame[1]) };
    float3 result = mul(cofactors, v) / determinant(frame);
    return is_normalized ? SafeNormalize(result) : result;
}

float3 TransformWorldToTangentDir(float3 v, float3x3 frame, bool is_normalized = false)
{
    return is_normalized ? SafeNormalize(mul(frame, v)) : mul(frame, v);
}

float3 TransformTangentToObject(float3 v, float3x3 frame) { return TransformWorldToObjectNormal(mul(v, frame)); }
float3 TransformObjectToTangent(float3 v, float3x3 frame)
{
    return TransformWorldToTangent(TransformObjectToWorldNormal(v), frame);
}

bool IsPerspectiveProjection() { return unity_OrthoParams.w == 0; }
float3 GetCameraPositionWS() { return _WorldSpaceCameraPos; }
float3 GetCurrentViewPosition() { return _WorldSpaceCameraPos; }
float3 GetViewForwardDir() { return -unity_MatrixV[2].xyz; }
float4 GetScaledScreenParams() { return _ScaledScreenParams; }
float3 GetWorldSpaceViewDir(float3 position)
{
    return unity_OrthoParams.w == 0 ? _WorldSpaceCameraPos - position : unity_MatrixV[2].xyz;
}
float3 GetWorldSpaceNormalizeViewDir(float3 position) { return normalize(GetWorldSpaceViewDir(position)); }
float3 GetObjectSpaceNormalizeViewDir(float3 position)
{
    return TransformWorldToObjectDir(GetWorldSpaceViewDir(TransformObjectToWorld(position)));
}
float4 ComputeScreenPos(float4 clip) { return float4((clip.xy + clip.w) / 2, clip.zw); }
float2 GetNormalizedScreenSpaceUV(float2 pixel) { return pixel / _ScaledScreenParams.xy; }

struct VertexPositionInputs { float3 positionWS; float3 positionVS; float4 positionCS; float4 positionNDC; };
struct VertexNormalInputs { float3 tangentWS; float3 bitangentWS; float3 normalWS; };

VertexPositionInputs GetVertexPositionInputs(float3 position)
{
    float3 world = TransformObjectToWorld(position);
    float4 clip = TransformWorldToHClip(world);
    VertexPositionInputs result = { world, TransformWorldToView(world), clip, ComputeScreenPos(clip) };
    return result;
}

VertexNormalInputs GetVertexNormalInputs(float3 normal)
{
    VertexNormalInputs result = { float3(1, 0, 0), float3(0, 1, 0), TransformObjectToWorldNormal(normal) };
    return result;
}

VertexNormalInputs GetVertexNormalInputs(float3 normal, float4 tangent)
{
    float3 n = TransformObjectToWorldNormal(normal), t = TransformObjectToWorldDir(tangent.xyz);
    VertexNormalInputs result = { t, cross(n, t) * tangent.w * GetOddNegativeScale(), n };
    return result;
}

// The pipeline's fog stage knows the fragment's depth, so the factor is unused.
float ComputeFogFactor(float clip_z) { return 0; }
float ComputeFogFactorZ0ToFar(float depth) { return 0; }
float InitializeInputDataFog(float4 position, float factor) { return 0; }
float ComputeFogIntensity(float factor) { return ndotl_apply_fog(1, 0).r; }
float3 MixFogColor(float3 color, float3 fog_color, float factor) { return ndotl_apply_fog(color, fog_color); }
float3 MixFog(float3 color, float factor) { return ndotl_apply_fog(color, unity_FogColor.rgb); }

float AlphaDiscard(float alpha, float cutoff, float offset = 0)
{
#ifdef _ALPHATEST_ON
    clip(alpha - cutoff + offset);
#endif
    return alpha;
}

float3 AlphaModulate(float3 albedo, float alpha)
{
#ifdef _ALPHAMODULATE_ON
    return LerpWhiteTo(albedo, alpha);
#else
    return albedo;
#endif
}

float3 AlphaPremultiply(float3 albedo, float alpha)
{
#ifdef _ALPHAPREMULTIPLY_ON
    return albedo * alpha;
#else
    return albedo;
#endif
}

bool IsSurfaceTypeTransparent(float surface_type) { return surface_type == 1; }
float OutputAlpha(float alpha, bool is_transparent = false) { return is_transparent ? alpha : 1; }
void LODFadeCrossFade(float4 position) {}

// The renderer gives an object only the lights that share a layer with it, so every mask has every bit.
uint GetMeshRenderingLayer() { return 0xFFFFFFFFu; }
uint GetMeshRenderingLightLayer() { return GetMeshRenderingLayer(); }
bool IsMatchingLightLayer(uint light_layers, uint mesh_layers) { return (light_layers & mesh_layers) != 0; }
// As for a 16-bit normalized target. Without an argument it is Unity 6's, whose target holds integers.
float EncodeMeshRenderingLayer(uint layers) { return (layers & 0xFFFFu) / 65535.0; }
uint EncodeMeshRenderingLayer() { return GetMeshRenderingLayer(); }
uint DecodeMeshRenderingLayer(float encoded) { return (uint)round(encoded * 65535); }

Texture2D _CameraDepthTexture, _CameraOpaqueTexture, _CameraNormalsTexture;
SamplerState sampler_CameraDepthTexture, sampler_CameraOpaqueTexture, sampler_CameraNormalsTexture;
float4 _CameraDepthTexture_TexelSize, _CameraOpaqueTexture_TexelSize, _CameraNormalsTexture_TexelSize;
float SampleSceneDepth(float2 uv) { return tex2D(_CameraDepthTexture, uv).r; }
float3 SampleSceneColor(float2 uv) { return tex2D(_CameraOpaqueTexture, uv).rgb; }
float3 SampleSceneNormals(float2 uv) { return tex2D(_CameraNormalsTexture, uv).xyz; }
float LoadSceneDepth(uint2 pixel) { return _CameraDepthTexture[pixel].r; }
float3 LoadSceneColor(uint2 pixel) { return _CameraOpaqueTexture[pixel].rgb; }
float3 LoadSceneNormals(uint2 pixel) { return _CameraNormalsTexture[pixel].xyz; }
float LinearDepthToEyeDepth(float depth) { return lerp(_ProjectionParams.z, _ProjectionParams.y, depth); }

#endif
