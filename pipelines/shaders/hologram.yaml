# The vertex program passes each vertex's height to the fragment program, which draws scan lines that rise with
# `scene.time`, and a Fresnel rim. A translucent mesh shows its own hidden parts, so a first pass writes only depth.
description: Hologram
pipeline:
  passes:
    - {name: depth, color_mask: none, queue: transparent, depth_write: true}
    - {name: glow, program: hologram, blend: alpha}
  effects: [{use: bloom, intensity: 1.5, threshold: 0.5}]
scene:
  camera: {position: [0.5, 1.2, 3.4], look_at: [0, 0.62, 0], fov: 25}
  background: "#060910"
  lights:
    - {type: point, position: [0, 0.6, 0], range: 4, color: [0.05, 0.5, 1], intensity: 2}
  objects:
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.8, 0]}
    - &solid
      mesh: plane
      material: {color: 0.08, texture: {image: ../assets/checker.png, tiling: 4}}
      pipeline: {passes: [{lighting: lambert}]}
    - {<<: *solid, mesh: cylinder, position: [0, 0.04, 0], scale: [0.9, 0.04, 0.9], material: {color: 0.04}}
    - {<<: *solid, mesh: cylinder, position: [0, 0.05, 0], scale: [0.5, 0.04, 0.5], material: {color: 0, emission: [0.03, 0.36, 0.7]}}
output: {size: [600, 500]}
