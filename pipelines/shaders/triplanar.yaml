# UVs stretch with a mesh and pinch at a sphere's poles, and many scans have none. Triplanar mapping projects the maps
# along X, Y and Z and blends the three by the normal, so every brick has one size and courses continue across objects.
description: Triplanar mapping
pipeline:
  lighting: pbr
  tonemap: pbr_neutral
scene:
  camera: {position: [0, 2.9, 7], look_at: [0, 0.6, 0], fov: 16.5}
  background: "#161920"
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.4}
  lights:
    - {name: sun, type: directional, direction: [1.2, -2.2, -1.8], intensity: 1.2, shadows: true}
  objects:
    - {name: floor, mesh: plane, scale: 9, material: {color: 0.04}, pipeline: {lighting: lambert}}
    - &block
      mesh: cube
      position: [-1.2, 0.25, 0]
      scale: [1.6, 0.5, 1]
      material: {texture: ../assets/bricks.png, normal_map: ../assets/bricks_normal.png, roughness: 0.7}
    - {<<: *block, mesh: sphere, position: [-1.2, 0.85, 0], scale: 1.1}
    - {<<: *block, position: [1.2, 0.25, 0], pipeline: &triplanar {surface: {use: triplanar, tiling: 2, sharpness: 24}}}
    - {<<: *block, mesh: sphere, position: [1.2, 0.85, 0], scale: 1.1, pipeline: *triplanar}
output: {size: [960, 420]}
