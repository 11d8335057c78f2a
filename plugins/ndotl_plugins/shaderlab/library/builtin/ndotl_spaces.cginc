// The part of UnityCG.cginc that converts between coordinate spaces.
#ifndef NDOTL_SPACES_INCLUDED
#define NDOTL_SPACES_INCLUDED

float3 ndotl_to_world(float3 position) { return mul(unity_ObjectToWorld, float4(position, 1)).xyz; }
float4 UnityWorldToClipPos(float3 position) { return mul(unity_MatrixVP, float4(position, 1)); }
float4 UnityViewToClipPos(float3 position) { return mul(glstate_matrix_projection, float4(position, 1)); }
float3 UnityWorldToViewPos(float3 position) { return mul(unity_MatrixV, float4(position, 1)).xyz; }
float3 UnityObjectToViewPos(float3 position) { return UnityWorldToViewPos(ndotl_to_world(position)); }
float ndotl_get_eye_depth(float3 position) { return -UnityObjectToViewPos(position).z; }

float3 UnityObjectToWorldDir(float3 direction) { return normalize(mul((float3x3)unity_ObjectToWorld, direction)); }
float3 UnityWorldToObjectDir(float3 direction) { return normalize(mul((float3x3)unity_WorldToObject, direction)); }
float3 UnityObjectToWorldNormal(float3 normal) { return normalize(mul(normal, (float3x3)unity_WorldToObject)); }

// None of these six is normalized. `target.w` is 0 for a directional light.
float3 ndotl_get_offset_to(float4 target, float3 origin) { return target.xyz - target.w * origin; }
float3 UnityWorldSpaceLightDir(float3 position) { return ndotl_get_offset_to(_WorldSpaceLightPos0, position); }
float3 UnityWorldSpaceViewDir(float3 position) { return _WorldSpaceCameraPos - position; }
float3 WorldSpaceLightDir(float4 vertex) { return UnityWorldSpaceLightDir(mul(unity_ObjectToWorld, vertex).xyz); }
float3 WorldSpaceViewDir(float4 vertex) { return UnityWorldSpaceViewDir(mul(unity_ObjectToWorld, vertex).xyz); }

float3 ObjSpaceLightDir(float4 vertex)
{
    return ndotl_get_offset_to(mul(unity_WorldToObject, _WorldSpaceLightPos0), vertex.xyz);
}

float3 ObjSpaceViewDir(float4 vertex)
{
    return ndotl_get_offset_to(mul(unity_WorldToObject, float4(_WorldSpaceCameraPos, 1)), vertex.xyz);
}

// xy / w is the screen's UV.
float4 ComputeScreenPos(float4 position) { return float4((position.xy + position.w) / 2, position.zw); }
float4 ComputeNonStereoScreenPos(float4 position) { return ComputeScreenPos(position); }
float4 ComputeGrabScreenPos(float4 position) { return ComputeScreenPos(position); }

float4 UnityPixelSnap(float4 position)
{
    float2 pixels_per_unit = _ScreenParams.xy / (2 * position.w);
    return float4(round(position.xy * pixels_per_unit) / pixels_per_unit, position.zw);
}

float2 TransformViewToProjection(float2 offset) { return mul((float2x2)glstate_matrix_projection, offset); }
float3 TransformViewToProjection(float3 offset) { return mul((float3x3)glstate_matrix_projection, offset); }
float2 MultiplyUV(float4x4 transform, float2 uv) { return mul((float2x2)transform, uv); }

float Linear01Depth(float depth) { return 1 / dot(_ZBufferParams.xy, float2(depth, 1)); }
float LinearEyeDepth(float depth) { return 1 / dot(_ZBufferParams.zw, float2(depth, 1)); }

// The 0.42 limits the offset at grazing angles.
float2 ParallaxOffset(float height, float scale, float3 view)
{
    float3 direction = normalize(view);
    return (height - 0.5) * scale * direction.xy / (direction.z + 0.42);
}

#endif
