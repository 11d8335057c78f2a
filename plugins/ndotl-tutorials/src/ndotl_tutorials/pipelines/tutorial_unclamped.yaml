# Without a clamp, N·L is negative on the far side. With one light the screen hides that, since it cannot show less than
# black. The printed shader has no other term; this scene adds ambient light, from which the negative values are
# subtracted. `ndotl check lighting.tutorial_unclamped` reports `never_negative`, and `attenuated` because the shader
# reads only the light's colour.
description: URP's N·L with no clamp
extends: ambient
pipeline:
  lighting: tutorial_unclamped
  lights: main
scene:
  camera: {orthographic: 1.25}
  objects:
    - {name: printed, mesh: sphere, position: [-0.7, 0, 0]}
    - {name: corrected, mesh: sphere, position: [0.7, 0, 0], pipeline: {lighting: lambert}}
output: {size: [672, 300]}
