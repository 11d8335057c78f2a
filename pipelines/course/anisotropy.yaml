# Brushing leaves parallel grooves, whose walls tilt across the grooves but not along them. GGX then has two
# roughnesses, αₜ = lerp(α, 1, anisotropy²) along the tangent and α along the bitangent, and the highlight stretches
# along the rougher one. The tangent is the direction in which the mesh's u grows.
description: Anisotropy
extends: environment
scene:
  ambient: {environment: ../assets/sunset.hdr, rotation: 130}
  objects:
    - {name: ball, mesh: sphere, material: {color: 0.7, metallic: 1, roughness: 0.2, anisotropy: 0.6}}
