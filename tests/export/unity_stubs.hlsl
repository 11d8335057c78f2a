// Stubs of the Unity declarations that exported shaders use, so that whole passes can be compiled.
#define UNITY_VERTEX_INPUT_INSTANCE_ID
#define UNITY_VERTEX_OUTPUT_STEREO
#define UNITY_SETUP_INSTANCE_ID(v)
#define UNITY_TRANSFER_INSTANCE_ID(v, o)
#define UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o)
#define UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(i)
float4x4 UNITY_MATRIX_M, UNITY_MATRIX_P, UNITY_MATRIX_V, unity_ObjectToWorld, unity_WorldToObject;
float4 unity_WorldTransformParams, unity_OrthoParams, unity_AmbientSky, _ProjectionParams, _Time;
float3 _WorldSpaceCameraPos;
float3 UnpackNormal(float4 texel) { return texel.xyz; }
#if UNITY_REVERSED_Z
#define UNITY_NEAR_CLIP_VALUE 1.0
#else
#define UNITY_NEAR_CLIP_VALUE -1.0
#endif

#ifdef BUILT_IN
#define sampler2D float4
#define tex2D(image, uv) (image + (uv).xyxy)
#define tex2Dlod(image, coordinates) (image + coordinates)
#define tex2Dgrad(image, uv, dx, dy) (image + float4(uv, dx + dy))
#define UNITY_SAMPLE_TEXCUBE_LOD(cube, direction, level) float4(direction, level)
#define UNITY_SHADOW_COORDS(index) float4 _ShadowCoord : TEXCOORD##index;
#define UNITY_TRANSFER_SHADOW(o, uv) o._ShadowCoord = o.pos + v.vertex;
#define UNITY_SHADOW_ATTENUATION(i, position) (i._ShadowCoord.x + position.x)
float4x4 unity_WorldToLight;
#define UNITY_DECLARE_DEPTH_TEXTURE(name) float4 name
#define SAMPLE_DEPTH_TEXTURE_LOD(image, coordinates) (image.x + coordinates.x)
float4 _ScreenParams;
float4 _LightColor0, _WorldSpaceLightPos0, unity_SpecCube0_HDR, unity_LightColor[8];
float4 unity_4LightPosX0, unity_4LightPosY0, unity_4LightPosZ0, unity_4LightAtten0;
float3 ShadeSH9(float4 normal) { return normal.xyz; }
float3 DecodeHDR(float4 texel, float4 settings) { return texel.rgb; }
float3 Shade4PointLights(
    float4 x, float4 y, float4 z, float3 a, float3 b, float3 c, float3 d, float4 k, float3 position, float3 normal
) { return a; }
float4 UnityWorldToClipPos(float3 position) { return position.xyzz; }
float4 UnityClipSpaceShadowCasterPos(float4 position, float3 normal) { return position; }
float4 UnityApplyLinearShadowBias(float4 position) { return position; }
#else
#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };
#define TEXTURE2D(name) Texture2D name
#define SAMPLER(name) SamplerState name
#define SAMPLE_TEXTURE2D(image, settings, uv) image.Sample(settings, uv)
#define SAMPLE_TEXTURE2D_LOD(image, settings, uv, level) image.SampleLevel(settings, uv, level)
#define SAMPLE_TEXTURE2D_GRAD(image, settings, uv, dx, dy) image.SampleGrad(settings, uv, dx, dy)
#define SAMPLE_TEXTURECUBE_LOD(cube, settings, direction, level) float4(direction, level)
#define LIGHT_LOOP_BEGIN(count) for (uint lightIndex = 0; lightIndex < count + inputData.positionWS.x; lightIndex++) {
#define LIGHT_LOOP_END }
#define MAX_VISIBLE_LIGHTS 32
struct Light { float3 direction, color; float distanceAttenuation, shadowAttenuation; };
struct InputData { float3 positionWS; float2 normalizedScreenSpaceUV; };
uint URP_FP_DIRECTIONAL_LIGHTS_COUNT, URP_FP_PROBES_BEGIN;
float4 _AdditionalLightsPosition[32], _AdditionalLightsAttenuation[32], _AdditionalLightsSpotDir[32];
float4 _GlossyEnvironmentCubeMap_HDR, _ScaledScreenParams;
float3 SafeNormalize(float3 v) { return normalize(v); }
float2 PackNormalOctQuadEncode(float3 normal) { return normal.xy; }
float3 PackFloat2To888(float2 v) { return float3(v, 0.0); }
Light GetMainLight() { return (Light)0; }
Light GetMainLight(float4 shadow, float3 position, half4 mask) { return (Light)0; }
Light GetAdditionalLight(uint index, float3 position) { return (Light)0; }
Light GetAdditionalLight(uint index, float3 position, half4 mask) { return (Light)0; }
int GetAdditionalLightsCount() { return 1; }
int GetPerObjectLightIndex(uint index) { return index; }
float2 GetNormalizedScreenSpaceUV(float4 position) { return position.xy; }
float3 SampleSceneColor(float2 uv) { return uv.xyy; }
float SampleSceneDepth(float2 uv) { return uv.x; }
float3 SampleSH(float3 normal) { return normal; }
float3 GlossyEnvironmentReflection(float3 direction, float roughness, float occlusion) { return direction; }
float PerceptualRoughnessToMipmapLevel(float roughness) { return roughness; }
float3 DecodeHDREnvironment(float4 texel, float4 settings) { return texel.rgb; }
float3 TransformObjectToWorldNormal(float3 normal, bool normalizes) { return normal; }
float4 TransformWorldToHClip(float3 position) { return float4(position, 1.0); }
float4 TransformWorldToShadowCoord(float3 position) { return position.xyzz; }
float3 ApplyShadowBias(float3 position, float3 normal, float3 direction) { return position; }
#endif
