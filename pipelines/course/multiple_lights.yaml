# Light adds up, so a forward renderer draws the object once for each light and adds the pictures. Unity's ForwardBase
# pass draws the main light and the ambient light, and ForwardAdd draws each of the others. Ambient light belongs to the
# first pass alone: add it again and the shadows wash out.
description: Several lights, as ForwardBase and ForwardAdd
extends: ambient
pipeline:
  passes:
    - {name: base, lights: main}  # the brightest directional light
    - {name: add, lights: additional, blend: add}
scene:
  lights:
    - {name: sun, type: directional, direction: [2, -3, -1], color: [0.4, 0.33, 0.2]}
    - {name: rose, type: directional, direction: [-3, 0.5, 0.5], color: [0.7, 0.01, 0.05]}
    - {name: teal, type: directional, direction: [1.5, 3, 0.7], color: [0, 0.3, 0.22]}
