// A metal has no diffuse light, and tints its reflections.
Shader "ndotl/Metalness"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Metallic ("Metallic", Range(0, 1)) = 1
        _Roughness ("Roughness", Range(0.02, 1)) = 0.2
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Metal

        float4 _Color;
        float _Metallic, _Roughness;

        float3 computeFresnel(float cosine) { return lerp(_Color.rgb, 1, pow(1 - cosine, 5)); }

        float4 LightingMetal(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float3 H = normalize(L + V);
            float NdotL = saturate(dot(N, L)), NdotV = max(dot(N, V), 1e-4);
            float NdotH = max(dot(N, H), 1e-4), VdotH = clamp(dot(V, H), 1e-4, 1);
            float D = pow(_Roughness / lerp(1, _Roughness * _Roughness, NdotH * NdotH), 2);  // GGX
            float G = min(1, 2 * NdotH * min(NdotV, NdotL) / VdotH);
            return float4(_LightColor0.rgb * attenuation * (s.Albedo * NdotL + _Metallic * D * G * computeFresnel(VdotH) / (4 * NdotV)), 1);
        }

        struct Input { float3 viewDir; float3 worldNormal; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            float3 N = normalize(IN.worldNormal);
            Unity_GlossyEnvironmentData lookup = UnityGlossyEnvironmentSetup(1 - _Roughness, IN.viewDir, N, 0);
            float3 reflection = Unity_GlossyEnvironment(UNITY_PASS_TEXCUBE(unity_SpecCube0), unity_SpecCube0_HDR, lookup);
            o.Albedo = _Color.rgb * (1 - _Metallic);
            o.Emission = _Metallic * computeFresnel(saturate(dot(N, IN.viewDir))) * reflection;
        }
        ENDCG
    }
    Fallback "Diffuse"
}
