# Clamping N·L before it is halved throws away the negative half that Half-Lambert exists for. The whole far side gets a
# flat 0.25. `ndotl check lighting.tutorial_half_lambert` reports `dark_from_behind`.
description: Half-Lambert that saturates first
extends: half_lambert
pipeline:
  lighting: tutorial_half_lambert
scene:
  camera: {orthographic: 1.25}
  objects:
    - {name: printed, mesh: sphere, position: [-0.7, 0, 0]}
    - {name: corrected, mesh: sphere, position: [0.7, 0, 0], pipeline: {lighting: half_lambert}}
output: {size: [672, 300]}
