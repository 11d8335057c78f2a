# A raster stage decides what is filled. This one keeps only the pixels near a triangle's edges. Drawn over a solid
# pass, the wires at the back stay hidden.
description: Wireframe
pipeline:
  passes:
    - {name: body}
    - {name: wires, raster: {use: wireframe, width: 1.2}, lighting: {use: solid, color: "#7fe3ff"}, blend: replace}
scene:
  camera: {position: [0.5, 0.3, 3], look_at: [0, -0.06, 0], fov: 24}
  background: "#161920"
  objects:
    - {name: knot, mesh: ../assets/coarse_knot.ply, material: {color: "#27476b"}}
