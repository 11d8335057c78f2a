# A product shot. With neither `lights` nor `ambient`, a rig of soft boxes lights the scene and turns with the camera,
# and a camera with no `position` frames whatever is there. Extend this file and name your own objects, or pass
# `--pipeline studio` to give any model this material model.
description: A studio for any model
pipeline:
  lighting: pbr
  tonemap: pbr_neutral
scene:
  camera: {fov: 28, azimuth: 12, elevation: 8}
  background: "#eceef2"
  objects:
    - {name: model, mesh: ../assets/knot.ply, material: {color: [0.95, 0.55, 0.35], metallic: 1, roughness: 0.25}}
