# Five pipelines in one frame. Each object names its own stages, and all of them share the lights and the shadows.
description: One knot, five ways
pipeline:
  lighting: pbr
  tonemap: pbr_neutral
scene:
  camera: {position: [0, 1.7, 8], look_at: [0, 0.6, 0], fov: 16}
  ambient: {environment: ../assets/sunset.hdr, rotation: 10}
  lights:
    - {type: spot, position: [-1.5, 7, 3], look_at: [0, 0, 0], angle: 54, inner_angle: 0, range: 99, intensity: 2, shadows: true}
    - {type: point, position: [-2.1, 0.9, -1.7], range: 7, color: [0.02, 0.3, 1], intensity: 9}
    - {type: point, position: [0, 0.9, -1.7], range: 7, color: [0.4, 0.03, 1], intensity: 5}
    - {type: point, position: [2.1, 0.9, -1.7], range: 7, color: [1, 0.04, 0.16], intensity: 7}
  objects:
    - name: floor
      mesh: plane
      material: {color: 0.035}
      pipeline: &matte {lighting: lambert, ambient: none}
    - {name: wall, mesh: quad, position: [0, 2, -2.8], scale: [10, 4, 1], material: {color: 0.1}, pipeline: *matte}
    - name: wires
      mesh: ../assets/coarse_knot.ply
      position: [-2.25, 0.58, -0.6]
      rotation: [-8, 15, 0]
      material: {color: "#0b1730"}
      pipeline:
        passes: [{lighting: lambert}, {raster: wireframe, lighting: {use: solid, color: "#9fecff"}, blend: replace}]
    - name: normals
      mesh: ../assets/knot.ply
      position: [-1.24, 0.6, 0.1]
      rotation: [-8, 8, 0]
      pipeline: {lighting: normals}
    - name: gold
      mesh: ../assets/knot.ply
      position: [0, 0.8, 0.8]
      rotation: [-8, 0, 0]
      scale: 1.35
      material: {color: [1, 0.68, 0.24], metallic: 1, roughness: 0.14}
    - name: toon
      mesh: ../assets/knot.ply
      position: [1.24, 0.6, 0.1]
      rotation: [-8, -8, 0]
      material: {color: "#e8402c", specular: 0.5, shininess: 60}
      pipeline:
        ambient: sky
        passes:
          - lighting: {use: toon, bands: 2, rim: 0}
          - vertex: {use: displace, amount: 0.012}
            raster: {cull: front}
            lighting: {use: solid, color: white}
            blend: replace
    - name: facets
      mesh: ../assets/coarse_knot.ply
      position: [2.25, 0.58, -0.6]
      rotation: [-8, -15, 0]
      material: {color: "#12a585", roughness: 0.3}
      pipeline: {interpolation: faceted}
output: {size: [1200, 500]}
