// The part of UnityCG.cginc that encodes and decodes colors, normals and depths.
#ifndef NDOTL_ENCODINGS_INCLUDED
#define NDOTL_ENCODINGS_INCLUDED

#ifdef UNITY_COLORSPACE_GAMMA
#define NDOTL_IS_GAMMA true
#define unity_ColorSpaceGrey float4(0.5, 0.5, 0.5, 0.5)
#define unity_ColorSpaceDouble float4(2, 2, 2, 2)
#define NDOTL_DIELECTRIC_F0 0.2209163
#define unity_ColorSpaceLuminance float4(0.22, 0.707, 0.071, 0)
#else
#define NDOTL_IS_GAMMA false
#define unity_ColorSpaceGrey float4((float3)0.21404114, 0.5)
#define unity_ColorSpaceDouble float4((float3)4.5947938, 2)
#define NDOTL_DIELECTRIC_F0 0.04
// Unity's linear weights are its gamma weights decoded, so they sum to about a half.
#define unity_ColorSpaceLuminance float4(0.03968192, 0.4580218, 0.00609654, 1)
#endif
#define unity_ColorSpaceDielectricSpec float4((float3)NDOTL_DIELECTRIC_F0, 1 - NDOTL_DIELECTRIC_F0)

float3 ndotl_srgb_to_linear(float3 color);
float3 ndotl_linear_to_srgb(float3 color);
float ndotl_compute_luminance(float3 color);

bool IsGammaSpace() { return NDOTL_IS_GAMMA; }
float3 GammaToLinearSpace(float3 color) { return ndotl_srgb_to_linear(color); }
float3 LinearToGammaSpace(float3 color) { return ndotl_linear_to_srgb(max(color, 0)); }
float GammaToLinearSpaceExact(float x) { return x < 1 ? GammaToLinearSpace(x).r : pow(max(x, 1), 2.2); }
float LinearToGammaSpaceExact(float x) { return x < 1 ? LinearToGammaSpace(x).r : pow(max(x, 1), 1 / 2.2); }
float Luminance(float3 color) { return dot(unity_ColorSpaceLuminance.rgb, color); }
float LinearRgbToLuminance(float3 color) { return ndotl_compute_luminance(color); }

// Textures hold floating-point colors, so there is no RGBM to decode.
float3 DecodeHDR(float4 texel, float4 instructions) { return texel.rgb; }
float3 DecodeLightmap(float4 texel) { return texel.rgb; }

float3 ndotl_complete_normal(float2 xy) { return float3(xy, sqrt(saturate(1 - dot(xy, xy)))); }
float3 UnpackNormal(float4 texel) { return 2 * texel.rgb - 1; }
float3 UnpackNormalWithScale(float4 texel, float scale) { return ndotl_complete_normal(scale * (2 * texel.rg - 1)); }
float3 UnpackNormalmapRGorAG(float4 texel) { return UnpackNormalWithScale(texel, 1); }
float3 UnpackNormalDXT5nm(float4 texel) { return UnpackNormalWithScale(texel, 1); }

// A value in [0, 1) as digits in base 255.
float4 EncodeFloatRGBA(float value)
{
    float4 remainders = frac(value * float4(1, 255, 255 * 255, 255 * 255 * 255));
    return remainders - remainders.yzww / 255;
}

float2 EncodeFloatRG(float value)
{
    float low = frac(255 * value);
    return float2(frac(value) - low / 255, low);
}

float DecodeFloatRG(float2 digits) { return digits.x + digits.y / 255; }
float DecodeFloatRGBA(float4 digits) { return DecodeFloatRG(digits.xy) + DecodeFloatRG(digits.zw) / (255 * 255); }

// The stereographic projection from -z, scaled to include normals that face slightly away from the camera.
#define NDOTL_STEREOGRAPHIC_RADIUS 1.7777
float2 EncodeViewNormalStereo(float3 normal) { return 0.5 + normal.xy / (2 * NDOTL_STEREOGRAPHIC_RADIUS * (1 + normal.z)); }

float3 DecodeViewNormalStereo(float4 texel)
{
    float2 projected = NDOTL_STEREOGRAPHIC_RADIUS * (2 * texel.xy - 1);
    float radius_squared = dot(projected, projected);
    return float3(2 * projected, 1 - radius_squared) / (1 + radius_squared);
}

float4 EncodeDepthNormal(float depth, float3 normal) { return float4(EncodeViewNormalStereo(normal), EncodeFloatRG(depth)); }

void DecodeDepthNormal(float4 texel, out float depth, out float3 normal)
{
    normal = DecodeViewNormalStereo(texel);
    depth = DecodeFloatRG(texel.ba);
}

#endif
