# The first URP shader that most people write calls `GetMainLight` and computes N·L. It sees the brightest
# directional light and nothing else, so the lamp goes unseen until the shader also loops over the additional lights.
# URP does that in the same pass.
description: URP's main light
extends: unity_default
pipeline:
  passes: null  # back to one pass
  lights: main
  attenuation: urp
scene:
  camera: {position: [0, 2.2, -5], rotation: [19, 0, 0], fov: 26}
  lights:
    - {name: sun, type: directional, rotation: [50, 50, 0], color: "#fff4d6", intensity: 0.8, shadows: true}
    - {name: lamp, type: point, position: [1.2, 0.9, -0.9], range: 4, color: [0.1, 0.5, 1], intensity: 1.5}
  objects:
    - {name: plane, mesh: plane, scale: 4, material: {color: 0.2, specular: 0, roughness: 1}}
    - {name: sphere, mesh: sphere, position: [0, 0.7, 0], scale: 1.4, receive_shadows: false, material: {color: "#d98a4e", roughness: 0.35}}
output: {size: [640, 480]}
