// Projects the maps along the three world axes.
Shader "ndotl/Triplanar"
{
    Properties
    {
        _MainTex ("Texture", 2D) = "white" {}
        _BumpMap ("Normal map", 2D) = "bump" {}
        _Roughness ("Roughness", Range(0.02, 1)) = 0.7
        _Tiling ("Repeats in a unit", Float) = 2
        _Sharpness ("Sharpness", Range(1, 64)) = 24
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf Pbr
        #include "pbr.cginc"

        sampler2D _MainTex, _BumpMap;
        float _Roughness, _Tiling, _Sharpness;

        void addProjection(float3 world, float3 N, float3 u, float3 v, float weight, inout float3 albedo, inout float3 normal)
        {
            float2 uv = _Tiling * float2(dot(world, u), dot(world, v));
            float3x3 frame = float3x3(normalize(u - dot(N, u) * N + 1e-6), normalize(v - dot(N, v) * N + 1e-6), N);
            albedo += weight * tex2D(_MainTex, uv).rgb;
            normal += weight * normalize(mul(UnpackNormal(tex2D(_BumpMap, uv)), frame));
        }

        struct Input { float3 worldPos; float3 worldNormal; INTERNAL_DATA };

        void surf(Input IN, inout SurfaceOutputStandard o)
        {
            float3 x = float3(1, 0, 0), y = float3(0, 1, 0), z = float3(0, 0, 1);
            float3 N = normalize(WorldNormalVector(IN, z)), normal = 0;
            float3 weights = pow(abs(N), _Sharpness);
            weights /= dot(weights, 1);
            addProjection(IN.worldPos, N, -z, y, weights.x, o.Albedo, normal);
            addProjection(IN.worldPos, N, x, -z, weights.y, o.Albedo, normal);
            addProjection(IN.worldPos, N, x, y, weights.z, o.Albedo, normal);
            o.Normal = mul(float3x3(WorldNormalVector(IN, x), WorldNormalVector(IN, y), N), normal);  // to tangent space
            o.Smoothness = 1 - _Roughness;
        }
        ENDCG
    }
    Fallback "Diffuse"
}
