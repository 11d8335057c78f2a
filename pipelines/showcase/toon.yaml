# Cel shading rounds N·L to a few flat tones and adds a rim of light. The outline is an inverted hull: a second pass
# swells the mesh along its normals and draws only the back faces, which show just past the edges of the first.
# As in any engine, the hull parts at hard edges, where corners do not share a normal.
description: Toon shading with an outline
pipeline:
  lighting: {use: toon, bands: 3, rim: 0.42, rim_color: [0.35, 0.25, 0.1]}
  passes:
    - name: body
    - name: outline
      vertex: {use: displace, amount: 0, relative: 0.007}  # a share of the object's size, so it suits any model
      raster: {use: triangles, cull: front}
      lighting: {use: solid, color: "#1b1424"}
      blend: replace
scene:
  camera: {position: [0.5, 0.3, 3], look_at: [0, -0.06, 0], fov: 24}
  background: "#f6e7c8"
  ambient: [0.2, 0.14, 0.3]
  lights:
    - {name: sun, type: directional, direction: [2, -2, -1.5], intensity: 0.85}
  objects:
    - {name: knot, mesh: ../assets/knot.ply, material: {color: "#ff6a4d", specular: 0.6, shininess: 60}}
