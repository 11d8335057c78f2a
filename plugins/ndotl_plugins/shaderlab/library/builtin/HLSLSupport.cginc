// Platform macros. Every CGPROGRAM starts with this file and UnityShaderVariables.cginc.
#ifndef HLSL_SUPPORT_INCLUDED
#define HLSL_SUPPORT_INCLUDED

#define UNITY_BRANCH
#define UNITY_FLATTEN
#define UNITY_UNROLL
#define UNITY_UNROLLX(count)
#define UNITY_LOOP
#define UNITY_FASTOPT
#define UNITY_INITIALIZE_OUTPUT(type, name) name = (type)0;
#define UNITY_POSITION(name) float4 name : SV_POSITION
#define UNITY_VPOS_TYPE float4
#define UNITY_ATTEN_CHANNEL r
#define UNITY_PROJ_COORD(coordinates) coordinates
#define UNITY_CAN_COMPILE_TESSELLATION 1
#define UNITY_SAMPLE_FULL_SH_PER_PIXEL 1
#define CBUFFER_START(name)
#define CBUFFER_END

// Normal maps are sampled as stored, with x, y and z in RGB.
#define UNITY_NO_DXT5nm 1
#define UNITY_NO_RGBM 1

#ifndef UNITY_NEAR_CLIP_VALUE
#define UNITY_NEAR_CLIP_VALUE (1.0)
#endif

#define sampler2D_float sampler2D
#define sampler2D_half sampler2D
#define samplerCUBE_float samplerCUBE
#define samplerCUBE_half samplerCUBE

#define UNITY_DECLARE_TEX2D(name) Texture2D name; SamplerState sampler##name
#define UNITY_DECLARE_TEX2D_HALF(name) UNITY_DECLARE_TEX2D(name)
#define UNITY_DECLARE_TEX2D_FLOAT(name) UNITY_DECLARE_TEX2D(name)
#define UNITY_DECLARE_TEX2D_NOSAMPLER(name) Texture2D name
#define UNITY_SAMPLE_TEX2D(name, uv) tex2D(name, uv)
#define UNITY_SAMPLE_TEX2D_LOD(name, uv, level) tex2Dlod(name, float4((uv).xy, 0, level))
#define UNITY_SAMPLE_TEX2D_SAMPLER(name, sampler_name, uv) tex2D(name, uv)
#define UNITY_SAMPLE_TEX2D_SAMPLER_LOD(name, sampler_name, uv, level) UNITY_SAMPLE_TEX2D_LOD(name, uv, level)

#define UNITY_DECLARE_TEXCUBE(name) samplerCUBE name
#define UNITY_DECLARE_TEXCUBE_NOSAMPLER(name) samplerCUBE name
#define UNITY_ARGS_TEXCUBE(name) samplerCUBE name
#define UNITY_ARGS_TEXCUBE_NOSAMPLER(name) samplerCUBE name
#define UNITY_PASS_TEXCUBE(name) name
#define UNITY_PASS_TEXCUBE_SAMPLER(name, sampler_name) name
#define UNITY_SAMPLE_TEXCUBE(name, direction) texCUBE(name, direction)
#define UNITY_SAMPLE_TEXCUBE_LOD(name, direction, level) texCUBElod(name, float4((direction).xyz, level))
#define UNITY_SAMPLE_TEXCUBE_SAMPLER(name, sampler_name, direction) texCUBE(name, direction)
#define UNITY_SAMPLE_TEXCUBE_SAMPLER_LOD(name, sampler_name, direction, level) UNITY_SAMPLE_TEXCUBE_LOD(name, direction, level)

#define UNITY_DECLARE_TEX3D(name) Texture3D name; SamplerState sampler##name
#define UNITY_SAMPLE_TEX3D(name, coordinates) tex3D(name, coordinates)
#define UNITY_DECLARE_TEX2DARRAY(name) Texture2DArray name; SamplerState sampler##name
#define UNITY_SAMPLE_TEX2DARRAY(name, coordinates) name.Sample(sampler##name, coordinates)

#define UNITY_DECLARE_SHADOWMAP(name) Texture2D name; SamplerComparisonState sampler##name
#define UNITY_SAMPLE_SHADOW(name, coordinates) name.SampleCmpLevelZero(0, (coordinates).xy, (coordinates).z)
#define UNITY_SAMPLE_SHADOW_PROJ(name, coordinates) UNITY_SAMPLE_SHADOW(name, (coordinates).xyz / (coordinates).w)

#define UNITY_DECLARE_SCREENSPACE_TEXTURE(name) sampler2D name;
#define UNITY_SAMPLE_SCREENSPACE_TEXTURE(name, uv) tex2D(name, uv)
#define UNITY_DECLARE_DEPTH_TEXTURE(name) sampler2D name
#define UNITY_SAMPLE_DEPTH(texel) (texel).r
#define SAMPLE_RAW_DEPTH_TEXTURE(name, uv) tex2D(name, uv)
#define SAMPLE_RAW_DEPTH_TEXTURE_PROJ(name, uv) tex2Dproj(name, uv)
#define SAMPLE_RAW_DEPTH_TEXTURE_LOD(name, uv) tex2Dlod(name, uv)
#define SAMPLE_DEPTH_TEXTURE(name, uv) tex2D(name, uv).r
#define SAMPLE_DEPTH_TEXTURE_PROJ(name, uv) tex2Dproj(name, uv).r
#define SAMPLE_DEPTH_TEXTURE_LOD(name, uv) tex2Dlod(name, uv).r

#endif
