# `alpha: mask` cuts a surface away where its alpha is below a half, and casts the shadow of what is left.
# `alpha: blend` lays it over what is behind. Blended surfaces are sorted at each sample, so these two panes can pass
# through each other. A pane lets 1 − alpha of a light through.
description: Cut-outs and transparency
extends: ambient
scene:
  camera: {position: [0.7, 1.7, 4], look_at: [0, 0.42, 0], fov: 24}
  lights:
    - {name: sun, type: directional, direction: [1, -2, -2], intensity: 0.9, shadows: true}
  objects:
    - {name: floor, mesh: plane, scale: 3, material: {color: [0.75, 0.62, 0.42]}}
    - {name: screen, mesh: quad, position: [-0.7, 0.5, 0], material: {color: teal, texture: ../assets/lattice.png, alpha: mask}}
    - {name: red, mesh: quad, position: [0.7, 0.5, 0], rotation: [0, 45, 0], material: {color: "#ff302099", alpha: blend}}
    - {name: blue, mesh: quad, position: [0.7, 0.5, 0], rotation: [0, -30, 0], material: {color: "#1080ff99", alpha: blend}}
output: {size: [800, 450]}
