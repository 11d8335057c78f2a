// Stands for the shadow caster of Unity's Transparent/Cutout shaders, where one of them is a Fallback.
Shader "Hidden/ndotl/CutoutCaster"
{
    SubShader
    {
        Pass
        {
            Tags { "LightMode" = "ShadowCaster" }
            CGPROGRAM
            #pragma vertex transform_vertex
            #pragma fragment test_alpha

            sampler2D _MainTex;
            float4 _MainTex_ST;
            float4 _Color = 1;
            float _Cutoff;

            float4 transform_vertex(float4 position : POSITION, inout float2 uv : TEXCOORD0) : SV_POSITION
            {
                uv = uv * _MainTex_ST.xy + _MainTex_ST.zw;
                return UnityObjectToClipPos(position);
            }

            float4 test_alpha(float2 uv : TEXCOORD0) : SV_Target
            {
                clip(tex2D(_MainTex, uv).a * _Color.a - _Cutoff);
                return 0;
            }
            ENDCG
        }
    }
}
