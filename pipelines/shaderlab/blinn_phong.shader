// Blinn's highlight: the half vector against the normal.
Shader "ndotl/BlinnPhong"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Specular ("Specular", Range(0, 1)) = 1
        _Shininess ("Shininess", Range(1, 500)) = 240
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Halfway

        float4 _Color;
        float _Specular, _Shininess;

        float4 LightingHalfway(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float3 H = normalize(L + V);
            float highlight = dot(N, L) > 0 ? pow(saturate(dot(N, H)), _Shininess) : 0;
            return float4(_LightColor0.rgb * attenuation * (s.Albedo * saturate(dot(N, L)) + _Specular * highlight), 1);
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
