// A physically based material with occlusion, normal and height maps.
Shader "ndotl/Pbr"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _MainTex ("Texture", 2D) = "white" {}
        _Metallic ("Metallic", Range(0, 1)) = 0
        _Roughness ("Roughness", Range(0.02, 1)) = 0.5
        _OcclusionMap ("Occlusion", 2D) = "white" {}
        _BumpMap ("Normal map", 2D) = "bump" {}
        _HeightMap ("Height", 2D) = "gray" {}
        _HeightScale ("Height scale", Range(0, 0.1)) = 0
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Pbr
        #include "pbr.cginc"

        sampler2D _MainTex, _OcclusionMap, _BumpMap, _HeightMap;
        float4 _Color;
        float _Metallic, _Roughness, _HeightScale;

        struct Input { float2 uv_MainTex; float3 viewDir; };

        void surf(Input IN, inout SurfaceOutputStandard o)
        {
            float2 uv = IN.uv_MainTex, dx = ddx(uv), dy = ddy(uv);
            uv += ParallaxOffset(tex2D(_HeightMap, uv).g, _HeightScale, IN.viewDir);  // viewDir is in tangent space
            o.Albedo = _Color.rgb * tex2D(_MainTex, uv, dx, dy).rgb;
            o.Normal = UnpackNormal(tex2D(_BumpMap, uv, dx, dy));
            o.Occlusion = tex2D(_OcclusionMap, uv, dx, dy).r;
            o.Metallic = _Metallic;
            o.Smoothness = 1 - _Roughness;
        }
        ENDCG
    }
    Fallback "Diffuse"
}
