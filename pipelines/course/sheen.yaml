# Velvet's fibres stand on the cloth, so their normals lie along the surface: D grows with sin θ of the half vector,
# where a highlight's grows with cos θ. The light comes back at grazing angles, and the cloth below receives what the
# fibres do not reflect.
description: Sheen
extends: environment
scene:
  ambient: {environment: ../assets/sunset.hdr, rotation: 130}
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.01, 0.02, 0.12], roughness: 1, sheen_color: [0.3, 0.5, 1], sheen_roughness: 0.4}}
