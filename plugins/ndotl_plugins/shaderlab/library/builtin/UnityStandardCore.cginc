// The Standard shader's forward passes, which a copy of Standard.shader calls by name.
#ifndef UNITY_STANDARD_CORE_INCLUDED
#define UNITY_STANDARD_CORE_INCLUDED

#include "UnityStandardInput.cginc"
#include "AutoLight.cginc"

#ifndef UNITY_SETUP_BRDF_INPUT
#define UNITY_SETUP_BRDF_INPUT SpecularSetup
#endif

struct FragmentCommonData
{
    float3 diffColor; float3 specColor; float oneMinusReflectivity; float smoothness;
    float3 normalWorld; float3 eyeVec; float alpha; float3 posWorld;
};

// The rows of `tangentToWorldAndPackedData` are the tangent, bitangent and normal, with the position in w.
struct VertexOutputForwardBase
{
    float4 pos : SV_POSITION; float4 tex : TEXCOORD0; float4 eyeVec : TEXCOORD1;
    float4 tangentToWorldAndPackedData[3] : TEXCOORD2; float4 ambientOrLightmapUV : TEXCOORD5; float3 posWorld : TEXCOORD8;
};
#define VertexOutputForwardAdd VertexOutputForwardBase
#define tangentToWorldAndLightDir tangentToWorldAndPackedData

#define IN_WORLDPOS(input) input.posWorld
#define IN_VIEWDIR4PARALLAX(input) ndotl_get_tangent_view(input.tangentToWorldAndPackedData, input.eyeVec.xyz)
#define FRAGMENT_SETUP(name) \
    FragmentCommonData name = FragmentSetup(i.tex, i.eyeVec.xyz, IN_VIEWDIR4PARALLAX(i), i.tangentToWorldAndPackedData, i.posWorld);
#define FRAGMENT_SETUP_FWDADD(name) FRAGMENT_SETUP(name)
#define NormalizePerVertexNormal(normal) (normal)
#define NormalizePerPixelNormal(normal) normalize(normal)

float3 ndotl_get_tangent_view(float4 axes[3], float3 eye) { return -normalize(mul(float3x3(axes[0].xyz, axes[1].xyz, axes[2].xyz), eye)); }

UnityLight AdditiveLight(float3 direction, float attenuation)
{
    UnityLight light = { attenuation * _LightColor0.rgb, normalize(direction), 0 };
    return light;
}

UnityLight MainLight() { return AdditiveLight(_WorldSpaceLightPos0.xyz, 1); }
UnityIndirect ZeroIndirect() { return (UnityIndirect)0; }

float3 PerPixelWorldNormal(float4 uv, float4 axes[3])
{
#ifdef _NORMALMAP
    return normalize(mul(NormalInTangentSpace(uv), float3x3(axes[0].xyz, axes[1].xyz, axes[2].xyz)));
#else
    return normalize(axes[2].xyz);
#endif
}

FragmentCommonData SpecularSetup(float4 uv)
{
    float4 value = SpecularGloss(uv.xy);
    FragmentCommonData s = (FragmentCommonData)0;
    s.diffColor = EnergyConservationBetweenDiffuseAndSpecular(Albedo(uv), value.rgb, s.oneMinusReflectivity);
    s.specColor = value.rgb;
    s.smoothness = value.a;
    return s;
}

FragmentCommonData MetallicSetup(float4 uv)
{
    float2 value = MetallicGloss(uv.xy);
    FragmentCommonData s = (FragmentCommonData)0;
    s.diffColor = DiffuseAndSpecularFromMetallic(Albedo(uv), value.x, s.specColor, s.oneMinusReflectivity);
    s.smoothness = value.y;
    return s;
}

FragmentCommonData FragmentSetup(inout float4 uv, float3 eye, float3 tangent_view, float4 axes[3], float3 position)
{
    uv = Parallax(uv, tangent_view);
    float alpha = Alpha(uv.xy);
#ifdef _ALPHATEST_ON
    clip(alpha - _Cutoff);
#endif
    FragmentCommonData s = UNITY_SETUP_BRDF_INPUT(uv);
    s.diffColor = PreMultiplyAlpha(s.diffColor, alpha, s.oneMinusReflectivity, s.alpha);
    s.normalWorld = PerPixelWorldNormal(uv, axes);
    s.eyeVec = normalize(eye);
    s.posWorld = position;
    return s;
}

UnityGI FragmentGI(FragmentCommonData s, float occlusion, float4 ambient, float attenuation, UnityLight light, bool has_reflections = true)
{
    UnityGIInput input = (UnityGIInput)0;
    input.light = light;
    input.atten = attenuation;
    input.ambient = ambient.rgb;
    input.worldPos = s.posWorld;
    input.worldViewDir = -s.eyeVec;
    return UnityGlobalIllumination(input, occlusion, s.smoothness, s.normalWorld, has_reflections);
}

float4 OutputForward(float4 color, float alpha)
{
#if defined(_ALPHABLEND_ON) || defined(_ALPHAPREMULTIPLY_ON)
    return float4(color.rgb, alpha);
#else
    return float4(color.rgb, 1);
#endif
}

VertexOutputForwardBase vertForwardBase(VertexInput v)
{
    VertexOutputForwardBase o = (VertexOutputForwardBase)0;
    o.pos = UnityObjectToClipPos(v.vertex);
    o.tex = TexCoords(v);
    o.posWorld = mul(unity_ObjectToWorld, v.vertex).xyz;
    o.eyeVec.xyz = o.posWorld - _WorldSpaceCameraPos;
    float3x3 axes = CreateTangentToWorldPerVertex(UnityObjectToWorldNormal(v.normal), UnityObjectToWorldDir(v.tangent.xyz), v.tangent.w);
    for (int row = 0; row < 3; row++)
        o.tangentToWorldAndPackedData[row] = float4(axes[row], o.posWorld[row]);
    return o;
}

float4 ndotl_shade_common_data(FragmentCommonData s, UnityLight light, UnityIndirect indirect)
{
    return UNITY_BRDF_PBS(s.diffColor, s.specColor, s.oneMinusReflectivity, s.smoothness, s.normalWorld, -s.eyeVec, light, indirect);
}

float4 fragForwardBaseInternal(VertexOutputForwardBase i)
{
    FRAGMENT_SETUP(s)
    UnityGI gi = FragmentGI(s, Occlusion(i.tex.xy), i.ambientOrLightmapUV, ndotl_get_light_attenuation(s.posWorld), MainLight());
    float4 color = ndotl_shade_common_data(s, gi.light, gi.indirect) + float4(Emission(i.tex.xy), 0);
    UNITY_APPLY_FOG(0, color);
    return OutputForward(color, s.alpha);
}

float4 fragForwardAddInternal(VertexOutputForwardAdd i)
{
    FRAGMENT_SETUP(s)
    UnityLight light = AdditiveLight(UnityWorldSpaceLightDir(s.posWorld), ndotl_get_light_attenuation(s.posWorld));
    float4 color = ndotl_shade_common_data(s, light, ZeroIndirect());
    UNITY_APPLY_FOG_COLOR(0, color, float4(0, 0, 0, 0));
    return OutputForward(color, s.alpha);
}

VertexOutputForwardAdd vertForwardAdd(VertexInput v) { return vertForwardBase(v); }
float4 fragForwardBase(VertexOutputForwardBase i) : SV_Target { return fragForwardBaseInternal(i); }
float4 fragForwardAdd(VertexOutputForwardAdd i) : SV_Target { return fragForwardAddInternal(i); }

#endif
