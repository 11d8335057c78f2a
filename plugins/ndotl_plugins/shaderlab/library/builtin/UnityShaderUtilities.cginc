// Its one function, UnityObjectToClipPos, is in the file that every CGPROGRAM starts with.
#include "UnityShaderVariables.cginc"
