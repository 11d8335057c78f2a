# The mesh is a cube, and the shape is a function that gives the distance to its surface. Each fragment steps along its
# ray by that distance, in a loop that ends separately for each pixel. It discards a miss and writes the depth of a hit,
# so the pole, an ordinary mesh, passes through the shape, and the shadow is the shape's and not the cube's.
description: A ray-marched distance field
pipeline:
  lighting: pbr
  shadow_map: {resolution: 512}  # each of its texels marches a ray too
  tonemap: pbr_neutral
scene:
  camera: {position: [-0.8, 2.4, 3.2], look_at: [0, 0.45, 0], fov: 23}
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.75}
  lights:
    - {name: sun, type: directional, direction: [0.3, -2.6, -0.7], intensity: 0.6, shadows: true}
  objects:
    - name: field
      mesh: cube
      position: [0, 0.55, 0]
      scale: 1.7
      material: {color: "#ff6a4d", roughness: 0.12}
      pipeline: {program: raymarch, raster: {cull: front}}  # back faces remain when the camera is inside
    - {name: pole, mesh: cylinder, position: [0.2, 0.45, 0.47], scale: [0.06, 0.45, 0.06], material: {color: "#ffc233"}}
    - {name: floor, mesh: plane, scale: 2, material: {color: "#6f93b5"}, pipeline: {lighting: lambert}}
