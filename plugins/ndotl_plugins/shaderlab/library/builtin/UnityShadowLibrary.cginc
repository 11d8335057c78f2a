// Shadow maps are sampled by the renderer, through the macros of AutoLight.cginc.
#include "AutoLight.cginc"
