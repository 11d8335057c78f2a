// The entry points that URP shaders name in a ShadowCaster pass. The renderer's shadow lookup needs no bias.
#ifndef UNIVERSAL_SHADOW_CASTER_PASS_INCLUDED
#define UNIVERSAL_SHADOW_CASTER_PASS_INCLUDED

#include "SurfaceInput.hlsl"

struct Attributes { float4 positionOS : POSITION; float3 normalOS : NORMAL; float2 texcoord : TEXCOORD0; };
struct Varyings { float2 uv : TEXCOORD0; float4 positionCS : SV_POSITION; };

float4 GetShadowPositionHClip(Attributes vertex) { return TransformObjectToHClip(vertex.positionOS.xyz); }

Varyings ShadowPassVertex(Attributes vertex)
{
    Varyings result = { vertex.texcoord, GetShadowPositionHClip(vertex) };
    return result;
}

float4 ShadowPassFragment(Varyings fragment) : SV_Target
{
#ifdef _ALPHATEST_ON
    Alpha(tex2D(_BaseMap, TRANSFORM_TEX(fragment.uv, _BaseMap)).a, _BaseColor, _Cutoff);
#endif
    return 0;
}

#endif
