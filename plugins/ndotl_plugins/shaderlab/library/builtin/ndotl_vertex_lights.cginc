// The part of UnityCG.cginc that computes ambient and per-vertex light.
#ifndef NDOTL_VERTEX_LIGHTS_INCLUDED
#define NDOTL_VERTEX_LIGHTS_INCLUDED

float3 ShadeSH9(float4 normal) { return ndotl_sample_ambient(normal.xyz); }

float3 ndotl_sample_even(float3 normal) { return (ndotl_sample_ambient(normal) + ndotl_sample_ambient(-normal)) / 2; }
float3 ndotl_sample_odd(float3 normal) { return ndotl_sample_ambient(normal) - ndotl_sample_even(normal); }

// The coefficients of x, y, z, 1, xy, yz, z², zx and x² − y² that interpolate the ambient light.
float3 ndotl_fit_harmonic(int index)
{
    float3x3 axes = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };
    if (index < 3)
        return ndotl_sample_odd(axes[index]);
    float3 x = ndotl_sample_even(axes[0]), y = ndotl_sample_even(axes[1]), z = ndotl_sample_even(axes[2]);
    if (index == 3) return (x + y) / 2;
    if (index == 4) return 2 * ndotl_sample_even(normalize(float3(1, 1, 0))) - x - y;
    if (index == 5) return 2 * ndotl_sample_even(normalize(float3(0, 1, 1))) - y - z;
    if (index == 6) return z - (x + y) / 2;
    if (index == 7) return 2 * ndotl_sample_even(normalize(float3(1, 0, 1))) - z - x;
    return (x - y) / 2;
}

#define NDOTL_FIT_HARMONICS(first, channel) float4(ndotl_fit_harmonic(first).channel, \
    ndotl_fit_harmonic(first + 1).channel, ndotl_fit_harmonic(first + 2).channel, ndotl_fit_harmonic(first + 3).channel)
#define unity_SHAr NDOTL_FIT_HARMONICS(0, r)
#define unity_SHAg NDOTL_FIT_HARMONICS(0, g)
#define unity_SHAb NDOTL_FIT_HARMONICS(0, b)
#define unity_SHBr NDOTL_FIT_HARMONICS(4, r)
#define unity_SHBg NDOTL_FIT_HARMONICS(4, g)
#define unity_SHBb NDOTL_FIT_HARMONICS(4, b)
#define unity_SHC float4(ndotl_fit_harmonic(8), 1)

float3 SHEvalLinearL0L1(float4 normal) { return ndotl_sample_odd(normal.xyz) + normal.w * ndotl_fit_harmonic(3); }
float3 SHEvalLinearL2(float4 normal) { return ndotl_sample_even(normal.xyz) - ndotl_fit_harmonic(3); }
float3 ShadeSH12Order(float4 normal) { return SHEvalLinearL0L1(normal); }
float3 ShadeSH3Order(float4 normal) { return SHEvalLinearL2(normal); }

float3 ndotl_shade_point_light(float3 offset, float3 color, float falloff, float3 normal)
{
    float distance_squared = max(dot(offset, offset), 1e-6);
    return color * max(dot(normal, offset), 0) * rsqrt(distance_squared) / (1 + falloff * distance_squared);
}

float3 Shade4PointLights(float4 x, float4 y, float4 z, float3 color0, float3 color1, float3 color2, float3 color3,
                         float4 falloffs, float3 position, float3 normal)
{
    float3 colors[4] = { color0, color1, color2, color3 };
    float3 total = 0;
    for (int index = 0; index < 4; index++)
        total += ndotl_shade_point_light(float3(x[index], y[index], z[index]) - position, colors[index], falloffs[index], normal);
    return total;
}

// Only a Vertex pass fills these arrays, which are in view space.
float3 ShadeVertexLightsFull(float4 vertex, float3 normal, int light_count, bool has_spots)
{
    float3 view_position = UnityObjectToViewPos(vertex.xyz);
    float3 view_normal = mul((float3x3)unity_MatrixV, UnityObjectToWorldNormal(normal));
    float3 total = UNITY_LIGHTMODEL_AMBIENT.rgb;
    for (int index = 0; index < light_count; index++)
    {
        float4 attenuation = unity_LightAtten[index];
        float3 offset = ndotl_get_offset_to(unity_LightPosition[index], view_position);
        float cosine = max(dot(offset, unity_SpotDirection[index].xyz), 0) * rsqrt(max(dot(offset, offset), 1e-6));
        float cone = has_spots ? saturate(attenuation.y * (cosine - attenuation.x)) : 1;
        total += cone * ndotl_shade_point_light(offset, unity_LightColor[index].rgb, attenuation.z, view_normal);
    }
    return total;
}

float3 ShadeVertexLights(float4 vertex, float3 normal) { return ShadeVertexLightsFull(vertex, normal, 4, false); }

#endif
