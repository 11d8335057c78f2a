# The --set values that draw a chapter with Unity shaders and give the same image. A chapter may have none.
normals:
  - pipeline.shader=pipelines/shaderlab/normals.shader
  - scene.objects.shortcut.material.properties._Shortcut=true
lambert: [pipeline.shader=pipelines/shaderlab/lambert.shader]
interpolation:
  - pipeline.shader=pipelines/shaderlab/interpolation.shader
  - scene.objects.1.material.properties._Mode=Faceted
  - scene.objects.2.material.properties._Mode=Gouraud
  - scene.objects.3.material.properties._Mode=Phong
half_lambert: [pipeline.shader=pipelines/shaderlab/half_lambert.shader]
ambient: [pipeline.shader=pipelines/shaderlab/ambient.shader]
multiple_lights: [pipeline.shader=pipelines/shaderlab/forward.shader]
point_lights: [pipeline.shader=pipelines/shaderlab/forward.shader]
spot_lights: [pipeline.shader=pipelines/shaderlab/forward.shader]
mixed_lights: [pipeline.shader=pipelines/shaderlab/forward.shader]
phong: [pipeline.shader=pipelines/shaderlab/phong.shader]
blinn_phong:
  - pipeline.shader=pipelines/shaderlab/blinn_phong.shader
  - scene.objects.floor.material.properties._Specular=0.9
fresnel: [pipeline.shader=pipelines/shaderlab/fresnel.shader]
cook_torrance: [pipeline.shader=pipelines/shaderlab/cook_torrance.shader]
metalness: [pipeline.shader=pipelines/shaderlab/metalness.shader]
environment:
  - pipeline.shader=pipelines/shaderlab/pbr.shader
  - pipeline.properties._Metallic=1
  - pipeline.properties._Roughness=0.05
occlusion:
  - pipeline.shader=pipelines/shaderlab/pbr.shader
  - pipeline.properties._Roughness=0.7
  - "pipeline.properties._OcclusionMap={image: pipelines/assets/bricks_occlusion.png, srgb: false}"
normal_map:
  - pipeline.shader=pipelines/shaderlab/pbr.shader
  - "pipeline.properties._OcclusionMap={image: pipelines/assets/bricks_occlusion.png, srgb: false}"
height_map:
  - pipeline.shader=pipelines/shaderlab/pbr.shader
  - "pipeline.properties._OcclusionMap={image: pipelines/assets/bricks_occlusion.png, srgb: false}"
  - "pipeline.properties._HeightMap={image: pipelines/assets/bricks_height.png, srgb: false}"
  - pipeline.properties._HeightScale=0.05
surface_shader: [pipeline.shader=pipelines/shaderlab/surface_shader.shader]
shadows: [pipeline.shader=pipelines/shaderlab/forward.shader]
transparency: [scene.objects.screen.material.shader=pipelines/shaderlab/cutout.shader]
fog: [pipeline.shader=pipelines/shaderlab/forward.shader]
unity_default: [pipeline.shader=pipelines/shaderlab/forward.shader]
color_spaces: [pipeline.shader=pipelines/shaderlab/forward.shader]
blend_factors:
  - pipeline.shader=pipelines/shaderlab/forward.shader
  - pipeline.properties._SrcBlend=OneMinusDstColor
urp_main_light: [pipeline.shader=pipelines/shaderlab/urp_main_light.shader]
urp_simple_lit:
  - pipeline.shader=pipelines/shaderlab/urp_simple_lit.shader
  - scene.objects.plane.material.properties._Specular=0
urp_lit:
  - pipeline.shader=pipelines/shaderlab/urp_lit.shader
  - scene.objects.plane.material.properties._Smoothness=0
light_layers:
  - pipeline.shader=pipelines/shaderlab/urp_simple_lit.shader
  - pipeline.properties._Smoothness=0.5
toon: [pipeline.shader=pipelines/shaderlab/toon.shader]
oren_nayar: [pipeline.shader=pipelines/shaderlab/oren_nayar.shader]
affine: [pipeline.shader=pipelines/shaderlab/affine.shader]
matcap:
  - pipeline.shader=pipelines/shaderlab/matcap.shader
  - pipeline.properties._Matcap=pipelines/assets/matcap_jade.png
triplanar:
  - scene.objects.3.material.shader=pipelines/shaderlab/triplanar.shader
  - scene.objects.4.material.shader=pipelines/shaderlab/triplanar.shader
dissolve: [scene.objects.knot.material.shader=pipelines/shaderlab/dissolve.shader]
hologram: [scene.objects.knot.material.shader=pipelines/shaderlab/hologram.shader]
billboard:
  - pipeline.shader=pipelines/shaderlab/billboard.shader
  - scene.objects.ground.material.shader=pipelines/shaderlab/forward.shader
portal: [scene.objects.opening.material.shader=pipelines/shaderlab/portal.shader]
raymarch: [scene.objects.field.material.shader=pipelines/shaderlab/raymarch.shader]
color_grading: ["pipeline.effects=[pipelines/shaderlab/color_grading.shader]"]
