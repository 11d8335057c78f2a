# A shiny surface also mirrors the light. Phong's highlight is sat(R·V) to the power of `shininess`, where R is L
# mirrored about N and V points at the camera. Unlike diffuse light, it moves when the camera does.
description: Phong's highlight
extends: ambient
pipeline:
  lighting: phong
scene:
  lights:
    - {name: sun, type: directional, direction: [2, -2, -2]}
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.6, 0.04, 0.03], specular: 0.7, shininess: 32}}
