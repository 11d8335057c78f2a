// URP's lights and shadows. A shadow coordinate is the world position, which the renderer looks up itself.
#ifndef UNIVERSAL_SHADOWS_INCLUDED
#define UNIVERSAL_SHADOWS_INCLUDED

#include "Core.hlsl"

#if defined(_MAIN_LIGHT_SHADOWS) && !defined(_RECEIVE_SHADOWS_OFF)
#define MAIN_LIGHT_CALCULATE_SHADOWS
#define REQUIRES_VERTEX_SHADOW_COORD_INTERPOLATOR
#endif
#if defined(_ADDITIONAL_LIGHT_SHADOWS) && !defined(_RECEIVE_SHADOWS_OFF)
#define ADDITIONAL_LIGHT_CALCULATE_SHADOWS
#endif
#if defined(_ADDITIONAL_LIGHTS) || defined(_MAIN_LIGHT_SHADOWS)
#define REQUIRES_WORLD_SPACE_POS_INTERPOLATOR
#endif

struct Light { float3 direction; float3 color; float distanceAttenuation; float shadowAttenuation; uint layerMask; };

// As in Unity, a shader that does not declare the shadow keywords receives no shadows.
float MainLightRealtimeShadow(float4 coordinate)
{
#ifdef MAIN_LIGHT_CALCULATE_SHADOWS
    return ndotl_get_pass_light(coordinate.xyz).shadow_attenuation;
#else
    return 1;
#endif
}

float AdditionalLightRealtimeShadow(int index, float3 position, float3 direction = 0)
{
#ifdef ADDITIONAL_LIGHT_CALCULATE_SHADOWS
    return ndotl_get_additional_light(index, position).shadow_attenuation;
#else
    return 1;
#endif
}

float MainLightShadow(float4 coordinate, float3 position, float4 mask, float4 channels)
{
    return MainLightRealtimeShadow(coordinate);
}

float4 TransformWorldToShadowCoord(float3 position) { return float4(position, 0); }
float4 GetShadowCoord(VertexPositionInputs inputs) { return float4(inputs.positionWS, 0); }
float3 ApplyShadowBias(float3 position, float3 normal, float3 light_direction) { return position; }
float4 ApplyShadowClamping(float4 position) { return position; }
float GetMainLightShadowFade(float3 position) { return 0; }
float GetAdditionalLightShadowFade(float3 position) { return 0; }
float GetShadowFade(float3 position) { return 0; }
float4 CalculateShadowMask(InputData geometry) { return 1; }

// Shader Graph's custom functions sample the main light's map in these steps.
struct ShadowSamplingData { float4 shadowmapSize; };
Texture2D _MainLightShadowmapTexture;
SamplerState sampler_MainLightShadowmapTexture, sampler_LinearClampCompare;
float4 _MainLightOcclusionProbes;
ShadowSamplingData GetMainLightShadowSamplingData() { return (ShadowSamplingData)0; }
float4 GetMainLightShadowParams() { return float4(1, 1, 0, 0); }
float GetMainLightShadowStrength() { return 1; }

float SampleShadowmap(
    Texture2D map, SamplerState state, float4 coordinate, ShadowSamplingData data, float4 parameters,
    bool is_perspective = true)
{
    return LerpWhiteTo(ndotl_get_pass_light(coordinate.xyz).shadow_attenuation, parameters.x);
}

float SampleShadowmap(
    float4 coordinate, Texture2D map, SamplerState state, ShadowSamplingData data, float strength,
    bool is_perspective = true)
{
    return SampleShadowmap(map, state, coordinate, data, strength, is_perspective);
}

Light ndotl_convert_light(NdotlLight source, float shadow)
{
    Light light = { source.direction, source.color, source.distance_attenuation, shadow, GetMeshRenderingLayer() };
    return light;
}

Light GetMainLight() { return ndotl_convert_light(ndotl_get_pass_light(ndotl_get_world_position()), 1); }
Light GetMainLight(float4 coordinate)
{
    return ndotl_convert_light(ndotl_get_pass_light(coordinate.xyz), MainLightRealtimeShadow(coordinate));
}
Light GetMainLight(float4 coordinate, float3 position, float4 shadow_mask) { return GetMainLight(coordinate); }

// The lights are each object's own list, as in the Forward rendering path.
int GetAdditionalLightsCount() { return ndotl_get_additional_light_count(); }
int GetPerObjectLightIndex(uint index) { return index; }
Light GetAdditionalPerObjectLight(int index, float3 position)
{
    return ndotl_convert_light(ndotl_get_additional_light(index, position), 1);
}
Light GetAdditionalLight(int index, float3 position) { return GetAdditionalPerObjectLight(index, position); }
Light GetAdditionalLight(int index, float3 position, float4 shadow_mask)
{
    NdotlLight light = ndotl_get_additional_light(index, position);
    return ndotl_convert_light(light, AdditionalLightRealtimeShadow(index, position));
}
#define LIGHT_LOOP_BEGIN(count) for (uint lightIndex = 0u; lightIndex < (count); ++lightIndex) {
#define LIGHT_LOOP_END }
#define URP_FP_DIRECTIONAL_LIGHTS_COUNT 0u
#define FORWARD_PLUS_SUBTRACTIVE_LIGHT_CHECK
#define CLUSTER_LIGHT_LOOP_SUBTRACTIVE_LIGHT_CHECK
#define USE_FORWARD_PLUS 0
#define USE_CLUSTER_LIGHT_LOOP 0

float ndotl_compute_urp_attenuation(float distance, float range);

float DistanceAttenuation(float distance_squared, float2 falloff)
{
    return ndotl_compute_urp_attenuation(sqrt(distance_squared), rsqrt(max(falloff.x, FLT_MIN)));
}

float AngleAttenuation(float3 axis, float3 to_light, float2 cone) { return Sq(saturate(dot(axis, to_light) * cone.x + cone.y)); }

// There is no screen-space occlusion texture.
struct AmbientOcclusionFactor { float indirectAmbientOcclusion; float directAmbientOcclusion; };
float SampleAmbientOcclusion(float2 uv) { return 1; }
AmbientOcclusionFactor GetScreenSpaceAmbientOcclusion(float2 uv) { return (AmbientOcclusionFactor)1; }

AmbientOcclusionFactor CreateAmbientOcclusionFactor(float2 uv, float occlusion)
{
    AmbientOcclusionFactor factor = { min(occlusion, 1), 1 };
    return factor;
}

Light GetMainLight(InputData geometry, float4 shadow_mask, AmbientOcclusionFactor occlusion)
{
    return GetMainLight(geometry.shadowCoord);
}

Light GetAdditionalLight(int index, InputData geometry, float4 shadow_mask, AmbientOcclusionFactor occlusion)
{
    return GetAdditionalLight(index, geometry.positionWS, shadow_mask);
}

#endif
