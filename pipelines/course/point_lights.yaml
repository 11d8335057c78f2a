# A point light has a position, so L differs at every pixel and the light fades with the distance d. Physics says 1/d²,
# which never ends; games want nothing beyond a `range`, so that they can skip the light there. Each attenuation stage
# is one compromise.
description: Point lights and attenuation
extends: multiple_lights
pipeline:
  attenuation: unity
scene:
  camera: {position: [0, 5, 6], look_at: [0, 0, 0.2], fov: 28}
  ambient: [0.012, 0.015, 0.025]
  lights:
    - {name: lamp, type: point, position: [0, 0.7, 0], range: 2.5, color: [1, 0.7, 0.4], intensity: 1.6}
  objects:
    - {name: floor, mesh: plane, scale: 3, material: {color: 0.8}}
    - {mesh: sphere, position: [-1.1, 0.4, -0.6], scale: 0.8}
    - {mesh: cube, position: [1.2, 0.35, -0.8], rotation: [0, -25, 0], scale: 0.7}
    - {mesh: torus, position: [0.6, 0.12, 1.1], scale: 0.8}
output: {size: [640, 480]}
