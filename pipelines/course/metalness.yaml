# A metal has no diffuse light: all that it shows is reflection, tinted with its own colour. `metallic` fades from the
# one to the other. With so little around it to reflect, this gold is dark.
description: Metalness
extends: cook_torrance
pipeline:
  lighting: metalness
scene:
  objects:
    - {name: ball, mesh: sphere, material: {color: [1, 0.66, 0.22], metallic: 1, roughness: 0.2}}
