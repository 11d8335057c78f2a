# N·L knows nothing of what stands in the way. A shadow map is the scene's depth as the light sees it: a point that lies
# deeper than the map is in shadow. Every type of light can have one, and there is no bias to tune.
description: Shadows
extends: mixed_lights
pipeline:
  shadow: pcf  # averages the test over a few texels; `hard` takes one
scene:
  ambient: [0.006, 0.008, 0.016]
  lights:
    - {name: moon, type: directional, direction: [-2, -1.5, 1], color: [0.03, 0.07, 0.2], shadows: true}
    - {name: lamp, type: point, position: [0.2, 0.9, 0.1], range: 6, color: [2, 0.8, 0.2], shadows: true}
    - {name: spot, type: spot, position: [-3, 2.5, 2], look_at: [-1, 0, -0.6], color: [1.2, 4, 3], shadows: true}
