// The Standard and StandardSpecular lighting models of surface shaders.
#ifndef UNITY_PBS_LIGHTING_INCLUDED
#define UNITY_PBS_LIGHTING_INCLUDED

#include "UnityGlobalIllumination.cginc"

#ifndef UNITY_BRDF_PBS
#define UNITY_BRDF_PBS BRDF1_Unity_PBS
#endif

#define UNITY_GLOSSY_ENV_FROM_SURFACE(name, surface, input) \
    Unity_GlossyEnvironmentData name = UnityGlossyEnvironmentSetup(surface.Smoothness, input.worldViewDir, surface.Normal, 0);
#define UNITY_GI(result, surface, input) \
    result = UnityGlobalIllumination(input, surface.Occlusion, surface.Smoothness, surface.Normal, true);

struct SurfaceOutputStandard
{
    float3 Albedo; float3 Normal; float3 Emission; float Metallic; float Smoothness; float Occlusion; float Alpha;
};

struct SurfaceOutputStandardSpecular
{
    float3 Albedo; float3 Specular; float3 Normal; float3 Emission; float Smoothness; float Occlusion; float Alpha;
};

float4 ndotl_shade_standard(float3 albedo, float3 f0, float diffuse_fraction, float smoothness, float alpha,
                            float3 normal, float3 view, UnityGI gi)
{
    float coverage;
    float3 diffuse = PreMultiplyAlpha(diffuse_fraction * albedo, alpha, diffuse_fraction, coverage);
    float4 color = UNITY_BRDF_PBS(diffuse, f0, diffuse_fraction, smoothness, normalize(normal), view, gi.light, gi.indirect);
    return float4(color.rgb, coverage);
}

float4 LightingStandard(SurfaceOutputStandard s, float3 view, UnityGI gi)
{
    float3 f0 = lerp(NDOTL_DIELECTRIC_F0, s.Albedo, s.Metallic);
    return ndotl_shade_standard(s.Albedo, f0, OneMinusReflectivityFromMetallic(s.Metallic), s.Smoothness, s.Alpha, s.Normal, view, gi);
}

float4 LightingStandardSpecular(SurfaceOutputStandardSpecular s, float3 view, UnityGI gi)
{
    return ndotl_shade_standard(s.Albedo, s.Specular, 1 - SpecularStrength(s.Specular), s.Smoothness, s.Alpha, s.Normal, view, gi);
}

void LightingStandard_GI(SurfaceOutputStandard s, UnityGIInput input, inout UnityGI gi) { UNITY_GI(gi, s, input) }
void LightingStandardSpecular_GI(SurfaceOutputStandardSpecular s, UnityGIInput input, inout UnityGI gi) { UNITY_GI(gi, s, input) }

#endif
