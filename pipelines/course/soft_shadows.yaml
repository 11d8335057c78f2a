# A real light has a size, so a point can see part of it. That region is the penumbra, and its width is the distance to
# the caster times the light's angular size: a shadow is sharp at a contact and blurs away from it. A depth map holds
# one viewpoint and cannot show this, so each point casts rays over the light's disc and counts those that arrive.
description: Soft shadows
pipeline:
  lighting: lambert
  shadow: soft
scene:
  camera: {position: [0.6, 3.2, 5.2], look_at: [0.3, 0.3, 0], fov: 36}
  ambient: [0.04, 0.05, 0.08]
  lights:
    - {name: sun, direction: [1.3, -1, -0.5], color: [1.3, 1.2, 1.05], angular_size: 6, shadows: true}
  objects:
    - {mesh: plane, scale: 10}
    - {mesh: cube, position: [-1.2, 0.8, -0.3], scale: [0.35, 1.6, 0.35], material: {color: "#d9603b"}}
    - {mesh: sphere, position: [-0.4, 0.4, 1], scale: 0.8, material: {color: "#3b82d9"}}
