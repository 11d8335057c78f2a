# This finds edges in the `depth` and `normal` channels, then draws a line of constant width along them. Unlike the
# inverted hull of `toon`, it stays closed at hard edges and also shows creases and intersections.
description: Outlines from depth and normals
pipeline:
  lighting: {use: toon, bands: 2, rim: 0}
  effects: [{use: outline, width: 0.007, color: "#1b1424"}]
scene:
  camera: {position: [1.6, 1.9, 4.2], look_at: [0, 0.45, 0], fov: 26}
  background: "#f6e7c8"
  ambient: [0.34, 0.28, 0.44]
  lights:
    - {name: sun, type: directional, direction: [2, -2.5, -1.5], intensity: 0.7}
  objects:
    - {name: base, mesh: cylinder, position: [0, -0.05, 0], scale: [2.2, 0.05, 2.2], material: {color: "#fff8ec", specular: 0}}
    - {name: block, mesh: cube, position: [0, 0.15, -0.1], scale: [0.9, 0.3, 0.7], material: {color: "#4fb8b0", specular: 0}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.82, -0.1], material: {color: "#ff6a4d", specular: 0.5, shininess: 60}}
    - {name: cube, mesh: cube, position: [-0.55, 0.15, 0.6], rotation: [0, -20, 0], scale: 0.3, material: {color: "#8f7bff", specular: 0}}
    - {name: ball, mesh: sphere, position: [0.72, 0.18, 0.35], scale: 0.36, material: {color: "#ffc94d", specular: 0.5}}
output: {size: [600, 500]}
