# A lens focuses on one plane. A point at any other depth spreads into a disc, whose radius grows as |1 − focus/depth|.
# The effect reads the `depth` channel and gathers, for each pixel, the discs that reach it. With no `focus`, it
# focuses on the surface at `target`, so it suits a scene of any size.
description: Depth of field
pipeline:
  lighting: pbr
  effects: [{use: depth_of_field, radius: 0.04, target: [0.5, 0.44]}]
  tonemap: pbr_neutral
scene:
  camera: {position: [0, 1.5, 5], look_at: [0, 0.52, 0], fov: 26}
  background: "#1d2333"
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.7}
  lights:
    - {name: sun, type: directional, direction: [2, -2, -1.5], intensity: 0.6, shadows: true}
  objects:
    - {name: floor, mesh: plane, scale: 3, rotation: [0, 30, 0], material: {color: 0.6, texture: {image: ../assets/checker.png, tiling: 7}}}
    - {name: near, mesh: ../assets/knot.ply, position: [-0.58, 0.46, 1.9], scale: 0.85, material: {color: "#e8402c", roughness: 0.2}}
    - {name: middle, mesh: ../assets/knot.ply, position: [0, 0.54, 0], material: {color: [1, 0.68, 0.24], metallic: 1, roughness: 0.2}}
    - {name: far, mesh: ../assets/knot.ply, position: [1.4, 0.65, -4], scale: 1.2, material: {color: "#7b5cff", roughness: 0.2}}
output: {size: [600, 450]}
