# Cook and Torrance treat a surface as a field of tiny mirrors. The highlight is the share of them that face H (D), that
# are not hidden by their neighbours (G) and that reflect (F). Roughness spreads the same light wider, so a broad
# highlight is a dim one, which no Phong exponent does by itself.
description: Cook-Torrance microfacets
extends: phong
pipeline:
  lighting: {use: cook_torrance, distribution: beckmann}
scene:
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.01, 0.16, 0.18], roughness: 0.2}}
