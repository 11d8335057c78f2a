# Equal steps across the screen are not equal steps across a surface that recedes. Interpolating as if they were bends
# the texture along each triangle's diagonal, as the first PlayStation did.
description: Affine texture warping
pipeline:
  interpolation: affine
scene:
  camera: {position: [0, 0.55, 1], look_at: [0, -0.04, 0.1], fov: 50}
  background: "#161920"
  ambient: 1
  objects:
    - {name: floor, mesh: quad, rotation: [-90, 0, 0], material: {texture: ../assets/checker.png}}
output: {size: [640, 400]}
