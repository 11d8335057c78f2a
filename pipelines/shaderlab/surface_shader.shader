// Glossy stripes. `surf` describes the surface, and Unity's BlinnPhong lights it.
Shader "ndotl/SurfaceShader"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        [HDR] _StripeColor ("Stripe color", Color) = (0.7, 0.05, 0.03, 1)
        _SpecColor ("Highlight color", Color) = (1, 1, 1, 1)
        _Count ("Stripes", Float) = 9
        _MainTex ("Texture", 2D) = "white" {}
    }
    SubShader
    {
        CGPROGRAM
        #pragma surface surf BlinnPhong

        float4 _Color, _StripeColor;
        float _Count;

        struct Input { float2 uv_MainTex; };

        void surf(Input IN, inout SurfaceOutput o)
        {
            float phase = IN.uv_MainTex.y * _Count;
            float margin = 0.25 - abs(frac(phase + 0.25) - 0.5);  // positive inside a stripe
            float stripe = saturate(0.5 + margin / fwidth(phase));
            o.Albedo = lerp(_Color.rgb, _StripeColor.rgb, stripe);
            o.Gloss = stripe;
            o.Specular = 0.15;
        }
        ENDCG
    }
    Fallback "Diffuse"
}
