// Microfacets: Beckmann's distribution D, V-groove masking G and Schlick's Fresnel term F.
Shader "ndotl/CookTorrance"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Roughness ("Roughness", Range(0.02, 1)) = 0.2
        _F0 ("Reflectance at normal incidence", Range(0, 1)) = 0.04
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf CookTorrance

        float4 _Color;
        float _Roughness, _F0;

        float4 LightingCookTorrance(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float3 H = normalize(L + V);
            float NdotL = saturate(dot(N, L)), NdotV = max(dot(N, V), 1e-4);
            float NdotH = max(dot(N, H), 1e-4), VdotH = clamp(dot(V, H), 1e-4, 1);
            float cos2 = NdotH * NdotH, m2 = _Roughness * _Roughness;
            float D = exp((cos2 - 1) / (cos2 * m2)) / (m2 * cos2 * cos2);
            float G = min(1, 2 * NdotH * min(NdotV, NdotL) / VdotH);
            float F = lerp(_F0, 1, pow(1 - VdotH, 5));
            return float4(_LightColor0.rgb * attenuation * (s.Albedo * NdotL + D * G * F / (4 * NdotV)), 1);
        }

        struct Input { float3 worldPos; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            o.Albedo = _Color.rgb;
        }
        ENDCG
    }
    Fallback "Diffuse"
}
