// The Lambert and BlinnPhong lighting models of surface shaders, which are the `lambert` and `gloss` stages.
#ifndef LIGHTING_INCLUDED
#define LIGHTING_INCLUDED

#include "UnityGlobalIllumination.cginc"

#if UNITY_SHOULD_SAMPLE_SH
#define UNITY_LIGHT_FUNCTION_APPLY_INDIRECT
#endif

struct SurfaceOutput { float3 Albedo; float3 Normal; float3 Emission; float Specular; float Gloss; float Alpha; };

float3 ndotl_shade_lambert(float3 albedo, float3 normal, float3 light, float3 radiance);
float3 ndotl_shade_gloss(float3 albedo, float3 normal, float3 light, float3 radiance, float3 view, float3 specular, float exponent);

float4 UnityLambertLight(SurfaceOutput s, UnityLight light)
{
    return float4(ndotl_shade_lambert(s.Albedo, s.Normal, light.dir, light.color), s.Alpha);
}

float4 UnityBlinnPhongLight(SurfaceOutput s, float3 view, UnityLight light)
{
    return float4(ndotl_shade_gloss(s.Albedo, s.Normal, light.dir, light.color, view, s.Gloss * _SpecColor.rgb, s.Specular), s.Alpha);
}

float4 LightingLambert(SurfaceOutput s, UnityGI gi)
{
    return UnityLambertLight(s, gi.light) + float4(s.Albedo * gi.indirect.diffuse, 0);
}

float4 LightingBlinnPhong(SurfaceOutput s, float3 view, UnityGI gi)
{
    return UnityBlinnPhongLight(s, view, gi.light) + float4(s.Albedo * gi.indirect.diffuse, 0);
}

void LightingLambert_GI(SurfaceOutput s, UnityGIInput input, inout UnityGI gi) { gi = UnityGI_Base(input, 1, s.Normal); }
void LightingBlinnPhong_GI(SurfaceOutput s, UnityGIInput input, inout UnityGI gi) { gi = UnityGI_Base(input, 1, s.Normal); }

#endif
