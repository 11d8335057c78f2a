# A fragment program compares a noise field with a threshold and discards what lies below it. What is about to go emits
# light, which bloom spreads. Discard also applies to shadow maps. To animate it, add
# `--sweep pipeline.program.amount=0..1` and write a GIF.
description: Dissolve
pipeline:
  program: {use: dissolve, amount: 0.45}
  raster: {cull: none}  # the holes expose back faces
  lighting: pbr
  shadow_map: {resolution: 768}  # each of its texels evaluates the noise too
  effects: [{use: bloom, intensity: 1.5}]
scene:
  camera: {position: [0.3, 1.9, 2.9], look_at: [0, 0.5, 0], fov: 24}
  background: "#161920"
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.35}
  lights:
    - {name: sun, type: directional, direction: [0.6, -3, -1.2], intensity: 0.8, shadows: true}
  objects:
    - {name: floor, mesh: plane, scale: 3, material: {color: [0.015, 0.02, 0.035]}, pipeline: {program: forward, lighting: lambert}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.6, 0], material: {color: "#41598a", roughness: 0.3}}
