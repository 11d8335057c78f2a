// The entry points that Standard.shader names.
#ifndef UNITY_STANDARD_CORE_FORWARD_INCLUDED
#define UNITY_STANDARD_CORE_FORWARD_INCLUDED

#include "UnityStandardCore.cginc"

VertexOutputForwardBase vertBase(VertexInput v) { return vertForwardBase(v); }
VertexOutputForwardAdd vertAdd(VertexInput v) { return vertForwardAdd(v); }
float4 fragBase(VertexOutputForwardBase i) : SV_Target { return fragForwardBaseInternal(i); }
float4 fragAdd(VertexOutputForwardAdd i) : SV_Target { return fragForwardAddInternal(i); }

#endif
