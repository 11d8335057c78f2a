// Ambient light and reflections. There are no lightmaps, and the environment is the only probe.
#ifndef UNIVERSAL_GLOBAL_ILLUMINATION_INCLUDED
#define UNIVERSAL_GLOBAL_ILLUMINATION_INCLUDED

#include "BRDF.hlsl"
#include "Shadows.hlsl"

#define UNITY_SPECCUBE_LOD_STEPS 6

// Ambient light is evaluated for each pixel, so the vertex's part is zero.
float3 SampleSH(float3 normal) { return ndotl_sample_ambient(normal); }
float3 SampleSHVertex(float3 normal) { return 0; }
float3 SampleSHPixel(float3 vertex_part, float3 normal) { return SampleSH(normal); }
float3 SampleLightmap(float2 uv, float3 normal) { return 0; }
#define DECLARE_LIGHTMAP_OR_SH(lightmap_name, sh_name, index) float3 sh_name : TEXCOORD##index
#define OUTPUT_LIGHTMAP_UV(uv, scale_and_offset, result)
#define OUTPUT_SH(normal, result) result.xyz = 0
#define OUTPUT_SH4(position, normal, view, result, ...) result.xyz = 0
#define SAMPLE_GI(lightmap_uv, sh, normal) SampleSH(normal)
#define SAMPLE_SHADOWMASK(uv) float4(1, 1, 1, 1)
void MixRealtimeAndBakedGI(Light light, float3 normal, float3 baked, float4 shadow_mask = 0) {}
void MixRealtimeAndBakedGI(Light light, float3 normal, float3 baked, AmbientOcclusionFactor occlusion) {}

// Textures hold floating-point colors, so there is no RGBM to decode.
float3 DecodeHDREnvironment(float4 texel, float4 instructions) { return texel.rgb; }

float PerceptualRoughnessToMipmapLevel(float roughness, uint last_level = UNITY_SPECCUBE_LOD_STEPS)
{
    return roughness * (1.7 - 0.7 * roughness) * last_level;
}

float3 GlossyEnvironmentReflection(float3 direction, float perceptual_roughness, float occlusion)
{
#ifdef _ENVIRONMENTREFLECTIONS_OFF
    return _GlossyEnvironmentColor.rgb * occlusion;
#else
    return ndotl_sample_reflection(direction, perceptual_roughness) * occlusion;
#endif
}

float3 GlossyEnvironmentReflection(float3 direction, float3 position, float roughness, float occlusion, float2 uv = 0)
{
    return GlossyEnvironmentReflection(direction, roughness, occlusion);
}

float3 GlobalIllumination(
    BRDFData brdf, BRDFData coat, float coat_mask, float3 ambient, float occlusion, float3 normal, float3 view)
{
    float3 direction = reflect(-view, normal);
    float fresnel = Pow4(1 - saturate(dot(normal, view)));
    float3 color = EnvironmentBRDF(brdf, ambient, GlossyEnvironmentReflection(direction, brdf.perceptualRoughness, 1), fresnel);
#if defined(_CLEARCOAT) || defined(_CLEARCOATMAP)
    float3 coat_light = GlossyEnvironmentReflection(direction, coat.perceptualRoughness, 1);
    color *= 1 - coat_mask * lerp(CLEAR_COAT_F0, 1, fresnel);
    color += EnvironmentBRDFClearCoat(coat, coat_mask, coat_light, fresnel);
#endif
    return color * occlusion;
}

float3 GlobalIllumination(
    BRDFData brdf, BRDFData coat, float coat_mask, float3 ambient, float occlusion, float3 position, float3 normal,
    float3 view, float2 uv = 0)
{
    return GlobalIllumination(brdf, coat, coat_mask, ambient, occlusion, normal, view);
}

float3 GlobalIllumination(BRDFData brdf, float3 ambient, float occlusion, float3 normal, float3 view)
{
    return GlobalIllumination(brdf, (BRDFData)0, 0, ambient, occlusion, normal, view);
}

float3 GlobalIllumination(BRDFData brdf, float3 ambient, float occlusion, float3 position, float3 normal, float3 view)
{
    return GlobalIllumination(brdf, ambient, occlusion, normal, view);
}

#endif
