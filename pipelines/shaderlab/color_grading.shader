// An image effect: contrast about middle grey, saturation and split toning, then a vignette.
Shader "ndotl/ColorGrading"
{
    Properties
    {
        _MainTex ("Texture", 2D) = "white" {}
        _Contrast ("Contrast", Range(0.25, 4)) = 1.3
        _Saturation ("Saturation", Range(0, 4)) = 0.9
        [HDR] _Shadows ("Shadows", Color) = (0.45, 1, 1.35, 1)
        [HDR] _Highlights ("Highlights", Color) = (1.3, 0.95, 0.65, 1)
        _Vignette ("Vignette", Range(0, 10)) = 1.1
    }
    SubShader
    {
        Cull Off ZWrite Off ZTest Always

        Pass
        {
            CGPROGRAM
            #pragma vertex vert_img
            #pragma fragment frag
            #include "UnityCG.cginc"

            sampler2D _MainTex;
            float4 _Shadows, _Highlights;
            float _Contrast, _Saturation, _Vignette;
            static const float PIVOT = 0.181;

            float4 frag(v2f_img i) : SV_Target
            {
                float3 color = PIVOT * pow(max(tex2D(_MainTex, i.uv).rgb, 0) / PIVOT, _Contrast);
                float grey = dot(color, float3(0.2126, 0.7152, 0.0722));
                color = max(lerp(grey, color, _Saturation), 0) * lerp(_Shadows.rgb, _Highlights.rgb, grey / (grey + PIVOT));
                float tangent = _Vignette * length((2 * i.uv - 1) * _ScreenParams.xy) / length(_ScreenParams.xy);
                return float4(color / pow(1 + tangent * tangent, 2), 1);  // the cos⁴ law
            }
            ENDCG
        }
    }
}
