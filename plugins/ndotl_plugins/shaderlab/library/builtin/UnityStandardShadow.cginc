// The Standard shader's shadow caster. A blended material casts a solid shadow, where Unity dithers it.
#ifndef UNITY_STANDARD_SHADOW_INCLUDED
#define UNITY_STANDARD_SHADOW_INCLUDED

#include "UnityStandardUtils.cginc"

sampler2D _MainTex;
float4 _MainTex_ST, _Color;
float _Cutoff;

v2f_img vertShadowCaster(appdata_img v)
{
    v.texcoord = TRANSFORM_TEX(v.texcoord, _MainTex);
    return vert_img(v);
}

float4 fragShadowCaster(v2f_img input) : SV_Target
{
#ifdef _ALPHATEST_ON
    clip(_Color.a * tex2D(_MainTex, input.uv).a - _Cutoff);
#endif
    return 0;
}

#endif
