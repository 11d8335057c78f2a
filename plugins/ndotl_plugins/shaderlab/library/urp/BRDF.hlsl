// The terms of URP's Lit shader, from the `urp_lit` stage, and the core package's general ones.
#ifndef UNIVERSAL_BRDF_INCLUDED
#define UNIVERSAL_BRDF_INCLUDED

#include "Core.hlsl"
#include "Color.hlsl"

#define kDielectricSpec float4(0.04, 0.04, 0.04, 0.96)
#define kDieletricSpec kDielectricSpec
#define CLEAR_COAT_IOR 1.5
#define CLEAR_COAT_IETA (1 / CLEAR_COAT_IOR)
#define CLEAR_COAT_F0 0.04

float3 ndotl_compute_schlick_fresnel(float3 f0, float cosine);
float ndotl_evaluate_ggx(float n_dot_h, float alpha);
float3 ndotl_compute_urp_diffuse(float3 albedo, float metallic);
float3 ndotl_compute_urp_f0(float3 albedo, float metallic);
float ndotl_compute_urp_alpha(float perceptual_roughness);
float ndotl_compute_urp_specular_term(float3 normal, float3 to_light, float3 view, float alpha);
float3 ndotl_compute_urp_reflectance(float3 f0, float grazing_term, float fresnel, float alpha);

float Lambert() { return INV_PI; }
float LambertNoPI() { return 1; }
float3 F_Schlick(float3 f0, float cosine) { return ndotl_compute_schlick_fresnel(f0, cosine); }
float F_Schlick(float f0, float cosine) { return F_Schlick((float3)f0, cosine).r; }
float3 F_Schlick(float3 f0, float f90, float cosine) { return lerp(f0, f90, F_Schlick(0.0, cosine)); }
float F_Schlick(float f0, float f90, float cosine) { return lerp(f0, f90, F_Schlick(0.0, cosine)); }
float D_GGXNoPI(float n_dot_h, float alpha) { return ndotl_evaluate_ggx(n_dot_h, alpha); }
float D_GGX(float n_dot_h, float alpha) { return D_GGXNoPI(n_dot_h, alpha) / PI; }

// Height-correlated Smith masking and shadowing over 4 N·L N·V (Heitz, 2014).
float V_SmithJointGGX(float n_dot_l, float n_dot_v, float alpha)
{
    float2 cosines = float2(n_dot_l, n_dot_v);
    return 0.5 / max(dot(cosines.yx, sqrt(lerp(alpha * alpha, 1, cosines * cosines))), FLT_MIN);
}

float DV_SmithJointGGX(float n_dot_h, float n_dot_l, float n_dot_v, float alpha)
{
    return D_GGX(n_dot_h, alpha) * V_SmithJointGGX(n_dot_l, n_dot_v, alpha);
}

// Burley (2012), scaled so that it reflects at most what it receives.
float DisneyDiffuseNoPI(float n_dot_v, float n_dot_l, float l_dot_v, float perceptual_roughness)
{
    float f90 = 0.5 + perceptual_roughness * (1 + l_dot_v);
    return F_Schlick(1.0, f90, n_dot_l) * F_Schlick(1.0, f90, n_dot_v) / 1.03571;
}

float DisneyDiffuse(float n_dot_v, float n_dot_l, float l_dot_v, float perceptual_roughness)
{
    return DisneyDiffuseNoPI(n_dot_v, n_dot_l, l_dot_v, perceptual_roughness) / PI;
}

// The exact F0 of a material under a coat of index 1.5, from its F0 in air. Unity fits a polynomial to this.
float3 ConvertF0ForAirInterfaceToF0ForClearCoat15(float3 f0)
{
    float3 ratio = (1 - 5 * sqrt(f0)) / (5 - sqrt(f0));
    return ratio * ratio;
}

struct SurfaceData
{
    float3 albedo, specular;
    float metallic, smoothness;
    float3 normalTS, emission;
    float occlusion, alpha, clearCoatMask, clearCoatSmoothness;
};

struct BRDFData
{
    float3 albedo, diffuse, specular;
    float reflectivity, perceptualRoughness, roughness, roughness2, grazingTerm, normalizationTerm, roughness2MinusOne;
};

float ReflectivitySpecular(float3 specular) { return Max3(specular.r, specular.g, specular.b); }
float OneMinusReflectivityMetallic(float metallic) { return ndotl_compute_urp_diffuse(1, metallic).r; }
float MetallicFromReflectivity(float reflectivity) { return (reflectivity - kDielectricSpec.r) / kDielectricSpec.a; }

