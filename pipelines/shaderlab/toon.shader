// Bands of light, a hard highlight and a rim, then an inverted hull for the outline.
Shader "ndotl/Toon"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Specular ("Specular", Range(0, 1)) = 0.6
        _Shininess ("Shininess", Range(1, 500)) = 60
        [IntRange] _Bands ("Bands", Range(1, 8)) = 3
        _Rim ("Rim width", Range(0, 1)) = 0.42
        [HDR] _RimColor ("Rim color", Color) = (0.35, 0.25, 0.1, 1)
        _Outline ("Outline width", Float) = 0.0107
        _OutlineColor ("Outline color", Color) = (0.106, 0.078, 0.141, 1)
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Toon

        float4 _Color, _RimColor;
        float _Specular, _Shininess, _Bands, _Rim;
        static const float SOFTNESS = 0.02;

        float4 LightingToon(SurfaceOutput s, float3 L, float3 V, float attenuation)
        {
            float3 N = normalize(s.Normal);
            float NdotL = saturate(dot(N, L)), level = NdotL * _Bands;
            float tone = saturate((floor(level) + saturate(frac(level) / (SOFTNESS * _Bands))) / _Bands);
            float lobe = pow(saturate(dot(N, normalize(L + V))), _Shininess);
            float highlight = saturate((lobe - 0.5) / (4 * SOFTNESS)) * saturate(NdotL / SOFTNESS);
            return float4(_LightColor0.rgb * attenuation * (s.Albedo * tone + _Specular * highlight), 1);
        }

        struct Input { float3 viewDir; float3 worldNormal; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            o.Albedo = _Color.rgb;
            o.Emission = _RimColor.rgb * saturate((_Rim - saturate(dot(normalize(IN.worldNormal), IN.viewDir))) / SOFTNESS);
        }
        ENDCG

        Pass
        {
            Cull Front
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            float4 _OutlineColor;
            float _Outline;

            float4 vert(appdata_base v) : SV_POSITION
            {
                float3 world = mul(unity_ObjectToWorld, v.vertex).xyz + _Outline * UnityObjectToWorldNormal(v.normal);
                return UnityWorldToClipPos(world);
            }

            float4 frag() : SV_Target { return _OutlineColor; }
            ENDCG
        }
    }
    Fallback "Diffuse"
}
