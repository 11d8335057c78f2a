# Effects run in the order of their list. Grading steepens the contrast about middle grey, then tints shadows and
# highlights in opposite hues. The vignette is a lens's own fall-off: cos⁴ of the angle from its axis.
description: Colour grading and a vignette
pipeline:
  lighting: pbr
  effects:
    - {use: color_grading, contrast: 1.3, saturation: 0.9, shadows: [0.45, 1, 1.35], highlights: [1.3, 0.95, 0.65]}
    - {use: vignette, strength: 1.1}
  tonemap: pbr_neutral
scene:
  camera: {position: [0, 1, 3.4], look_at: [0, 0.52, 0], fov: 28}
  ambient: 0.2
  lights:
    - {name: sun, type: directional, direction: [2, -2, -1.5], intensity: 0.9, shadows: true}
  objects:
    - {name: floor, mesh: plane, material: {color: 0.4, roughness: 1}}
    - {name: wall, mesh: quad, position: [0, 1.5, -0.8], scale: 3, material: {color: 0.6, roughness: 1, texture: &bricks {image: ../assets/bricks.png, tiling: 4}, normal_map: {<<: *bricks, image: ../assets/bricks_normal.png}}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.54, 0], material: {color: 0.7, roughness: 0.3}}
