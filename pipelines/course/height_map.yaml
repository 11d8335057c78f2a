# Seen from the side, real bricks hide the mortar behind them. Parallax mapping fakes that: it slides each pixel's UV
# along V in proportion to the height there, before any other map is read.
description: Height maps
extends: normal_map
scene:
  camera: {position: [0.55, 0.55, 1], look_at: [0, -0.04, 0], fov: 19}
  lights:
    - {name: sun, type: directional, direction: [2, -1.6, -0.6], color: [1, 0.93, 0.8], intensity: 1.7}
  objects:
    - name: paving
      mesh: plane
      material:
        texture: {image: ../assets/bricks.png, tiling: 15}
        occlusion_map: {image: ../assets/bricks_occlusion.png, tiling: 15}
        normal_map: {image: ../assets/bricks_normal.png, tiling: 15}
        height_map: {image: ../assets/bricks_height.png, tiling: 15}
        height_scale: 0.05  # from lowest to highest, as a share of one tile
output: {size: [640, 480]}
