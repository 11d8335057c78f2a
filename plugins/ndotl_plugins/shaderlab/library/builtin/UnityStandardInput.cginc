// The Standard shader's properties, and the functions that sample them.
#ifndef UNITY_STANDARD_INPUT_INCLUDED
#define UNITY_STANDARD_INPUT_INCLUDED

#include "UnityPBSLighting.cginc"

#if defined(_DETAIL_MULX2) || defined(_DETAIL_MUL) || defined(_DETAIL_ADD) || defined(_DETAIL_LERP)
#define _DETAIL 1
#endif

sampler2D _MainTex, _BumpMap, _SpecGlossMap, _MetallicGlossMap, _OcclusionMap, _ParallaxMap, _EmissionMap;
sampler2D _DetailMask, _DetailAlbedoMap, _DetailNormalMap;
float4 _Color, _EmissionColor, _MainTex_ST, _DetailAlbedoMap_ST;
float _Cutoff, _BumpScale, _DetailNormalMapScale, _Metallic, _Glossiness, _GlossMapScale, _OcclusionStrength, _Parallax, _UVSec;

struct VertexInput
{
    float4 vertex : POSITION; float3 normal : NORMAL; float4 tangent : TANGENT;
    float2 uv0 : TEXCOORD0; float2 uv1 : TEXCOORD1; float2 uv2 : TEXCOORD2;
};

// The main maps' UV, then the detail maps'.
float4 TexCoords(VertexInput v)
{
    float2 detail = _UVSec == 0 ? v.uv0 : v.uv1;
    return float4(TRANSFORM_TEX(v.uv0, _MainTex), TRANSFORM_TEX(detail, _DetailAlbedoMap));
}

float DetailMask(float2 uv) { return tex2D(_DetailMask, uv).a; }
float Occlusion(float2 uv) { return lerp(1, tex2D(_OcclusionMap, uv).g, _OcclusionStrength); }

float3 Albedo(float4 uv)
{
    float3 albedo = (_Color * tex2D(_MainTex, uv.xy)).rgb;
#ifdef _DETAIL
    albedo *= lerp(1, unity_ColorSpaceDouble.rgb * tex2D(_DetailAlbedoMap, uv.zw).rgb, DetailMask(uv.xy));
#endif
    return albedo;
}

#ifdef _SMOOTHNESS_TEXTURE_ALBEDO_CHANNEL_A
float Alpha(float2 uv) { return _Color.a; }
float ndotl_select_smoothness(float2 uv, float smoothness) { return _GlossMapScale * tex2D(_MainTex, uv).a; }
#else
float Alpha(float2 uv) { return _Color.a * tex2D(_MainTex, uv).a; }
float ndotl_select_smoothness(float2 uv, float smoothness) { return smoothness; }
#endif

float4 SpecularGloss(float2 uv)
{
#ifdef _SPECGLOSSMAP
    float4 value = tex2D(_SpecGlossMap, uv) * float4(1, 1, 1, _GlossMapScale);
#else
    float4 value = float4(_SpecColor.rgb, _Glossiness);
#endif
    return float4(value.rgb, ndotl_select_smoothness(uv, value.a));
}

float2 MetallicGloss(float2 uv)
{
#ifdef _METALLICGLOSSMAP
    float2 value = tex2D(_MetallicGlossMap, uv).ra * float2(1, _GlossMapScale);
#else
    float2 value = float2(_Metallic, _Glossiness);
#endif
    return float2(value.x, ndotl_select_smoothness(uv, value.y));
}

#ifdef _EMISSION
float3 Emission(float2 uv) { return (_EmissionColor * tex2D(_EmissionMap, uv)).rgb; }
#else
float3 Emission(float2 uv) { return 0; }
#endif

float3 NormalInTangentSpace(float4 uv)
{
    float3 normal = UnpackScaleNormal(tex2D(_BumpMap, uv.xy), _BumpScale);
#ifdef _DETAIL
    float3 detail = UnpackScaleNormal(tex2D(_DetailNormalMap, uv.zw), _DetailNormalMapScale);
    normal = lerp(normal, BlendNormals(normal, detail), DetailMask(uv.xy));
#endif
    return normal;
}

float4 Parallax(float4 uv, float3 tangent_view)
{
#ifdef _PARALLAXMAP
    uv += ParallaxOffset1Step(tex2D(_ParallaxMap, uv.xy).g, _Parallax, tangent_view).xyxy;
#endif
    return uv;
}

#endif
