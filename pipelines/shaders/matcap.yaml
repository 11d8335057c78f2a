# A sphere shows every normal that can face the camera, so one image of a lit sphere captures a whole material.
# Shading is a single look-up by the view-space normal. The light is part of the image, and turns with the camera.
description: Matcap
pipeline:
  lighting: {use: matcap, texture: ../assets/matcap_jade.png}
scene:
  camera: {position: [0.4, 0.2, 3], look_at: [0, -0.06, 0], fov: 24}
  background: "#161920"
  objects:
    - {name: knot, mesh: ../assets/knot.ply, material: {color: white}}
    - {name: sphere, mesh: sphere, position: [0.46, -0.52, 0], scale: 0.24}
