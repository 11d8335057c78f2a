// What precedes a surface shader's program, for it and for the code that surface.py generates.
#ifndef NDOTL_SURFACE_INCLUDED
#define NDOTL_SURFACE_INCLUDED

#include "Lighting.cginc"
#include "UnityPBSLighting.cginc"
#include "AutoLight.cginc"

#define INTERNAL_DATA float3x3 ndotl_tangent_frame;
#ifdef NDOTL_TANGENT_SPACE_NORMAL
#define WorldNormalVector(input, normal) mul((float3)(normal), (input).ndotl_tangent_frame)
#define WorldReflectionVector(input, normal) reflect((input).worldRefl, WorldNormalVector(input, normal))
#else
#define WorldNormalVector(input, normal) (normal)
#define WorldReflectionVector(input, normal) (input).worldRefl
#endif

UnityGI ndotl_make_gi(float3 direction, float3 normal, float attenuation)
{
    UnityGI gi = (UnityGI)0;
    gi.light.color = _LightColor0.rgb * attenuation;
    gi.light.dir = direction;
    gi.light.ndotl = LambertTerm(normal, direction);
    return gi;
}

UnityGIInput ndotl_make_gi_input(UnityLight light, float3 position, float3 view, float attenuation)
{
    UnityGIInput input = (UnityGIInput)0;
    input.light = light;
    input.worldPos = position;
    input.worldViewDir = view;
    input.atten = attenuation;
    return input;
}

#endif
