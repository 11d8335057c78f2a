// The entry points that URP shaders name in a pass that writes only depth.
#ifndef UNIVERSAL_DEPTH_ONLY_PASS_INCLUDED
#define UNIVERSAL_DEPTH_ONLY_PASS_INCLUDED

#include "Core.hlsl"

struct Attributes { float4 position : POSITION; float2 texcoord : TEXCOORD0; };
struct Varyings { float2 uv : TEXCOORD0; float4 positionCS : SV_POSITION; };

Varyings DepthOnlyVertex(Attributes vertex)
{
    Varyings result = { vertex.texcoord, TransformObjectToHClip(vertex.position.xyz) };
    return result;
}

float DepthOnlyFragment(Varyings fragment) : SV_Target
{
#ifdef _ALPHATEST_ON
    Alpha(tex2D(_BaseMap, TRANSFORM_TEX(fragment.uv, _BaseMap)).a, _BaseColor, _Cutoff);
#endif
    return fragment.positionCS.z;
}

#endif
