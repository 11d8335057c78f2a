// Conversions of the Standard shading model's inputs.
#ifndef UNITY_STANDARD_UTILS_INCLUDED
#define UNITY_STANDARD_UTILS_INCLUDED

#include "UnityCG.cginc"
#include "UnityStandardConfig.cginc"

float SpecularStrength(float3 specular) { return max(specular.r, max(specular.g, specular.b)); }
float OneMinusReflectivityFromMetallic(float metallic) { return (1 - NDOTL_DIELECTRIC_F0) * (1 - metallic); }

float3 EnergyConservationBetweenDiffuseAndSpecular(float3 albedo, float3 specular, out float diffuse_fraction)
{
    diffuse_fraction = 1 - SpecularStrength(specular);
    return diffuse_fraction * albedo;
}

float3 DiffuseAndSpecularFromMetallic(float3 albedo, float metallic, out float3 specular, out float diffuse_fraction)
{
    specular = lerp(NDOTL_DIELECTRIC_F0, albedo, metallic);
    diffuse_fraction = OneMinusReflectivityFromMetallic(metallic);
    return diffuse_fraction * albedo;
}

// Reflected light is never transmitted, so only the diffuse fraction becomes transparent.
float3 PreMultiplyAlpha(float3 diffuse, float alpha, float diffuse_fraction, out float coverage)
{
#ifdef _ALPHAPREMULTIPLY_ON
    coverage = lerp(1, alpha, diffuse_fraction);
    return alpha * diffuse;
#else
    coverage = alpha;
    return diffuse;
#endif
}

float LerpOneTo(float target, float weight) { return lerp(1, target, weight); }
float3 LerpWhiteTo(float3 target, float weight) { return lerp(1, target, weight); }
float2 ParallaxOffset1Step(float height, float scale, float3 view) { return ParallaxOffset(height, scale, view); }
float3 UnpackScaleNormal(float4 texel, float scale) { return UnpackNormalWithScale(texel, scale); }
float3 BlendNormals(float3 a, float3 b) { return normalize(float3(a.xy + b.xy, a.z * b.z)); }

float3x3 CreateTangentToWorldPerVertex(float3 normal, float3 tangent, float handedness)
{
    return float3x3(tangent, handedness * unity_WorldTransformParams.w * cross(normal, tangent), normal);
}

// The ambient light is evaluated wholly per pixel.
float3 ShadeSHPerVertex(float3 normal, float3 ambient) { return ambient; }
float3 ShadeSHPerPixel(float3 normal, float3 ambient, float3 position) { return ambient + ShadeSH9(float4(normal, 1)); }

// The direction from the probe to where the ray leaves the box. `probe.w` enables the projection.
float3 BoxProjectedCubemapDirection(float3 direction, float3 origin, float4 probe, float4 box_min, float4 box_max)
{
    if (probe.w <= 0)
        return direction;
    float3 distances = ((direction > 0 ? box_max.xyz : box_min.xyz) - origin) / direction;
    return origin + direction * min(distances.x, min(distances.y, distances.z)) - probe.xyz;
}

#endif
