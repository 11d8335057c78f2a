// Offsets UVs by a height map, in one step.
#ifndef UNITY_PARALLAX_MAPPING_INCLUDED
#define UNITY_PARALLAX_MAPPING_INCLUDED

#include "Core.hlsl"

float3 GetViewDirectionTangentSpace(float4 tangent, float3 normal, float3 view)
{
    return mul(CreateTangentToWorld(normal, tangent.xyz, FastSign(tangent.w)), view) / length(normal);
}

// The 0.42 keeps the offset finite at grazing angles.
float2 ParallaxOffset1Step(float height, float amplitude, float3 view)
{
    view = normalize(view);
    return (height - 0.5) * amplitude * view.xy / (view.z + 0.42);
}

float2 ParallaxMapping(Texture2D map, SamplerState state, float3 view, float amplitude, float2 uv)
{
    return ParallaxOffset1Step(tex2D(map, uv).g, amplitude, view);
}

#endif
