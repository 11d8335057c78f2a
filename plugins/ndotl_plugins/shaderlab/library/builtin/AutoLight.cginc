// Attenuation and shadows of the pass's light, from the pipeline's `attenuation`, `cone` and `shadow` stages.
#ifndef AUTOLIGHT_INCLUDED
#define AUTOLIGHT_INCLUDED

#include "UnityShaderVariables.cginc"

#define unityShadowCoord float
#define unityShadowCoord2 float2
#define unityShadowCoord3 float3
#define unityShadowCoord4 float4
#define unityShadowCoord4x4 float4x4

float4x4 unity_WorldToLight;
sampler2D _LightTexture0, _LightTextureB0, _ShadowMapTexture;

// The renderer has the fragment's position, so the interpolator macros declare and transfer nothing.
#define SHADOW_COORDS(index)
#define UNITY_SHADOW_COORDS(index)
#define DECLARE_LIGHT_COORDS(index)
#define LIGHTING_COORDS(light_index, shadow_index)
#define UNITY_LIGHTING_COORDS(light_index, shadow_index)
#define TRANSFER_SHADOW(output)
#define TRANSFER_SHADOW_WPOS(output, position)
#define UNITY_TRANSFER_SHADOW(output, uv)
#define COMPUTE_LIGHT_COORDS(output)
#define TRANSFER_VERTEX_TO_FRAGMENT(output)
#define UNITY_TRANSFER_LIGHTING(output, uv)

float ndotl_get_shadow_attenuation()
{
#if defined(SHADOWS_SCREEN) || defined(SHADOWS_DEPTH) || defined(SHADOWS_CUBE)
    return ndotl_get_pass_light(ndotl_get_world_position()).shadow_attenuation;
#else
    return 1;
#endif
}

float ndotl_get_light_attenuation(float3 position)
{
    return ndotl_get_pass_light(position).distance_attenuation * ndotl_get_shadow_attenuation();
}

#define unitySampleShadow(coordinates) ndotl_get_shadow_attenuation()
#define SHADOW_ATTENUATION(input) ndotl_get_shadow_attenuation()
#define UNITY_SHADOW_ATTENUATION(input, position) ndotl_get_shadow_attenuation()
#define LIGHT_ATTENUATION(input) ndotl_get_light_attenuation(ndotl_get_world_position())

// As in Unity, a directional light never evaluates `position`, which some shaders leave undeclared.
#if defined(DIRECTIONAL) || defined(UNITY_PASS_FORWARDBASE)
#define UNITY_LIGHT_ATTENUATION(name, input, position) float name = LIGHT_ATTENUATION(input);
#else
#define UNITY_LIGHT_ATTENUATION(name, input, position) float name = ndotl_get_light_attenuation((position).xyz);
#endif

#endif
