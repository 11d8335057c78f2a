# Ambient light reaches a crevice as easily as a peak, because it knows only N. An occlusion map says how much of the
# sky each point really sees. It scales ambient light, and leaves lamps alone.
description: Occlusion maps
extends: environment
scene:
  objects:
    - name: block
      mesh: cube
      rotation: [20, 32, 0]
      scale: 0.72
      material:
        roughness: 0.7
        texture: ../assets/bricks.png
        occlusion_map: ../assets/bricks_occlusion.png
