# Simple Lit is Blinn-Phong with the exponent 2^(10 · smoothness + 1). Unity's smoothness is 1 − `roughness`.
description: URP's Simple Lit
extends: urp_main_light
pipeline:
  lights: all
  lighting: urp_simple_lit
