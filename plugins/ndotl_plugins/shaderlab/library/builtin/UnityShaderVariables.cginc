// Unity's uniforms. The runtime sets them by name; one that it does not set has its initializer, or zero.
#ifndef UNITY_SHADER_VARIABLES_INCLUDED
#define UNITY_SHADER_VARIABLES_INCLUDED

#include "HLSLSupport.cginc"

#if defined(DIRECTIONAL) || defined(DIRECTIONAL_COOKIE)
#define USING_DIRECTIONAL_LIGHT
#endif

float4x4 unity_ObjectToWorld, unity_WorldToObject;
float4x4 unity_MatrixV, unity_MatrixInvV, glstate_matrix_projection, unity_MatrixVP, unity_MatrixInvVP;
float4x4 unity_CameraProjection, unity_CameraInvProjection, unity_WorldToCamera, unity_CameraToWorld;
float4 unity_WorldTransformParams;

float4 _Time, _SinTime, _CosTime, unity_DeltaTime;
float3 _WorldSpaceCameraPos;
float4 _ProjectionParams, _ScreenParams, _ZBufferParams, unity_OrthoParams;
int unity_StereoEyeIndex;

float4 _WorldSpaceLightPos0, _LightPositionRange, _LightShadowData, unity_LightShadowBias;
float4x4 unity_WorldToShadow[4];
float4 unity_AmbientSky, unity_AmbientEquator, unity_AmbientGround, glstate_lightmodel_ambient;
float4 unity_FogColor, unity_FogParams;

// Outside a Vertex pass these lights are black, because the renderer adds their light to ShadeSH9.
float4 unity_4LightPosX0, unity_4LightPosY0, unity_4LightPosZ0, unity_4LightAtten0;
float4 unity_LightColor[8], unity_LightPosition[8], unity_LightAtten[8], unity_SpotDirection[8];

// The environment is the only reflection probe, and has no box projection.
samplerCUBE unity_SpecCube0;
float4 unity_SpecCube0_HDR = float4(1, 1, 0, 0);
float4 unity_SpecCube0_BoxMin = float4(0, 0, 0, 1);
float4 unity_SpecCube0_BoxMax, unity_SpecCube0_ProbePosition;
#define unity_SpecCube1 unity_SpecCube0
#define unity_SpecCube1_HDR unity_SpecCube0_HDR
#define unity_SpecCube1_BoxMin unity_SpecCube0_BoxMin
#define unity_SpecCube1_BoxMax unity_SpecCube0_BoxMax
#define unity_SpecCube1_ProbePosition unity_SpecCube0_ProbePosition

sampler2D unity_Lightmap;
float4 unity_LightmapST, unity_DynamicLightmapST, unity_LODFade;

#define UNITY_MATRIX_M unity_ObjectToWorld
#define UNITY_MATRIX_I_M unity_WorldToObject
#define UNITY_MATRIX_V unity_MatrixV
#define UNITY_MATRIX_I_V unity_MatrixInvV
#define UNITY_MATRIX_P glstate_matrix_projection
#define UNITY_MATRIX_VP unity_MatrixVP
#define UNITY_MATRIX_MV mul(unity_MatrixV, unity_ObjectToWorld)
#define UNITY_MATRIX_MVP mul(unity_MatrixVP, unity_ObjectToWorld)
#define UNITY_MATRIX_T_MV transpose(UNITY_MATRIX_MV)
#define UNITY_MATRIX_IT_MV transpose(mul(unity_WorldToObject, unity_MatrixInvV))
#define UNITY_LIGHTMODEL_AMBIENT (glstate_lightmodel_ambient * 2)

// Names from before Unity 5.4, which its editor rewrites on import.
#define _Object2World unity_ObjectToWorld
#define _World2Object unity_WorldToObject
#define _LightMatrix0 unity_WorldToLight
#define _World2Shadow unity_WorldToShadow[0]
#define unity_World2Shadow unity_WorldToShadow
#define _WorldToCamera unity_WorldToCamera
#define _CameraToWorld unity_CameraToWorld
#define UNITY_MATRIX_TEXTURE0 float4x4(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)
float4 unity_Scale = float4(1, 1, 1, 1);

float4 UnityObjectToClipPos(float3 position)
{
    return mul(unity_MatrixVP, mul(unity_ObjectToWorld, float4(position, 1)));
}

float4 UnityObjectToClipPos(float4 position) { return UnityObjectToClipPos(position.xyz); }

#endif
