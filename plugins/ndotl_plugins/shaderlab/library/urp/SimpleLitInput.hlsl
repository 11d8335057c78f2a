// The properties of URP's Simple Lit shader.
#ifndef UNIVERSAL_SIMPLE_LIT_INPUT_INCLUDED
#define UNIVERSAL_SIMPLE_LIT_INPUT_INCLUDED

#include "UnlitInput.hlsl"

float4 _SpecColor, _EmissionColor;
Texture2D _SpecGlossMap;
SamplerState sampler_SpecGlossMap;

float4 SampleSpecularSmoothness(float2 uv, float alpha, float4 color, Texture2D map, SamplerState state)
{
#if defined(_SPECGLOSSMAP)
    color *= tex2D(map, uv);
#elif !defined(_SPECULAR_COLOR)
    color = float4(0, 0, 0, 1);
#endif
#ifdef _GLOSSINESS_FROM_BASE_ALPHA
    color.a = alpha;
#endif
    return color;
}

void InitializeSimpleLitSurfaceData(float2 uv, out SurfaceData surface)
{
    float4 base = tex2D(_BaseMap, uv) * _BaseColor;
    surface.alpha = AlphaDiscard(base.a, _Cutoff);
    surface.albedo = AlphaModulate(base.rgb, base.a);
    float4 specular = SampleSpecularSmoothness(uv, base.a, _SpecColor, _SpecGlossMap, sampler_SpecGlossMap);
    surface.specular = specular.rgb;
    surface.smoothness = specular.a;
    surface.normalTS = SampleNormal(uv, _BumpMap, sampler_BumpMap);
    surface.emission = SampleEmission(uv, _EmissionColor.rgb, _EmissionMap, sampler_EmissionMap);
    surface.occlusion = 1;
}

#endif
