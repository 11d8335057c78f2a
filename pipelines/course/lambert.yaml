# A matte surface is as bright as the light that falls on each patch of it, and a patch that is tilted away catches
# less: albedo × sat(N·L), where L points at the light and sat clamps to [0, 1]. The far side is black because nothing
# else lights it yet.
description: Lambert's cosine law
pipeline:
  lighting: {use: lambert, reflectance: 1}  # the share of the light that comes back
scene:
  camera: {position: [0, 0, 3], fov: 24}
  background: "#161920"
  lights:
    - {name: sun, type: directional, direction: [3, -2, -2]}  # the way that the light travels: −L
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.8, 0.8, 0.8]}}
