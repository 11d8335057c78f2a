// Four ways to get from a triangle's vertices to a pixel.
Shader "ndotl/Interpolation"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        [KeywordEnum(Flat, Faceted, Gouraud, Phong)] _Mode ("Interpolation", Float) = 0
    }
    SubShader
    {
        Pass
        {
            Tags { "LightMode" = "ForwardBase" }
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #pragma multi_compile _MODE_FLAT _MODE_FACETED _MODE_GOURAUD _MODE_PHONG
            #include "Lighting.cginc"

            float4 _Color;

            struct v2f
            {
                float4 pos : SV_POSITION;
                float3 world : TEXCOORD0;
                float3 normal : TEXCOORD1;
                nointerpolation float3 firstNormal : TEXCOORD2;
                centroid float3 vertexColor : TEXCOORD3;
            };

            float3 shade(float3 N, float3 world)
            {
                float3 L = _WorldSpaceLightPos0.xyz;
                float3 V = unity_OrthoParams.w ? UNITY_MATRIX_V[2].xyz : normalize(_WorldSpaceCameraPos - world);
                float highlight = dot(N, L) > 0 ? 0.6 * pow(saturate(dot(N, normalize(L + V))), 32) : 0;
                return _LightColor0.rgb * (_Color.rgb * saturate(dot(N, L)) + highlight) + _Color.rgb * ShadeSH9(float4(N, 1));
            }

            v2f vert(appdata_base v)
            {
                v2f o;
                o.pos = UnityObjectToClipPos(v.vertex);
                o.world = mul(unity_ObjectToWorld, v.vertex).xyz;
                o.normal = o.firstNormal = UnityObjectToWorldNormal(v.normal);
                o.vertexColor = shade(o.normal, o.world);
                return o;
            }

            float4 frag(v2f i) : SV_Target
            {
            #if _MODE_FLAT
                return float4(shade(i.firstNormal, i.world), 1);
            #elif _MODE_FACETED
                float3 N = normalize(cross(ddx(i.world), ddy(i.world)));
                return float4(shade(dot(N, i.normal) < 0 ? -N : N, i.world), 1);
            #elif _MODE_GOURAUD
                return float4(i.vertexColor, 1);
            #else
                return float4(shade(normalize(i.normal), i.world), 1);
            #endif
            }
            ENDCG
        }
    }
}
