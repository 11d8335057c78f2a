// The maps that URP's own shaders share.
#ifndef UNIVERSAL_INPUT_SURFACE_INCLUDED
#define UNIVERSAL_INPUT_SURFACE_INCLUDED

#include "BRDF.hlsl"
#include "ParallaxMapping.hlsl"

Texture2D _BaseMap, _BumpMap, _EmissionMap;
float4 _BaseMap_TexelSize;
SamplerState sampler_BaseMap, sampler_BumpMap, sampler_EmissionMap;

float Alpha(float map_alpha, float4 color, float cutoff)
{
#if defined(_SMOOTHNESS_TEXTURE_ALBEDO_CHANNEL_A) || defined(_GLOSSINESS_FROM_BASE_ALPHA)
    map_alpha = 1;
#endif
    return AlphaDiscard(map_alpha * color.a, cutoff);
}

float4 SampleAlbedoAlpha(float2 uv, Texture2D map, SamplerState state) { return tex2D(map, uv); }

float3 SampleNormal(float2 uv, Texture2D map, SamplerState state, float scale = 1)
{
#ifdef _NORMALMAP
    return UnpackNormalScale(tex2D(map, uv), scale);
#else
    return float3(0, 0, 1);
#endif
}

float3 SampleEmission(float2 uv, float3 color, Texture2D map, SamplerState state)
{
#ifdef _EMISSION
    return tex2D(map, uv).rgb * color;
#else
    return 0;
#endif
}

#endif
