# A raster stage may also replace the triangles. This one draws a square at each vertex, shaded as that vertex would be.
description: Points
extends: wireframe
pipeline:
  passes: null
  raster: {use: points, size: 2}  # in pixels
  lighting: normals
scene:
  objects:
    - {name: knot, mesh: ../assets/knot.ply}
