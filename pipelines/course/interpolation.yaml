# A mesh has normals only at its vertices. `flat` gives a triangle its first vertex's normal, as `nointerpolation` does,
# and `faceted` gives it its own. `gouraud` lights the vertices and blends their colours, which smears the highlight.
# `phong` blends the normals and lights every pixel. Only the outline still shows that all four are the same mesh.
description: Flat, faceted, Gouraud and Phong shading
extends: lambert
pipeline:
  interpolation: flat
  lighting: blinn_phong  # a highlight shows the difference best
scene:
  camera: {position: [0, 1, 4], orthographic: 1.25}
  lights:
    - {name: sun, type: directional, direction: [2, -2, -3]}
  ambient: 0.04
  objects:
    - &ball {mesh: ../assets/coarse_ball.ply, position: [-1.8, 0, 0], material: {color: "#3b8ed0", specular: 0.6}}
    - {<<: *ball, position: [-0.6, 0, 0], pipeline: {interpolation: faceted}}
    - {<<: *ball, position: [0.6, 0, 0], pipeline: {interpolation: gouraud}}
    - {<<: *ball, position: [1.8, 0, 0], pipeline: {interpolation: phong}}
output: {size: [960, 250]}
