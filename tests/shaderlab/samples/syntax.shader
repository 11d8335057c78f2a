// Uses every construct of the parsers, as a seed for the fuzz test. It is not meant to render.
shader "Tests/Syntax"
{
    PROPERTIES
    {
        [Header(Base (linear), it's lit)] [Space] [HDR] _Tint ("Tint", COLOR) = (1, .5, 0.25)
        [NoScaleOffset] _MainTex ("Texture (RGB)", 2D) = "White" {}
        _Sky ("Sky", Cube) = "" { TexGen CubeReflect }
        _Bias ("Bias", Range(-1, 1e1)) = -0.5
        [Enum(Off, 0, On, 1)] _ZWrite ("Depth", Int) = 1
    }
    Category
    {
        Tags { "Queue" = "Transparent" }
        Cull Off Lighting Off Fog { Mode Off }
        SubShader
        {
            PackageRequirements { "com.example.first": "[1.0,2.0]" "com.example.second" }
            LOD 100
            GrabPass { "_Background" }
            UsePass "Tests/Other/Outline"
            Pass
            {
                Name "Main"
                Tags { "LightMode" = "ForwardBase" }
                Blend SrcAlpha OneMinusSrcAlpha, One Zero
                Blend 1 Off
                BlendOp Add, Max
                ColorMask 0 ZWrite [_ZWrite] Offset -1, -2
                Stencil { Ref 2 Comp Equal Pass Replace }
                AlphaTest Greater 0.5
                SetTexture [_MainTex] { combine texture * primary }
                CGPROGRAM
                #pragma vertex shade
                #include "common.cginc"
                #define JOIN(a, b) a##b
                #define CALL(function, ...) function(__VA_ARGS__)
                #if defined(COMMON) && (1 << 3) / 2 >= 4
                typedef vector<float, 3> Position;
                #elif !defined COMMON
                #error COMMON is undefined
                #else
                #undef JOIN
                #endif
                // ENDCG
                cbuffer Values : register(b0) { float4 _Tint : packoffset(c0); };
                Texture2D<float4> _MainTex;
                SamplerState linear_clamp { Filter = MIN_MAG_MIP_LINEAR; };
                struct Varyings { nointerpolation float2 uv : TEXCOORD0; float get() { return uv.x; } };
                static const float weights[2] = { 0x1u, 1.5e-1f, };
                inline half4 shade(in out Varyings input, uniform int count = 2) : SV_Target
                {
                    precise JOIN(float, 2) sum = (float2)0, scale = 1.xx;
                    [unroll(4)] for (int i = 0; i < count; ++i) sum += weights[i] * scale;
                    do { sum.x--; } while (sum.x > 0 && !false);
                    switch (count) { case 1: break; default: discard; }
                    if (count) sum = -sum; else if (~count) return 0; else { /* empty */ }
                    return count > 1 ? _MainTex.Sample(linear_clamp, sum) : CALL(half4, sum, 0, 1);
                }
                ENDCG
            }
        }
    }
    CGINCLUDE
    float shared_value;
    ENDCG
    Fallback "Diffuse"
    CustomEditor "Example.Inspector"
}
