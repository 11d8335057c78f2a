# `mul(normal, _World2Object)` is the inverse transpose, which gives the right direction but divides the length by the
# object's scale. Unless the normal is normalised again, N·L = 0.4 becomes 0.8 at scale 0.5 and 0.2 at scale 2: the
# small sphere is overexposed and the large one is dim. `ndotl check vertex.tutorial_unnormalized` reports
# `unit_normal`. The shader reads only the main light's colour, so `lighting.tutorial_diffuse` breaks `attenuated`.
description: Per-vertex diffuse with an unnormalised normal
extends: lambert
pipeline:
  vertex: tutorial_unnormalized
  interpolation: tutorial_gouraud
  lighting: tutorial_diffuse
  lights: main
scene:
  camera: {orthographic: 3}
  objects:
    - {mesh: sphere, position: [-3.05, -0.75, 0], scale: 0.5}
    - {mesh: sphere, position: [-1.6, 0, 0], scale: 2}
    - mesh: sphere
      position: [0.75, -0.75, 0]
      scale: 0.5
      pipeline: &corrected {vertex: standard, interpolation: gouraud, lighting: lambert}
    - {mesh: sphere, position: [2.2, 0, 0], scale: 2, pipeline: *corrected}
output: {size: [760, 300]}
