// Colour spaces.
#ifndef UNITY_COLOR_INCLUDED
#define UNITY_COLOR_INCLUDED

#include "Common.hlsl"

float3 ndotl_srgb_to_linear(float3 color);
float3 ndotl_linear_to_srgb(float3 color);
float ndotl_compute_luminance(float3 color);

// Each form converts RGB and keeps alpha.
#define NDOTL_DEFINE_TRANSFER(name, result) \
    float3 name(float3 color) { return result; } \
    float4 name(float4 color) { return float4(name(color.rgb), color.a); } \
    float name(float value) { return name((float3)value).r; }
NDOTL_DEFINE_TRANSFER(SRGBToLinear, ndotl_srgb_to_linear(color))
NDOTL_DEFINE_TRANSFER(LinearToSRGB, ndotl_linear_to_srgb(color))
NDOTL_DEFINE_TRANSFER(FastSRGBToLinear, SRGBToLinear(color))
NDOTL_DEFINE_TRANSFER(FastLinearToSRGB, saturate(LinearToSRGB(color)))
NDOTL_DEFINE_TRANSFER(Gamma22ToLinear, pow(abs(color), 2.2))
NDOTL_DEFINE_TRANSFER(LinearToGamma22, pow(abs(color), 1 / 2.2))

float Luminance(float3 color) { return ndotl_compute_luminance(color); }
float Luminance(float4 color) { return Luminance(color.rgb); }

// Hue is in turns.
float3 RgbToHsv(float3 color)
{
    float value = Max3(color.r, color.g, color.b), chroma = value - Min3(color.r, color.g, color.b);
    float3 sextants = (color.gbr - color.brg) / max(chroma, FLT_MIN) + float3(0, 2, 4);
    float sextant = value == color.r ? sextants.r : value == color.g ? sextants.g : sextants.b;
    return float3(frac(sextant / 6), chroma / max(value, FLT_MIN), value);
}

float3 HsvToRgb(float3 hsv)
{
    float3 sextant = 6 * frac(hsv.x + float3(5, 3, 1) / 6);
    return hsv.z * (1 - hsv.y * saturate(min(sextant, 4 - sextant)));
}

float RotateHue(float hue, float low, float high) { return hue < low ? hue + high : hue > high ? hue - high : hue; }

#endif
