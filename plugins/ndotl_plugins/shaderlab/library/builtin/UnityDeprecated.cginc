// DotClamped, LambertTerm and BlinnTerm.
#include "UnityStandardBRDF.cginc"
