# A raster stage may make its own primitives. This one finds the edges that a technical drawing shows: creases, open
# boundaries and silhouettes. Pass `--pipeline edges` to draw them on any model.
description: Feature edges for CAD parts
pipeline:
  passes:
    - {name: body}
    - {name: edges, raster: edges, lighting: {use: solid, color: "#14171c"}, blend: replace}
scene:
  camera: {fov: 24, azimuth: 32, elevation: 26}
  background: "#eceef2"
  objects:
    - {name: plate, mesh: cube, scale: [2.4, 0.2, 1.4], material: {color: "#b4c4d8"}}
    - {name: boss, mesh: cylinder, position: [-0.55, 0.4, 0], scale: [0.8, 0.3, 0.8], material: {color: "#b4c4d8"}}
    - {name: ring, mesh: torus, position: [0.6, 0.6, 0], rotation: [90, 0, 0], material: {color: "#e8b060"}}
output: {size: [600, 440]}
