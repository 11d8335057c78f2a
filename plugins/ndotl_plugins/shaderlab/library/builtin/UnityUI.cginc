// Helpers of UI shaders.
#ifndef UNITY_UI_INCLUDED
#define UNITY_UI_INCLUDED

#include "UnityCG.cginc"

// 1 inside `rectangle`, which is (left, bottom, right, top), and 0 outside.
float UnityGet2DClipping(float2 position, float4 rectangle) { return all(position >= rectangle.xy && position <= rectangle.zw); }

float4 UnityGetUIDiffuseColor(float2 uv, sampler2D color_texture, sampler2D alpha_texture, float4 bias)
{
    return float4(tex2D(color_texture, uv).rgb + bias.rgb, tex2D(alpha_texture, uv).r + bias.a);
}

float3 UIGammaToLinear(float3 color) { return GammaToLinearSpace(color); }

#endif
