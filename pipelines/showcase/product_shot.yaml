# A model file gets this look by default. Ambient occlusion darkens each point by the share of short rays that hit
# something, which shows grooves and contacts. The ground is a shadow catcher: it has no colour of its own, and multiplies
# the background by the irradiance that reaches it over the irradiance that would reach it in an empty scene. That ratio
# does not depend on the camera, so for ambient light it is traced once, into a small map.
description: A product shot and its shadow catcher
scene:
  studio: neutral
  camera: {fov: 30, azimuth: 20, elevation: 22, margin: 0.25}
  objects:
    - {name: knot, mesh: ../assets/knot.ply, fit: 1.3, position: [0, 0.62, -0.2]}
    - {name: white, mesh: cube, position: [-0.85, 0.22, 0.3], rotation: [0, -10, 0], scale: 0.44, material: {color: 0.9}}
    - {name: black, mesh: sphere, position: [0.85, 0.24, 0.25], scale: 0.48, material: {color: 0.02, roughness: 0.3}, pipeline: {lighting: pbr}}
output: {size: [600, 400]}
