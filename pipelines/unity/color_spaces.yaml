# A linear project decodes sRGB colours, adds up light, and encodes the result. A gamma project does its sums on the
# encoded numbers, so shading darkens too early and lights that overlap burn out.
description: Gamma and linear projects
extends: unity_default
scene:
  camera: {position: [0, 3.2, -4.5], rotation: [33, 0, 0], fov: 30}
  lights:
    - &spot {type: spot, position: [-2, 3, -0.5], look_at: [-0.75, 0, 0], angle: 40, range: 100, color: "#d89058"}
    - {<<: *spot, position: [2, 3, -0.5], look_at: [0.75, 0, 0], color: "#5890d8"}
  objects:
    - {name: plane, mesh: plane, scale: 2}
    - {mesh: sphere, position: [-1.05, 0.35, 0], scale: 0.7}
    - {mesh: sphere, position: [1.05, 0.35, 0], scale: 0.7}
output: {size: [640, 440], color_space: gamma}
