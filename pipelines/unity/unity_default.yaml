# Unity's new scene, with the numbers that saved scene files hold, and four primitives. Unity takes its ambient light
# from a procedural skybox, which ndotl does not have, so the gradient that the scene stores stands in for it.
# The round objects receive no shadows: their own would cut off a model that lights their far side, like `half_lambert`.
description: Unity's default scene
pipeline:
  lighting: lambert
  passes:
    - {name: ForwardBase, lights: main}
    - {name: ForwardAdd, lights: additional, blend: add}
scene:
  coordinates: unity  # left-handed, looking down +Z
  camera: {position: [0, 1, -10], fov: 60, near: 0.3, far: 1000}
  background: "#314d79"
  ambient: {sky: "#363a42", equator: "#1d2022", ground: "#0c0b09"}
  lights:
    - {name: sun, type: directional, rotation: [50, -30, 0], color: "#fff4d6", shadows: true}
  objects:
    - {name: plane, mesh: plane, material: {color: "#8c8c8c"}}
    - {name: cube, mesh: cube, position: [-1.7, 0.5, -4], rotation: [0, 30, 0]}
    - {name: sphere, mesh: sphere, position: [0, 0.5, -4], receive_shadows: false}
    - {name: capsule, mesh: capsule, position: [1.7, 1, -4], receive_shadows: false}
output: {size: [800, 450]}
