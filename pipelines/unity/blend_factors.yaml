# ShaderLab's `Blend` and `BlendOp` are one stage: op(source × its factor, destination × its factor), with Unity's names
# in lower case. Soft additive, `Blend OneMinusDstColor One`, adds less where the picture is already bright.
description: Blend factors
extends: multiple_lights
pipeline:
  passes:
    - {name: base, lights: main}
    - {name: add, lights: additional, blend: {use: factors, source: one_minus_dst_color, destination: one, op: add}}
scene:
  lights:
    - {name: sun, type: directional, direction: [2, -2, -2], color: [0.9, 0.8, 0.6]}
    - {name: rose, type: directional, direction: [-1.5, -1, -2], color: [1, 0.25, 0.5]}
