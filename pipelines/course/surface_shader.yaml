# A Unity surface shader is two functions: `surf` says what a point is made of, and a lighting function lights that.
# Here they are two stages. `stripes` paints the albedo and adds a value of its own, `gloss`, which the lighting stage
# reads, so only the stripes shine.
description: A surface shader
extends: phong
pipeline:
  surface: {use: stripes, count: 9, color: [0.7, 0.05, 0.03]}
  lighting: {use: gloss, specular: 0.15}
scene:
  objects:
    - {name: ball, mesh: sphere, rotation: [20, 0, -25], material: {color: [0.05, 0.12, 0.2]}}
