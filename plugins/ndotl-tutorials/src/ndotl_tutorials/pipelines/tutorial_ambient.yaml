# Ambient light is more light, so it is added. Multiplied in, it dims the lit side and leaves the far side as black as
# before. The tutorial tries this first and then corrects it to a sum; both versions light each vertex. No law detects
# the product, which is equivalent to a darker material: `ndotl check lighting.tutorial_ambient` reports only
# `attenuated`, because the shader reads only the light's colour.
description: Ambient light multiplied in
extends: lambert
pipeline:
  interpolation: gouraud
  lighting: {use: tutorial_ambient, ambient: [0.1, 0.14, 0.25], reflectance: 0.5}
  lights: main
scene:
  camera: {orthographic: 1.25}
  ambient: [0.1, 0.14, 0.25]
  objects:
    - {name: printed, mesh: sphere, position: [-0.7, 0, 0], material: {color: 0.8}}
    - name: corrected
      mesh: sphere
      position: [0.7, 0, 0]
      material: {color: 0.8}
      pipeline: {lighting: {use: lambert, reflectance: 0.5}}
output: {size: [672, 300]}
