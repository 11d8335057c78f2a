// URP's lighting models.
#ifndef UNIVERSAL_LIGHTING_INCLUDED
#define UNIVERSAL_LIGHTING_INCLUDED

#include "GlobalIllumination.hlsl"

float3 ndotl_shade_lambert(float3 albedo, float3 normal, float3 to_light, float3 radiance);
float ndotl_compute_urp_highlight(float3 normal, float3 to_light, float3 view, float exponent);
float3 ndotl_shade_urp_simple_lit(SurfaceData surface, float3 normal, float3 view, float3 to_light, float3 radiance);

float3 ndotl_get_radiance(Light light) { return light.color * (light.distanceAttenuation * light.shadowAttenuation); }

AmbientOcclusionFactor CreateAmbientOcclusionFactor(InputData geometry, SurfaceData surface)
{
    return CreateAmbientOcclusionFactor(geometry.normalizedScreenSpaceUV, surface.occlusion);
}

float3 LightingLambert(float3 color, float3 to_light, float3 normal) { return ndotl_shade_lambert(1, normal, to_light, color); }

float3 LightingSpecular(float3 color, float3 to_light, float3 normal, float3 view, float4 specular, float exponent)
{
    return color * specular.rgb * ndotl_compute_urp_highlight(normal, to_light, view, exponent);
}

float3 VertexLighting(float3 position, float3 normal)
{
    float3 color = 0;
#ifdef _ADDITIONAL_LIGHTS_VERTEX
    for (int index = 0; index < GetAdditionalLightsCount(); index++)
    {
        Light light = GetAdditionalLight(index, position);
        color += LightingLambert(ndotl_get_radiance(light), light.direction, normal);
    }
#endif
    return color;
}

float3 LightingPhysicallyBased(
    BRDFData brdf, BRDFData coat, float3 color, float3 to_light, float attenuation, float3 normal, float3 view,
    float coat_mask, bool is_matte)
{
    float3 reflectance = DirectBRDF(brdf, normal, to_light, view, is_matte);
#if defined(_CLEARCOAT) || defined(_CLEARCOATMAP)
    if (!is_matte)
    {
        reflectance *= 1 - coat_mask * lerp(CLEAR_COAT_F0, 1, Pow4(1 - saturate(dot(normal, view))));
        reflectance += coat_mask * CLEAR_COAT_F0 * DirectBRDFSpecular(coat, normal, to_light, view);
    }
#endif
    return reflectance * LightingLambert(color * attenuation, to_light, normal);
}

float3 LightingPhysicallyBased(
    BRDFData brdf, BRDFData coat, Light light, float3 normal, float3 view, float coat_mask, bool is_matte)
{
    return LightingPhysicallyBased(brdf, coat, ndotl_get_radiance(light), light.direction, 1, normal, view, coat_mask, is_matte);
}

float3 LightingPhysicallyBased(
    BRDFData brdf, float3 color, float3 to_light, float attenuation, float3 normal, float3 view,
    bool is_matte = NDOTL_HIGHLIGHTS_OFF)
{
    return LightingPhysicallyBased(brdf, brdf, color, to_light, attenuation, normal, view, 0, is_matte);
}

float3 LightingPhysicallyBased(BRDFData brdf, Light light, float3 normal, float3 view, bool is_matte = NDOTL_HIGHLIGHTS_OFF)
{
    return LightingPhysicallyBased(brdf, brdf, light, normal, view, 0, is_matte);
}

// `term` reads `light`. As in Unity, the additional lights need their keyword.
#ifdef _ADDITIONAL_LIGHTS
#define NDOTL_ADDITIONAL_LIGHT_COUNT GetAdditionalLightsCount()
#else
#define NDOTL_ADDITIONAL_LIGHT_COUNT 0
#endif
#define NDOTL_ADD_LIGHTS(color, term) \
    Light light = GetMainLight(geometry.shadowCoord); \
    color += term; \
    for (int index = 0; index < NDOTL_ADDITIONAL_LIGHT_COUNT; index++) { \
        light = GetAdditionalLight(index, geometry.positionWS, 1); \
        color += term; \
    }

float4 UniversalFragmentPBR(InputData geometry, SurfaceData surface)
{
    BRDFData brdf;
    InitializeBRDFData(surface, brdf);
    BRDFData coat = CreateClearCoatBRDFData(surface, brdf);
    float3 normal = geometry.normalWS, view = geometry.viewDirectionWS, color = surface.emission;
    color += GlobalIllumination(brdf, coat, surface.clearCoatMask, geometry.bakedGI, min(surface.occlusion, 1), normal, view);
    NDOTL_ADD_LIGHTS(color, LightingPhysicallyBased(brdf, coat, light, normal, view, surface.clearCoatMask, NDOTL_HIGHLIGHTS_OFF))
#ifdef _ADDITIONAL_LIGHTS_VERTEX
    color += geometry.vertexLighting * brdf.diffuse;
#endif
    return float4(color, surface.alpha);
}

float4 UniversalFragmentPBR(
    InputData geometry, float3 albedo, float metallic, float3 specular, float smoothness, float occlusion,
    float3 emission, float alpha)
{
    SurfaceData surface = { albedo, specular, metallic, smoothness, float3(0, 0, 1), emission, occlusion, alpha, 0, 1 };
    return UniversalFragmentPBR(geometry, surface);
}

float3 CalculateBlinnPhong(Light light, InputData geometry, SurfaceData surface)
{
#if !defined(_SPECGLOSSMAP) && !defined(_SPECULAR_COLOR)
    surface.specular = 0;
#endif
    surface.albedo = AlphaPremultiply(surface.albedo, surface.alpha);
    float3 normal = geometry.normalWS, view = geometry.viewDirectionWS;
    return ndotl_shade_urp_simple_lit(surface, normal, view, light.direction, ndotl_get_radiance(light));
}

float4 UniversalFragmentBlinnPhong(InputData geometry, SurfaceData surface)
{
    float3 color = geometry.bakedGI * surface.albedo + surface.emission;
    NDOTL_ADD_LIGHTS(color, CalculateBlinnPhong(light, geometry, surface))
#ifdef _ADDITIONAL_LIGHTS_VERTEX
    color += geometry.vertexLighting * surface.albedo;
#endif
    return float4(color, surface.alpha);
}

float4 UniversalFragmentBlinnPhong(
    InputData geometry, float3 albedo, float4 specular, float smoothness, float3 emission, float alpha,
    float3 normal = float3(0, 0, 1))
{
    SurfaceData surface = { albedo, specular.rgb, 0, smoothness, normal, emission, 1, alpha, 0, 1 };
    return UniversalFragmentBlinnPhong(geometry, surface);
}

float4 UniversalFragmentBakedLit(InputData geometry, float3 albedo, float alpha, float3 normal = 0)
{
    return float4(albedo * geometry.bakedGI, alpha);
}

float4 UniversalFragmentBakedLit(InputData geometry, SurfaceData surface)
{
    return UniversalFragmentBakedLit(geometry, surface.albedo, surface.alpha) + float4(surface.emission, 0);
}

float4 UniversalFragmentUnlit(InputData geometry, float3 color, float alpha) { return float4(color, alpha); }
float4 UniversalFragmentUnlit(InputData geometry, SurfaceData surface)
{
    return float4(surface.albedo + surface.emission, surface.alpha);
}

#define LightweightFragmentPBR UniversalFragmentPBR
#define LightweightFragmentBlinnPhong UniversalFragmentBlinnPhong

#endif
