# Blinn compares N with H, the direction halfway between L and V. It takes about four times the exponent to match
# Phong's highlight head on. At a graze it draws out into a streak, as the sun does on a wet road, where Phong's stays
# round.
description: Blinn-Phong's highlight
extends: phong
pipeline:
  lighting: blinn_phong
scene:
  camera: {position: [0, 1, 5], look_at: [0, 0.1, 0], fov: 30}
  lights:
    - {name: sun, type: directional, direction: [-0.06, -0.24, 1], color: [1, 0.75, 0.45]}
    - {name: fill, type: directional, direction: [2, -2, -2], intensity: 0.7}
  objects:
    - {name: floor, mesh: plane, scale: 8, material: {color: [0.02, 0.035, 0.06], specular: 0.9, shininess: 240}}
    - {name: ball, mesh: sphere, position: [-0.95, 0.5, 0], material: {color: [0.6, 0.04, 0.03], shininess: 240}}
output: {size: [640, 480]}
