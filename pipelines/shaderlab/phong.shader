// Phong's highlight: the reflected light against the view.
Shader "ndotl/Phong"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Specular ("Specular", Range(0, 1)) = 0.7
        _Shininess ("Shininess", Range(1, 500)) = 32
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Mirror

        float4 _Color;
        float _Specular, _Shininess;

        float4 LightingMirror(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float3 R = reflect(-L, N);
            float highlight = dot(N, L) > 0 ? pow(saturate(dot(R, V)), _Shininess) : 0;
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
