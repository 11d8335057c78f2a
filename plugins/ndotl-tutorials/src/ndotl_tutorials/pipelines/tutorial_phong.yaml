# A surface shader's lighting function runs once for each light, so the 0.1 that was meant as ambient light is added
# three times here. The highlight ignores the light's colour, and the blue point light is not attenuated.
# The printed albedo is white; 0.4 here keeps the highlights distinct. `ndotl check lighting.tutorial_phong`
# reports `linear_in_light`, `attenuated`, `dark_from_behind` and `no_highlight_from_behind`.
description: The surface-shader Phong
extends: multiple_lights
pipeline:
  lighting: tutorial_phong
scene:
  camera: {orthographic: 1.25}
  ambient: black
  lights:
    - {name: sun, type: directional, direction: [2, -2, -1], color: [1, 0.35, 0.1]}
    - {name: green, type: directional, direction: [-1, 2, -0.5], color: [0.05, 0.4, 0.1]}
    - {name: lamp, type: point, position: [6, 3, 2], range: 20, color: [0.1, 0.3, 1]}
  objects:
    - {name: printed, mesh: sphere, position: [-0.7, 0, 0], material: &clay {color: 0.4, shininess: 10}}
    - {name: corrected, mesh: sphere, position: [0.7, 0, 0], material: *clay, pipeline: {lighting: phong}}
output: {size: [672, 300]}
