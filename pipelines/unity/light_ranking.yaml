# The built-in pipeline gives each object only a few lights per pixel. The next four are lit per vertex, and the rest
# are folded into its ambient light. An `important` light always gets a pixel pass, and a `not_important` one never
# does. Unity does not publish its brightness score, so ours is an approximation.
description: Forward light ranking
extends: unity_default
pipeline:
  lighting: blinn_phong
  passes:
    - {name: ForwardBase, lights: {use: ranked, role: base, pixel_lights: 2}}
    - {name: ForwardAdd, lights: {use: ranked, role: add, pixel_lights: 2}, blend: add}
scene:
  camera: {position: [0, 8.5, -6], rotation: [57, 0, 0], fov: 40}
  ambient: 0.01
  lights:
    - &lamp {type: point, position: [-1.3, 0.6, -2.3], range: 4, color: [4, 0.5, 0.3], importance: important}
    - {<<: *lamp, position: [1.3, 0.6, -2.3], color: [3, 1.8, 0.2], importance: auto}
    - {<<: *lamp, position: [2.6, 0.6, 0], color: [0.3, 2.2, 0.4], importance: auto}
    - {<<: *lamp, position: [1.3, 0.6, 2.3], color: [0.1, 1.8, 2.4], importance: auto}
    - {<<: *lamp, position: [-1.3, 0.6, 2.3], color: [0.4, 0.7, 4], importance: auto}
    - {<<: *lamp, position: [-2.6, 0.6, 0], color: [2, 0.3, 3], importance: auto}
  objects:
    - {name: plane, mesh: plane, scale: 1.5, material: {color: 0.6, specular: 0}}
    - {name: sphere, mesh: sphere, position: [0, 0.8, 0], scale: 1.6, material: {color: 0.7, shininess: 80}}
output: {size: [640, 480]}