void ndotl_set_roughness(inout BRDFData brdf, float perceptual_roughness)
{
    brdf.perceptualRoughness = perceptual_roughness;
    brdf.roughness = ndotl_compute_urp_alpha(perceptual_roughness);
    brdf.roughness2 = Sq(brdf.roughness);
    brdf.roughness2MinusOne = brdf.roughness2 - 1;
    brdf.normalizationTerm = 4 * brdf.roughness + 2;
}

void InitializeBRDFDataDirect(
    float3 albedo, float3 diffuse, float3 specular, float reflectivity, float one_minus_reflectivity, float smoothness,
    inout float alpha, out BRDFData brdf)
{
    brdf.albedo = albedo;
    brdf.diffuse = AlphaPremultiply(diffuse, alpha);
    brdf.specular = specular;
    brdf.reflectivity = reflectivity;
    brdf.grazingTerm = saturate(smoothness + reflectivity);
    ndotl_set_roughness(brdf, 1 - smoothness);
}

void InitializeBRDFData(
    float3 albedo, float metallic, float3 specular, float smoothness, inout float alpha, out BRDFData brdf)
{
#ifdef _SPECULAR_SETUP
    float reflectivity = ReflectivitySpecular(specular);
    float3 diffuse = albedo * (1 - reflectivity), f0 = specular;
#else
    float reflectivity = 1 - OneMinusReflectivityMetallic(metallic);
    float3 diffuse = ndotl_compute_urp_diffuse(albedo, metallic), f0 = ndotl_compute_urp_f0(albedo, metallic);
#endif
    InitializeBRDFDataDirect(albedo, diffuse, f0, reflectivity, 1 - reflectivity, smoothness, alpha, brdf);
}

void InitializeBRDFData(inout SurfaceData surface, out BRDFData brdf)
{
    InitializeBRDFData(surface.albedo, surface.metallic, surface.specular, surface.smoothness, surface.alpha, brdf);
}

// Refraction by the coat lowers the base's F0, and the coat's roughness blurs it.
void InitializeBRDFDataClearCoat(float mask, float smoothness, inout BRDFData base, out BRDFData coat)
{
    float alpha = 1;
    InitializeBRDFDataDirect(1, kDielectricSpec.a, CLEAR_COAT_F0, CLEAR_COAT_F0, kDielectricSpec.a, smoothness, alpha, coat);
    float variance = (2 / Sq(Sq(base.perceptualRoughness)) - 2) * Sq(lerp(1, CLEAR_COAT_IETA, mask));
    ndotl_set_roughness(base, sqrt(sqrt(2 / (variance + 2))));
    base.specular = lerp(base.specular, ConvertF0ForAirInterfaceToF0ForClearCoat15(base.specular), mask);
}

BRDFData CreateClearCoatBRDFData(SurfaceData surface, inout BRDFData base)
{
    BRDFData coat = (BRDFData)0;
#if defined(_CLEARCOAT) || defined(_CLEARCOATMAP)
    InitializeBRDFDataClearCoat(surface.clearCoatMask, surface.clearCoatSmoothness, base, coat);
#endif
    return coat;
}

float DirectBRDFSpecular(BRDFData brdf, float3 normal, float3 to_light, float3 view)
{
    return ndotl_compute_urp_specular_term(normal, to_light, view, brdf.roughness);
}

#ifdef _SPECULARHIGHLIGHTS_OFF
#define NDOTL_HIGHLIGHTS_OFF true
#else
#define NDOTL_HIGHLIGHTS_OFF false
#endif

float3 DirectBRDF(BRDFData brdf, float3 normal, float3 to_light, float3 view, bool is_matte = NDOTL_HIGHLIGHTS_OFF)
{
    if (is_matte) return brdf.diffuse;
    return brdf.diffuse + brdf.specular * DirectBRDFSpecular(brdf, normal, to_light, view);
}
#define DirectBDRF DirectBRDF

float3 EnvironmentBRDFSpecular(BRDFData brdf, float fresnel)
{
    return ndotl_compute_urp_reflectance(brdf.specular, brdf.grazingTerm, fresnel, brdf.roughness);
}

float3 EnvironmentBRDF(BRDFData brdf, float3 diffuse_light, float3 specular_light, float fresnel)
{
    return diffuse_light * brdf.diffuse + specular_light * EnvironmentBRDFSpecular(brdf, fresnel);
}

float3 EnvironmentBRDFClearCoat(BRDFData coat, float mask, float3 specular_light, float fresnel)
{
    return specular_light * EnvironmentBRDFSpecular(coat, fresnel) * mask;
}

#endif
