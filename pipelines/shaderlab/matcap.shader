// Looks up each normal in an image of a lit sphere.
Shader "ndotl/Matcap"
{
    Properties
    {
        _Matcap ("Matcap", 2D) = "gray" {}
    }
    SubShader
    {
        Pass
        {
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            sampler2D _Matcap;

            struct v2f { float4 pos : SV_POSITION; float3 normal : TEXCOORD0; float3 world : TEXCOORD1; };

            v2f vert(appdata_base v)
            {
                v2f o;
                o.pos = UnityObjectToClipPos(v.vertex);
                o.normal = UnityObjectToWorldNormal(v.normal);
                o.world = mul(unity_ObjectToWorld, v.vertex).xyz;
                return o;
            }

            float4 frag(v2f i) : SV_Target
            {
                // The axes face each pixel's own view direction, so that the lookup holds at the edges of the frame.
                float3 V = normalize(_WorldSpaceCameraPos - i.world), N = normalize(i.normal);
                float3 right = UNITY_MATRIX_V[0].xyz, up = UNITY_MATRIX_V[1].xyz;
                float3 x = normalize(right - dot(right, V) * V);
                float3 y = normalize(up - dot(up, V) * V - dot(up, x) * x);
                return float4(tex2D(_Matcap, 0.5 + 0.49 * float2(dot(N, x), dot(N, y))).rgb, 1);
            }
            ENDCG
        }
    }
}
