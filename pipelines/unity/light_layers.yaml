# A light reaches an object only if they share a layer, as with URP's rendering layer masks. An object is on layer 0,
# and a light on all of them, unless `layers` says otherwise.
description: Light layers
extends: urp_simple_lit
scene:
  camera: {position: [0, 0, -5], rotation: [0, 0, 0], orthographic: 1.3}
  lights:
    - {name: amber, type: directional, rotation: [30, 55, 0], color: [1, 0.4, 0.08], layers: 1}
    - {name: azure, type: directional, rotation: [30, -55, 0], color: [0.06, 0.4, 1], layers: 2}
  objects:
    - {mesh: sphere, position: [-1.3, 0, 0], layers: 1}
    - {mesh: sphere, position: [0, 0, 0], layers: [1, 2]}
    - {mesh: sphere, position: [1.3, 0, 0], layers: 2}
output: {size: [900, 300]}
