# Every surface becomes a mirror when it is seen edge on. Schlick's fit, f0 + (1 − f0)(1 − N·V)⁵, gives the share of the
# surroundings that is reflected: f0 head on, and all of it at the rim.
description: Fresnel reflection
extends: phong
pipeline:
  lighting: {use: fresnel, f0: 0.04}  # glass and most plastics
scene:
  ambient: {sky: [0.6, 0.8, 1.2], equator: [0.6, 0.7, 0.9], ground: [0.6, 0.4, 0.25]}
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.004, 0.012, 0.04], shininess: 400, roughness: 0}}
