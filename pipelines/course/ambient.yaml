# Ambient light stands for everything that arrives from the surroundings. One colour lifts the dark side but leaves it
# flat, and so does the sky's colour alone. Nine spherical harmonics let it vary with N: sky above, earth below.
description: Ambient light
extends: lambert
pipeline:
  ambient: sh9
scene:
  lights:
    - {name: sun, type: directional, direction: [3, -2, -1], color: [1, 0.9, 0.75], intensity: 0.8}
  ambient: {sky: [0.12, 0.24, 0.5], equator: [0.07, 0.08, 0.11], ground: [0.14, 0.06, 0.02]}
