// The entry points that URP shaders name in a pass that writes depth and world-space normals.
#ifndef UNIVERSAL_DEPTH_NORMALS_PASS_INCLUDED
#define UNIVERSAL_DEPTH_NORMALS_PASS_INCLUDED

#include "Core.hlsl"

struct Attributes { float4 positionOS : POSITION; float4 tangentOS : TANGENT; float2 texcoord : TEXCOORD0; float3 normal : NORMAL; };
struct Varyings { float4 positionCS : SV_POSITION; float2 uv : TEXCOORD1; float3 normalWS : TEXCOORD2; };

Varyings DepthNormalsVertex(Attributes vertex)
{
    float4 position = TransformObjectToHClip(vertex.positionOS.xyz);
    Varyings result = { position, vertex.texcoord, TransformObjectToWorldNormal(vertex.normal) };
    return result;
}

float4 DepthNormalsFragment(Varyings fragment) : SV_Target
{
#ifdef _ALPHATEST_ON
    Alpha(tex2D(_BaseMap, TRANSFORM_TEX(fragment.uv, _BaseMap)).a, _BaseColor, _Cutoff);
#endif
    return float4(normalize(fragment.normalWS), 0);
}

#endif
