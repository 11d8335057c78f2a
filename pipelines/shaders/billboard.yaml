# Every tree is one quad. A vertex stage replaces the object's rotation with the camera's axes, so the quad never shows
# its edge. With `upright`, it turns only about Y and stays rooted when it is seen from above.
description: Billboards
pipeline:
  vertex: {use: billboard, upright: true}
  lighting: unlit
scene:
  camera: {position: [6.2, 2.2, 2.6], look_at: [0, 0.55, 0], fov: 25}
  background: "#f3dcc0"
  lights:
    - {name: sun, type: directional, direction: [-2, -2.2, -2.2], intensity: 0.9, shadows: true}
  ambient: [0.3, 0.35, 0.5]
  objects:
    - &tree
      mesh: quad
      position: [0, 0.85, 0]
      scale: [1.1, 1.7, 1]
      material: {texture: {image: ../assets/tree.png, wrap: clamp}, alpha: mask}
    - {<<: *tree, position: [0.2, 0.6, 1.05], scale: [0.8, 1.2, 1]}
    - {<<: *tree, position: [1.2, 0.4, -0.1], scale: [0.6, 0.8, 1]}
    - {<<: *tree, position: [0.3, 0.55, -1.1], scale: [0.75, 1.1, 1]}
    - {<<: *tree, position: [-1.2, 0.7, 0.3], scale: [0.9, 1.4, 1]}
    - {<<: *tree, position: [-0.8, 0.7, -1.1], scale: [0.9, 1.4, 1]}
    - {name: ground, mesh: cylinder, position: [0, -0.06, 0], scale: [3.6, 0.06, 3.6], material: {color: "#a9bd6a"}, pipeline: {vertex: standard, lighting: lambert}}
output: {size: [600, 450]}
