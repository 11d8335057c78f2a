// The entry points of the forward pass of URP's Simple Lit shader.
#ifndef UNIVERSAL_SIMPLE_LIT_PASS_INCLUDED
#define UNIVERSAL_SIMPLE_LIT_PASS_INCLUDED

#include "ndotl_forward_pass.hlsl"

Varyings LitPassVertexSimple(Attributes vertex) { return ndotl_shade_forward_vertex(vertex); }

float4 LitPassFragmentSimple(Varyings fragment) : SV_Target
{
    SurfaceData surface;
    InitializeSimpleLitSurfaceData(fragment.uv, surface);
    InputData geometry;
    InitializeInputData(fragment, surface.normalTS, geometry);
    return ndotl_finish_color(UniversalFragmentBlinnPhong(geometry, surface));
}

#endif
