// Discards fragments, and their shadows, where alpha is below a cutoff.
Shader "ndotl/Cutout"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _MainTex ("Texture", 2D) = "white" {}
        _Cutoff ("Cutoff", Range(0, 1)) = 0.5
    }
    SubShader
    {
        Tags { "Queue" = "AlphaTest" }
        CGPROGRAM
        #pragma surface surf Lambert alphatest:_Cutoff addshadow

        sampler2D _MainTex;
        float4 _Color;

        struct Input { float2 uv_MainTex; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            float4 color = _Color * tex2D(_MainTex, IN.uv_MainTex);
            o.Albedo = color.rgb;
            o.Alpha = color.a;
        }
        ENDCG
    }
}
