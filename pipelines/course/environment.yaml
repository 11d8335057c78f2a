# A panorama of real brightnesses lights the scene with no lamp at all. Matte surfaces read its average around N, and
# shiny ones read the picture along R, blurred more as they get rougher. `pbr`, glTF's material, does both.
description: Environment light
extends: metalness
pipeline:
  lighting: pbr
  tonemap: pbr_neutral  # the sun is far brighter than white
scene:
  lights: []
  ambient: {environment: ../assets/sunset.hdr}
  objects:
    - {name: ball, mesh: sphere, material: {color: 0.9, metallic: 1, roughness: 0.05}}
