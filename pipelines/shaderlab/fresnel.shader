// Blinn-Phong, plus a reflection that grows at grazing angles.
Shader "ndotl/Fresnel"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Specular ("Specular", Range(0, 1)) = 1
        _Shininess ("Shininess", Range(1, 500)) = 400
        _F0 ("Reflectance at normal incidence", Range(0, 1)) = 0.04
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Halfway

        float4 _Color;
        float _Specular, _Shininess, _F0;

        float4 LightingHalfway(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float3 H = normalize(L + V);
            float highlight = dot(N, L) > 0 ? pow(saturate(dot(N, H)), _Shininess) : 0;
            return float4(_LightColor0.rgb * attenuation * (s.Albedo * saturate(dot(N, L)) + _Specular * highlight), 1);
        }

        struct Input { float3 viewDir; float3 worldNormal; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            float3 N = normalize(IN.worldNormal);
            float fresnel = lerp(_F0, 1, pow(1 - saturate(dot(N, IN.viewDir)), 5));
            float4 probe = UNITY_SAMPLE_TEXCUBE_LOD(unity_SpecCube0, reflect(-IN.viewDir, N), 0);
            o.Albedo = _Color.rgb;
            o.Emission = _Specular * fresnel * DecodeHDR(probe, unity_SpecCube0_HDR);  // added once, not for each light
        }
        ENDCG
    }
    Fallback "Diffuse"
}
