// The properties of URP's Lit and Complex Lit shaders, without the detail maps.
#ifndef UNIVERSAL_LIT_INPUT_INCLUDED
#define UNIVERSAL_LIT_INPUT_INCLUDED

#include "UnlitInput.hlsl"

#if defined(_DETAIL_MULX2) || defined(_DETAIL_SCALED)
#error the detail maps of LitInput.hlsl are not supported
#endif

float4 _SpecColor, _EmissionColor;
float _Smoothness, _Metallic, _BumpScale, _Parallax, _OcclusionStrength, _ClearCoatMask, _ClearCoatSmoothness;
Texture2D _ParallaxMap, _OcclusionMap, _MetallicGlossMap, _SpecGlossMap, _ClearCoatMap;
SamplerState sampler_ParallaxMap, sampler_OcclusionMap, sampler_MetallicGlossMap, sampler_SpecGlossMap, sampler_ClearCoatMap;

// The specular colour or the metallic value, and smoothness in alpha.
float4 SampleMetallicSpecGloss(float2 uv, float base_alpha)
{
#if defined(_METALLICSPECGLOSSMAP) && defined(_SPECULAR_SETUP)
    float4 result = tex2D(_SpecGlossMap, uv);
#elif defined(_METALLICSPECGLOSSMAP)
    float4 result = tex2D(_MetallicGlossMap, uv);
#elif defined(_SPECULAR_SETUP)
    float4 result = float4(_SpecColor.rgb, 1);
#else
    float4 result = float4((float3)_Metallic, 1);
#endif
#ifdef _SMOOTHNESS_TEXTURE_ALBEDO_CHANNEL_A
    result.a = base_alpha;
#endif
    return float4(result.rgb, result.a * _Smoothness);
}

float SampleOcclusion(float2 uv)
{
#ifdef _OCCLUSIONMAP
    return LerpWhiteTo(tex2D(_OcclusionMap, uv).g, _OcclusionStrength);
#else
    return 1;
#endif
}

// The mask and the smoothness.
float2 SampleClearCoat(float2 uv)
{
#if defined(_CLEARCOATMAP)
    return float2(_ClearCoatMask, _ClearCoatSmoothness) * tex2D(_ClearCoatMap, uv).rg;
#elif defined(_CLEARCOAT)
    return float2(_ClearCoatMask, _ClearCoatSmoothness);
#else
    return 0;
#endif
}

void ApplyPerPixelDisplacement(float3 view, inout float2 uv)
{
#ifdef _PARALLAXMAP
    uv += ParallaxMapping(_ParallaxMap, sampler_ParallaxMap, view, _Parallax, uv);
#endif
}

void InitializeStandardLitSurfaceData(float2 uv, out SurfaceData surface)
{
    float4 base = tex2D(_BaseMap, uv), gloss = SampleMetallicSpecGloss(uv, base.a);
    surface.alpha = Alpha(base.a, _BaseColor, _Cutoff);
    surface.albedo = AlphaModulate(base.rgb * _BaseColor.rgb, surface.alpha);
#ifdef _SPECULAR_SETUP
    surface.metallic = 1;
    surface.specular = gloss.rgb;
#else
    surface.metallic = gloss.r;
#endif
    surface.smoothness = gloss.a;
    surface.normalTS = SampleNormal(uv, _BumpMap, sampler_BumpMap, _BumpScale);
    surface.occlusion = SampleOcclusion(uv);
    surface.emission = SampleEmission(uv, _EmissionColor.rgb, _EmissionMap, sampler_EmissionMap);
    float2 coat = SampleClearCoat(uv);
    surface.clearCoatMask = coat.x;
    surface.clearCoatSmoothness = coat.y;
}

#endif
