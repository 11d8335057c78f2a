// What the forward passes of URP's Lit and Simple Lit shaders share.
#ifndef NDOTL_FORWARD_PASS_INCLUDED
#define NDOTL_FORWARD_PASS_INCLUDED

#include "Lighting.hlsl"

struct Attributes
{
    float4 positionOS : POSITION;
    float3 normalOS : NORMAL;
    float4 tangentOS : TANGENT;
    float2 texcoord : TEXCOORD0;
    float2 staticLightmapUV : TEXCOORD1;
};

struct Varyings
{
    float2 uv : TEXCOORD0;
    float3 positionWS : TEXCOORD1;
    float3 normalWS : TEXCOORD2;
    float4 tangentWS : TEXCOORD3;
    float3 vertexLighting : TEXCOORD4;
    float4 positionCS : SV_POSITION;
};

Varyings ndotl_shade_forward_vertex(Attributes vertex)
{
    Varyings result;
    result.uv = TRANSFORM_TEX(vertex.texcoord, _BaseMap);
    result.positionWS = TransformObjectToWorld(vertex.positionOS.xyz);
    result.normalWS = TransformObjectToWorldNormal(vertex.normalOS);
    result.tangentWS = float4(TransformObjectToWorldDir(vertex.tangentOS.xyz), vertex.tangentOS.w * GetOddNegativeScale());
    result.vertexLighting = VertexLighting(result.positionWS, result.normalWS);
    result.positionCS = TransformWorldToHClip(result.positionWS);
    return result;
}

void InitializeInputData(Varyings fragment, float3 tangent_space_normal, out InputData geometry)
{
    float3 normal = fragment.normalWS;
#ifdef _NORMALMAP
    float4 tangent = fragment.tangentWS;
    geometry.tangentToWorld = float3x3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal);
    normal = TransformTangentToWorld(tangent_space_normal, geometry.tangentToWorld);
#endif
    geometry.positionWS = fragment.positionWS;
    geometry.normalWS = normalize(normal);
    geometry.viewDirectionWS = GetWorldSpaceNormalizeViewDir(fragment.positionWS);
    geometry.shadowCoord = TransformWorldToShadowCoord(fragment.positionWS);
    geometry.vertexLighting = fragment.vertexLighting;
    geometry.bakedGI = SampleSH(geometry.normalWS);
    geometry.normalizedScreenSpaceUV = GetNormalizedScreenSpaceUV(fragment.positionCS);
    geometry.shadowMask = 1;
}

float4 ndotl_finish_color(float4 color)
{
    return float4(MixFog(color.rgb, 0), OutputAlpha(color.a, IsSurfaceTypeTransparent(_Surface)));
}

#endif
