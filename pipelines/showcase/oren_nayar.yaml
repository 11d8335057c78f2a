# Clay, plaster and the moon are rough enough to throw light back the way it came. Lit from the front they stay bright
# to the edge and look flat, where Lambert's ball darkens.
description: Oren-Nayar's rough diffuse
extends: lambert
pipeline:
  lighting: {use: oren_nayar, sigma: 40}  # the spread of the facets' slopes, in degrees
scene:
  lights:
    - {name: sun, type: directional, direction: [0.2, -0.15, -1]}
  objects:
    - {name: ball, mesh: sphere, material: {color: "#e0a070"}}
