# Light reflects from both sides of a film a few hundred nanometres thick. The second ray travels 2·n·d·cos θ further,
# so each wavelength is reinforced or cancelled according to the thickness d and the angle θ inside the film. This
# replaces the Fresnel term, and colours soap, oil and tempered steel.
description: Thin-film iridescence
extends: environment
scene:
  ambient: {environment: ../assets/sunset.hdr, rotation: 130}
  objects:
    - {name: ball, mesh: sphere, material: {color: 0.45, metallic: 1, roughness: 0.25, iridescence: 1, iridescence_ior: 1.8, iridescence_thickness: 300}}
