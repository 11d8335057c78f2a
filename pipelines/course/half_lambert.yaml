# A light's colour multiplies the albedo, channel by channel. Half-Lambert, (½N·L + ½)², stretches the cosine all the
# way round, so that the far side keeps its shape. N·L must keep its sign: clamp it first and that side goes flat.
description: Coloured light and Half-Lambert
extends: lambert
pipeline:
  lighting: half_lambert
scene:
  lights:
    - {name: sun, type: directional, direction: [3, -2, -0.5], color: "#ffb070"}
