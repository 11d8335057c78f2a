# The water is one flat plane, drawn after the opaque scene, whose colour and depth it reads. The difference in depth is
# the length of the path through the water: red is absorbed first, and foam forms where the path is short. Sine waves
# tilt the normal, which displaces the refraction. To animate it, add `--sweep scene.time=0..2` and write a GIF.
description: Water
pipeline:
  lighting: pbr
  tonemap: pbr_neutral
scene:
  camera: {position: [0.8, 2.3, 5.6], look_at: [0, 0.12, 0.3], fov: 26}
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.5, rotation: 200}
  lights:
    - {name: sun, type: directional, direction: [2.4, -2, 0.2], color: "#fff0d8", intensity: 1, shadows: true}
  objects:
    - {name: island, mesh: ../assets/island.ply, material: {color: "#ecd3a0", roughness: 1}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.72, 0], rotation: [0, 10, 0], material: {color: "#e8402c", roughness: 0.25}}
    - {name: cube, mesh: cube, position: [-1.5, -0.2, 1.2], rotation: [20, 35, 15], scale: 0.55, material: {texture: ../assets/checker.png}}
    - {name: ring, mesh: torus, position: [1.5, -0.1, 1], rotation: [65, -20, 0], scale: 0.8, material: {color: "#ffc233", roughness: 0.3}}
    - {name: water, mesh: plane, scale: 3, cast_shadows: false, pipeline: {program: {use: water, clarity: 0.8, steepness: 0.06}}}
output: {size: [960, 480]}
