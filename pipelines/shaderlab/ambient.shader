// Lambert, plus ambient light from spherical harmonics.
Shader "ndotl/Ambient"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
    }
    SubShader
    {
        Pass
        {
            Tags { "LightMode" = "ForwardBase" }
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "Lighting.cginc"

            float4 _Color;

            struct v2f { float4 pos : SV_POSITION; float3 normal : TEXCOORD0; };

            v2f vert(appdata_base v)
            {
                v2f o;
                o.pos = UnityObjectToClipPos(v.vertex);
                o.normal = UnityObjectToWorldNormal(v.normal);
                return o;
            }

            float4 frag(v2f i) : SV_Target
            {
                float3 N = normalize(i.normal);
                float3 L = _WorldSpaceLightPos0.xyz;
                float3 direct = _LightColor0.rgb * saturate(dot(N, L));
                float3 ambient = ShadeSH9(float4(N, 1));
                return float4(_Color.rgb * (direct + ambient), 1);
            }
            ENDCG
        }
    }
}
