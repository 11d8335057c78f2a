# This needs no plugin, only pass state. The opening writes 1 to the stencil buffer and no colour. The other world
# draws only where the stencil is 1: first its sky, which ignores the depth test and so erases this world's depth there,
# then its objects. Light layers give each world its own sun.
description: A stencil portal
pipeline:
  lighting: pbr
  tonemap: pbr_neutral
scene:
  camera: {position: [-0.4, 1.3, 4.4], look_at: [0, 0.75, 0], fov: 30}
  background: "#161920"
  ambient: [0.1, 0.12, 0.18]
  lights:
    - {name: glow, type: point, position: [0, 0.7, 0.6], range: 6, color: "#ffe0b0", intensity: 1.3, layers: 0}
    - {name: sun, type: directional, direction: [-2, -2, -1.5], intensity: 1.1, shadows: true, layers: 1}
  objects:
    - {name: floor, mesh: plane, scale: 3, cast_shadows: false, material: {color: 0.25, texture: {image: ../assets/checker.png, tiling: 6}}}
    - &post {mesh: cube, position: [-0.66, 0.8, 0], scale: [0.12, 1.6, 0.16], cast_shadows: false, material: {color: "#8a93a8"}}
    - {<<: *post, position: [0.66, 0.8, 0]}
    - {<<: *post, position: [0, 1.66, 0], scale: [1.6, 0.12, 0.2]}
    - name: opening
      mesh: quad
      position: [0, 0.8, 0]
      scale: [1.2, 1.6, 1]
      cast_shadows: false
      pipeline: {passes: [{color_mask: none, depth_write: false, stencil: {reference: 1, on_pass: replace}}]}
    - name: sky
      mesh: sphere
      scale: 30
      cast_shadows: false
      material: {color: "#8fd0ff"}
      pipeline:
        passes: [{lighting: unlit, raster: {cull: front}, depth_test: always, stencil: &inside {reference: 1, compare: equal}}]
    - {name: sand, mesh: plane, scale: 3, layers: 1, material: {color: "#f0c078", roughness: 1}, pipeline: &other {passes: [{stencil: *inside}]}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.62, -0.9], scale: 1.15, layers: 1, material: {color: "#e8402c", roughness: 0.25}, pipeline: *other}
output: {size: [600, 500]}
