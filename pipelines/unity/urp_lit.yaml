# Lit is URP's physically based shader: a cheap fit to Cook-Torrance with GGX, in the metallic workflow. Its direct
# light is URP's own formula. Its reflections approximate a reflection probe.
description: URP's Lit
extends: urp_simple_lit
pipeline:
  lighting: urp_lit
scene:
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.5}
