// The entry points of the forward pass of URP's Lit shader.
#ifndef UNIVERSAL_FORWARD_LIT_PASS_INCLUDED
#define UNIVERSAL_FORWARD_LIT_PASS_INCLUDED

#include "ndotl_forward_pass.hlsl"

Varyings LitPassVertex(Attributes vertex) { return ndotl_shade_forward_vertex(vertex); }

float4 LitPassFragment(Varyings fragment) : SV_Target
{
#ifdef _PARALLAXMAP
    float3 view = GetWorldSpaceNormalizeViewDir(fragment.positionWS);
    ApplyPerPixelDisplacement(GetViewDirectionTangentSpace(fragment.tangentWS, fragment.normalWS, view), fragment.uv);
#endif
    SurfaceData surface;
    InitializeStandardLitSurfaceData(fragment.uv, surface);
    InputData geometry;
    InitializeInputData(fragment, surface.normalTS, geometry);
    return ndotl_finish_color(UniversalFragmentPBR(geometry, surface));
}

#endif
