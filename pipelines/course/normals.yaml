# Lighting starts from the normal N, the way that a surface faces. Here it is painted as ½N + ½: red for +X, green for
# +Y and blue for +Z. A squashed ball faces mostly up, so it should be mostly green. That takes the inverse transpose of
# the model matrix. The shortcut, M·n, squashes the normals too, and is right only under a uniform scale.
description: Normals as colour
pipeline:
  lighting: normals
scene:
  camera: {position: [0, 3, 6], orthographic: 1.3}
  background: "#161920"
  objects:
    - {name: exact, mesh: sphere, position: [-0.9, 0, 0], scale: [1.5, 0.5, 1.5]}
    - name: shortcut
      mesh: sphere
      position: [0.9, 0, 0]
      scale: [1.5, 0.5, 1.5]
      pipeline: {vertex: uniform_scale}  # an object may have stages of its own
output: {size: [900, 325], color_space: gamma}  # no sRGB curve: the pixels are the numbers
