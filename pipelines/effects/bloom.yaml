# A display cannot show a colour above 1, but a lens or an eye scatters some of that light, and the glow conveys
# brightness. Bloom takes what exceeds a threshold, blurs it at five widths and adds it back before tone mapping.
description: Bloom
pipeline:
  lighting: pbr
  effects: [{use: bloom, intensity: 3, threshold: 0.8, radius: 0.15, limit: 3}]
  tonemap: aces
scene:
  camera: {position: [0, 0.9, 4], look_at: [0, 0.55, 0], fov: 24}
  ambient: {environment: ../assets/sunset.hdr, intensity: 0.12}
  lights:
    - {type: point, position: [-0.6, 0.7, 0.45], range: 3, color: [1, 0.1, 0.3], intensity: 2.5}
    - {type: point, position: [0.6, 0.7, 0.45], range: 3, color: [0.05, 0.4, 1], intensity: 3}
  objects:
    - {name: floor, mesh: plane, material: {color: 0.1, roughness: 0.4}, pipeline: {ambient: none}}
    - {name: knot, mesh: ../assets/knot.ply, position: [0, 0.56, 0], material: {color: 0.9, metallic: 1, roughness: 0.25}}
    - {name: red, mesh: cylinder, position: [-0.78, 0.55, 0], scale: [0.045, 0.55, 0.045], material: {emission: [3.5, 0.25, 0.5]}}
    - {name: blue, mesh: cylinder, position: [0.78, 0.55, 0], scale: [0.045, 0.55, 0.045], material: {emission: [0.25, 1, 3.5]}}
output: {size: [600, 450]}
