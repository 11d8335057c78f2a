// The entry points of the forward pass of URP's Unlit shader.
#ifndef URP_UNLIT_FORWARD_PASS_INCLUDED
#define URP_UNLIT_FORWARD_PASS_INCLUDED

#include "ndotl_forward_pass.hlsl"

Varyings UnlitPassVertex(Attributes vertex) { return ndotl_shade_forward_vertex(vertex); }

float4 UnlitPassFragment(Varyings fragment) : SV_Target
{
    float4 color = tex2D(_BaseMap, fragment.uv) * _BaseColor;
    return ndotl_finish_color(float4(AlphaModulate(color.rgb, color.a), AlphaDiscard(color.a, _Cutoff)));
}

#endif
