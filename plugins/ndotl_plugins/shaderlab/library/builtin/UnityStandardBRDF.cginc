// The Standard shading model's BRDF and its terms. `alpha` is the square of the perceptual roughness.
#ifndef UNITY_STANDARD_BRDF_INCLUDED
#define UNITY_STANDARD_BRDF_INCLUDED

#include "UnityCG.cginc"
#include "UnityStandardConfig.cginc"
#include "UnityLightingCommon.cginc"

float3 ndotl_compute_schlick_fresnel(float3 f0, float cosine);

#define NDOTL_DEFINE_POWERS(type) \
    type Pow4(type x) { return (x * x) * (x * x); } \
    type Pow5(type x) { return Pow4(x) * x; }
NDOTL_DEFINE_POWERS(float)
NDOTL_DEFINE_POWERS(float2)
NDOTL_DEFINE_POWERS(float3)
NDOTL_DEFINE_POWERS(float4)

float SmoothnessToPerceptualRoughness(float smoothness) { return 1 - smoothness; }
float PerceptualRoughnessToRoughness(float roughness) { return roughness * roughness; }
float SmoothnessToRoughness(float smoothness) { return PerceptualRoughnessToRoughness(1 - smoothness); }
float RoughnessToPerceptualRoughness(float alpha) { return sqrt(alpha); }
float PerceptualRoughnessToSpecPower(float roughness) { return max(2 / max(Pow4(roughness), 1e-4) - 2, 1e-4); }

float3 Unity_SafeNormalize(float3 direction) { return direction / sqrt(max(dot(direction, direction), 1e-3)); }
float DotClamped(float3 a, float3 b) { return saturate(dot(a, b)); }
float LambertTerm(float3 normal, float3 light) { return DotClamped(normal, light); }
float BlinnTerm(float3 normal, float3 halfway) { return DotClamped(normal, halfway); }

float3 FresnelTerm(float3 f0, float cosine) { return ndotl_compute_schlick_fresnel(f0, cosine); }
float3 FresnelLerp(float3 f0, float3 f90, float cosine) { return lerp(f0, f90, Pow5(1 - cosine)); }
float3 FresnelLerpFast(float3 f0, float3 f90, float cosine) { return lerp(f0, f90, Pow4(1 - cosine)); }

// Burley, 2012, without the 1/π.
float DisneyDiffuse(float n_dot_v, float n_dot_l, float l_dot_h, float roughness)
{
    float2 factors = lerp(1, 0.5 + 2 * roughness * l_dot_h * l_dot_h, Pow5(1 - float2(n_dot_v, n_dot_l)));
    return factors.x * factors.y;
}

float SmithVisibilityTerm(float n_dot_l, float n_dot_v, float k) { return 1 / (lerp(n_dot_l, 1, k) * lerp(n_dot_v, 1, k) + 1e-5); }

float SmithBeckmannVisibilityTerm(float n_dot_l, float n_dot_v, float alpha)
{
    return SmithVisibilityTerm(n_dot_l, n_dot_v, alpha * sqrt(2 / UNITY_PI)) / 4;
}

// Hammon's linear approximation of height-correlated Smith visibility.
float SmithJointGGXVisibilityTerm(float n_dot_l, float n_dot_v, float alpha)
{
    return 0.5 / (lerp(2 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha) + 1e-5);
}

// The 1e-7 dims the highlight of a very smooth surface visibly, so the `pbr` stage's exact GGX would not match.
float GGXTerm(float n_dot_h, float alpha)
{
    float denominator = lerp(1, alpha * alpha, n_dot_h * n_dot_h);
    return alpha * alpha / (UNITY_PI * (denominator * denominator + 1e-7));
}

float NDFBlinnPhongNormalizedTerm(float n_dot_h, float exponent) { return pow(n_dot_h, exponent) * (exponent + 2) / UNITY_TWO_PI; }

float3 ndotl_shade_standard_direct(float3 albedo, float3 f0, float roughness, float3 normal, float3 view, float3 light)
{
    float3 halfway = Unity_SafeNormalize(light + view);
    float n_dot_l = DotClamped(normal, light), n_dot_v = abs(dot(normal, view)), l_dot_h = DotClamped(light, halfway);
    float alpha = max(roughness * roughness, 0.002);
    float lobe = UNITY_PI * GGXTerm(DotClamped(normal, halfway), alpha) * SmithJointGGXVisibilityTerm(n_dot_l, n_dot_v, alpha);
    if (IsGammaSpace())
        lobe = sqrt(max(lobe, 1e-4));
#ifdef _SPECULARHIGHLIGHTS_OFF
    lobe = 0;
#endif
    float3 highlight = any(f0) * lobe * FresnelTerm(f0, l_dot_h);
    return n_dot_l * (albedo * DisneyDiffuse(n_dot_v, n_dot_l, l_dot_h, roughness) + highlight);
}

float3 ndotl_compute_standard_reflectance(float3 f0, float reflectivity, float roughness, float n_dot_v)
{
    float alpha = max(roughness * roughness, 0.002);
    float lobe_integral = IsGammaSpace() ? 1 - 0.28 * alpha * roughness : 1 / (1 + alpha * alpha);
    return lobe_integral * FresnelLerp(f0, saturate(1 - roughness + reflectivity), n_dot_v);
}

float4 BRDF1_Unity_PBS(float3 albedo, float3 f0, float one_minus_reflectivity, float smoothness, float3 normal,
                       float3 view, UnityLight light, UnityIndirect indirect)
{
    float3 direct = ndotl_shade_standard_direct(albedo, f0, 1 - smoothness, normal, view, light.dir);
    float3 reflectance = ndotl_compute_standard_reflectance(f0, 1 - one_minus_reflectivity, 1 - smoothness, abs(dot(normal, view)));
    return float4(direct * light.color + albedo * indirect.diffuse + reflectance * indirect.specular, 1);
}

// Unity's cheaper fits for mobile GPUs are not reproduced.
#define BRDF2_Unity_PBS BRDF1_Unity_PBS
#define BRDF3_Unity_PBS BRDF1_Unity_PBS

#endif
