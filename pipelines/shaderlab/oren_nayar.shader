// Rough diffuse surfaces, which reflect light back toward its source.
Shader "ndotl/OrenNayar"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Sigma ("Slope deviation in degrees", Range(0, 90)) = 40
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf OrenNayar

        float4 _Color;
        float _Sigma;

        float4 LightingOrenNayar(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float variance = pow(radians(_Sigma), 2);
            float A = 1 - 0.5 * variance / (variance + 0.33), B = 0.45 * variance / (variance + 0.09);
            float NdotL = saturate(dot(N, L)), NdotV = dot(N, V);
            float backscatter = max(dot(L, V) - NdotL * NdotV, 0) / max(max(NdotL, NdotV), 1e-4);
            return float4(_LightColor0.rgb * attenuation * s.Albedo * NdotL * (A + B * backscatter), 1);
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
