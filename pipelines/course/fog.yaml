# Fog fades each pixel towards one colour by its depth z: evenly between two depths, by exp(−density · z) as real haze
# does, or by exp(−(density · z)²), which keeps the foreground clear. Give the background the same colour.
# Depth is in the scene's units, so a model in millimetres is lost in it: add `--set scene.objects.0.fit=5`.
description: Fog
extends: ambient
pipeline:
  fog: {use: exp2, density: 0.09, color: "#b9c6d6"}  # for each unit of the scene
scene:
  camera: {position: [1.6, 1.3, 4.5], look_at: [0, 0.9, -3], fov: 36}
  background: "#b9c6d6"
  objects:
    - {name: floor, mesh: plane, scale: 40, material: {color: [0.2, 0.25, 0.15]}}
    - &post {mesh: capsule, position: [-0.6, 1, -1], material: {color: [0.8, 0.1, 0.04]}}
    - {<<: *post, position: [0.2, 1, -4]}
    - {<<: *post, position: [0.8, 1, -8]}
    - {<<: *post, position: [1.3, 1, -13]}
    - {<<: *post, position: [1.8, 1, -19]}
output: {size: [640, 480]}
