// glTF's metallic-roughness model, for `#pragma surface surf Pbr`.
#include "UnityPBSLighting.cginc"

float3 shadeDirect(SurfaceOutputStandard s, float3 N, float3 V, float3 L)
{
    float3 H = normalize(L + V);
    float NdotL = saturate(dot(N, L)), NdotV = abs(dot(N, V)), NdotH = saturate(dot(N, H));
    float alpha2 = pow(max(pow(1 - s.Smoothness, 2), 1e-3), 2);
    float D = alpha2 / pow(lerp(1, alpha2, NdotH * NdotH), 2);
    float masking = NdotL * sqrt(lerp(alpha2, 1, NdotV * NdotV)) + NdotV * sqrt(lerp(alpha2, 1, NdotL * NdotL));
    float grazing = pow(saturate(1 - dot(V, H)), 5);
    float3 F = lerp(lerp(0.04, s.Albedo, s.Metallic), 1, grazing);
    float3 diffuse = s.Albedo * (1 - s.Metallic) * 0.96 * (1 - grazing);
    return (diffuse + F * D * 0.5 / max(masking, 1e-12)) * NdotL;
}

// The fraction of the environment that is reflected: a fit for one bounce, then the sum of all bounces.
float3 computeReflectance(float3 f0, float x, float alpha)
{
    float loss = alpha * x * (alpha * (1.501 + 0.726 * x) + 0.051) / (x * x + alpha * (1.442 * x + 0.77 * alpha) + 1e-4);
    float grazing = pow(1 - x, 5) * (x + 0.449 * alpha + 1e-4) + 0.262 * alpha * pow(1 - x, 2);
    grazing /= x + alpha * (0.782 + 13.42 * alpha) + 1e-4;
    return lerp(f0, 1, grazing) * (1 - loss) / (1 - lerp(f0, 1, 1.0 / 21) * loss);
}

float4 LightingPbr(SurfaceOutputStandard s, float3 V, UnityGI gi)
{
    float3 N = normalize(s.Normal);
    float NdotV = saturate(abs(dot(N, V))), alpha = pow(1 - s.Smoothness, 2);
    float3 dielectric = computeReflectance(0.04, NdotV, alpha), metal = computeReflectance(s.Albedo, NdotV, alpha);
    float3 diffuse = s.Albedo * (1 - s.Metallic) * (1 - dielectric) * gi.indirect.diffuse;
    float3 specular = lerp(dielectric, metal, s.Metallic) * gi.indirect.specular;
    return float4(gi.light.color * shadeDirect(s, N, V, gi.light.dir) + diffuse + specular, 1);
}

void LightingPbr_GI(SurfaceOutputStandard s, UnityGIInput data, inout UnityGI gi)
{
    float3 N = normalize(s.Normal);
    Unity_GlossyEnvironmentData lookup = UnityGlossyEnvironmentSetup(s.Smoothness, data.worldViewDir, N, 0);
    lookup.reflUVW = lerp(lookup.reflUVW, N, pow(1 - s.Smoothness, 4));  // a rough lobe leans toward the normal
    gi = UnityGlobalIllumination(data, s.Occlusion, N, lookup);
}
