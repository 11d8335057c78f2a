# Ambient light knows only N, so objects float. With `shadows`, each pixel casts rays, most of them at the brightest
# parts of the sky, and keeps the share of the light that gets through: the sun casts a shadow, and so does the rest of
# the sky. Ambient occlusion counts only the blockers within a distance, whatever the light, and so darkens creases.
description: Ambient shadows and ambient occlusion
extends: environment
pipeline:
  lighting: lambert
scene:
  camera: {position: [0, 1.5, 3], look_at: [0, 0.3, 0], fov: 30}
  ambient: {shadows: true}
  objects:
    - {name: floor, mesh: plane, scale: 20, material: {color: 0.8}}
    - {name: ball, mesh: sphere, position: [-0.35, 0.3, 0.25], scale: 0.6, material: {color: 0.8}}
    - name: block
      mesh: cube
      position: [0.25, 0.3, -0.15]
      rotation: [0, 30, 0]
      scale: 0.6
      material: {color: [0.8, 0.35, 0.15]}
