// The full-screen triangle of URP's Blitter and its Full Screen Pass.
#ifndef UNITY_CORE_BLIT_INCLUDED
#define UNITY_CORE_BLIT_INCLUDED

#include "Core.hlsl"
#include "Color.hlsl"

Texture2D _BlitTexture;
SamplerState sampler_BlitTexture;
float4 _BlitScaleBias, _BlitTexture_TexelSize;
float _BlitMipLevel;
#define _BlitTextureSize _BlitTexture_TexelSize.zw

struct Attributes { uint vertexID : SV_VertexID; };
struct Varyings { float4 positionCS : SV_POSITION; float2 texcoord : TEXCOORD0; };

Varyings Vert(Attributes vertex)
{
    float2 uv = GetFullScreenTriangleTexCoord(vertex.vertexID);
    Varyings result = { GetFullScreenTriangleVertexPosition(vertex.vertexID), uv * _BlitScaleBias.xy + _BlitScaleBias.zw };
    return result;
}

float4 FragBlit(Varyings fragment, SamplerState state) { return tex2D(_BlitTexture, fragment.texcoord); }
float4 FragNearest(Varyings fragment) : SV_Target { return FragBlit(fragment, sampler_PointClamp); }
float4 FragBilinear(Varyings fragment) : SV_Target { return FragBlit(fragment, sampler_LinearClamp); }

#endif
