# Glass shows what lies behind it, so a fragment needs rays. At each surface Snell's law bends the ray, and Fresnel's
# equations split off a reflection, which is total beyond the critical angle. Inside, the glass absorbs by the
# Beer–Lambert law, so thick parts are darker. With `thickness: 0` the mesh is a thin wall, which bends nothing.
description: Glass
extends: environment
pipeline:
  refraction: traced
scene:
  ambient: {environment: ../assets/sunset.hdr, rotation: 130}
  camera: {position: [0, 0.6, 3], look_at: [0, 0, 0], fov: 28}
  objects:
    - {name: ball, mesh: sphere, material: {color: 1, metallic: 0, roughness: 0, transmission: 1, thickness: 1, ior: 1.5}}
    - {name: wall, mesh: quad, position: [0, -0.3, -1.2], scale: 3, material: {texture: ../assets/checker.png, roughness: 1}}
