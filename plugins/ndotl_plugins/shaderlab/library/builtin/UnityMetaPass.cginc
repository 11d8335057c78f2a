// A Meta pass feeds the lightmapper and is never drawn. These let code that it shares with other passes compile.
#ifndef UNITY_META_PASS_INCLUDED
#define UNITY_META_PASS_INCLUDED

#include "UnityCG.cginc"

struct UnityMetaInput { float3 Albedo; float3 Emission; float3 SpecularColor; };

#endif
