// Indirect light, from the scene's environment. There are no lightmaps or light probes.
#ifndef UNITY_GLOBAL_ILLUMINATION_INCLUDED
#define UNITY_GLOBAL_ILLUMINATION_INCLUDED

#include "UnityImageBasedLighting.cginc"
#include "UnityStandardUtils.cginc"

void ResetUnityLight(out UnityLight light)
{
    light = (UnityLight)0;
    light.dir.y = 1;
}

void ResetUnityGI(out UnityGI gi)
{
    gi = (UnityGI)0;
    ResetUnityLight(gi.light);
}

UnityGI UnityGI_Base(UnityGIInput input, float occlusion, float3 normal)
{
    UnityGI gi = (UnityGI)0;
    gi.light = input.light;
    gi.light.color *= input.atten;
#if UNITY_SHOULD_SAMPLE_SH && !defined(NDOTL_NO_AMBIENT)
    gi.indirect.diffuse = occlusion * ShadeSHPerPixel(normal, input.ambient, input.worldPos);
#endif
    return gi;
}

float3 UnityGI_IndirectSpecular(UnityGIInput input, float occlusion, Unity_GlossyEnvironmentData lookup)
{
    return occlusion * ndotl_sample_reflection(lookup.reflUVW, lookup.roughness);
}

UnityGI UnityGlobalIllumination(UnityGIInput input, float occlusion, float3 normal) { return UnityGI_Base(input, occlusion, normal); }

UnityGI UnityGlobalIllumination(UnityGIInput input, float occlusion, float3 normal, Unity_GlossyEnvironmentData lookup)
{
    UnityGI gi = UnityGI_Base(input, occlusion, normal);
    gi.indirect.specular = UnityGI_IndirectSpecular(input, occlusion, lookup);
    return gi;
}

UnityGI UnityGlobalIllumination(UnityGIInput input, float occlusion, float smoothness, float3 normal, bool has_reflections = true)
{
    UnityGI gi = UnityGlobalIllumination(input, occlusion, normal, UnityGlossyEnvironmentSetup(smoothness, input.worldViewDir, normal, 0));
    gi.indirect.specular *= has_reflections;
    return gi;
}

#endif
