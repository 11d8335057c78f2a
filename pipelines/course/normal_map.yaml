# A normal map stores a normal for each texel, in the surface's own axes: tangent, bitangent and N. Lit with those, a
# flat face catches the light as bumps would. Its outline stays straight.
description: Normal maps
extends: occlusion
scene:
  ambient: {intensity: 0.35}
  lights:
    - {name: sun, type: directional, direction: [-1, -2, -1.2], color: [1, 0.93, 0.8], intensity: 1.7}
  objects:
    - name: block
      mesh: cube
      rotation: [20, 32, 0]
      scale: 0.72
      material:
        roughness: 0.5
        texture: ../assets/bricks.png
        occlusion_map: ../assets/bricks_occlusion.png
        normal_map: ../assets/bricks_normal.png
