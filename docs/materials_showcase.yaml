# The README's image: `ndotl render docs/materials_showcase.yaml -o docs/images/materials_showcase.png`.
description: Velvet, car paint, glass, gold and a thin film on a shadow catcher
pipeline:
  lighting: pbr
  tonemap: {use: pbr_neutral, exposure: 0.3}
scene:
  camera: {position: [0, 2.1, 8], look_at: [0, 0.55, 0], fov: 16}
  background: "#cfd5de"
  ground: {height: 0}
  ambient: {environment: ../pipelines/assets/sunset.hdr, rotation: 130, shadows: true, quality: 2}
  lights:
    - {direction: [1, -2.2, -0.9], intensity: 0.7, shadows: true, angular_size: 18}
  objects:
    - name: velvet
      mesh: ../pipelines/assets/knot.ply
      fit: 1.05
      position: [-2.1, 0.5, -0.3]
      rotation: [0, 15, 180]
      material: {color: [0.01, 0.02, 0.14], roughness: 1, sheen_color: [0.3, 0.5, 1], sheen_roughness: 0.4}
    - name: car paint
      mesh: sphere
      position: [-1.08, 0.42, 0.5]
      scale: 0.84
      material: {color: [0.6, 0.02, 0.02], metallic: 0.7, roughness: 0.45, clearcoat: 1, clearcoat_roughness: 0.03}
    - name: gold
      mesh: ../pipelines/assets/knot.ply
      fit: 1.55
      position: [-0.1, 0.74, -0.7]
      rotation: [0, 0, 180]
      material: {color: [1, 0.72, 0.3], metallic: 1, roughness: 0.2}
    - name: glass
      mesh: sphere
      position: [0.52, 0.45, 1]
      scale: 0.9
      material: {roughness: 0, transmission: 1, thickness: 1, ior: 1.5, attenuation_color: [0.5, 0.8, 0.85], attenuation_distance: 1}
    - name: porcelain
      mesh: ../pipelines/assets/knot.ply
      fit: 1.05
      position: [1.35, 0.5, -0.6]
      rotation: [0, -10, 180]
      material: {color: [0.85, 0.82, 0.78], roughness: 0.3}
    - name: thin film
      mesh: sphere
      position: [2.1, 0.36, 0.5]
      scale: 0.72
      material: {color: 0.45, metallic: 1, roughness: 0.2, iridescence: 1, iridescence_ior: 1.8, iridescence_thickness: 300}
output: {size: [1200, 480]}
