# Car paint is two surfaces: rough metallic flakes under a smooth varnish. The varnish reflects F of the light as a
# second, untinted highlight with its own roughness, and passes 1 − F to the paint. F is 4% head-on and nears 100% at
# the silhouette, so the coat shows most there.
description: Clear coat
extends: environment
scene:
  ambient: {environment: ../assets/sunset.hdr, rotation: 130}
  objects:
    - {name: ball, mesh: sphere, material: {color: [0.6, 0.02, 0.02], metallic: 1, roughness: 0.5, clearcoat: 1, clearcoat_roughness: 0.03}}
