// Reflections from a prefiltered cube map.
#ifndef UNITY_IMAGE_BASED_LIGHTING_INCLUDED
#define UNITY_IMAGE_BASED_LIGHTING_INCLUDED

#include "UnityStandardBRDF.cginc"

struct Unity_GlossyEnvironmentData { float roughness; float3 reflUVW; };

Unity_GlossyEnvironmentData UnityGlossyEnvironmentSetup(float smoothness, float3 view, float3 normal, float3 f0)
{
    Unity_GlossyEnvironmentData lookup = { 1 - smoothness, reflect(-view, normal) };
    return lookup;
}

float perceptualRoughnessToMipmapLevel(float roughness) { return UNITY_SPECCUBE_LOD_STEPS * roughness; }

float3 Unity_GlossyEnvironment(samplerCUBE probe, float4 instructions, Unity_GlossyEnvironmentData lookup)
{
    float level = perceptualRoughnessToMipmapLevel(lookup.roughness * (1.7 - 0.7 * lookup.roughness));
    return texCUBElod(probe, float4(lookup.reflUVW, level)).rgb;
}

#endif
