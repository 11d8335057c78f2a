# The course's pages and images. A chapter's text is its pipeline's description and opening comment.
# `panels` are variants of a pipeline, by label, as --set values. `labels` name the columns of its own image.
light:
  title: Light on a surface
  chapters:
    normals: {labels: [inverse transpose, uniform-scale shortcut]}
    lambert:
      panels:
        reflectance 1: []
        reflectance 0.5: [pipeline.lighting.reflectance=0.5]
        reflectance 0.2: [pipeline.lighting.reflectance=0.2]
    interpolation: {labels: [flat, faceted, gouraud, phong]}
    half_lambert:
      panels:
        lambert, white light: [pipeline.lighting=lambert, scene.lights.sun.color=white]
        lambert, coloured light: [pipeline.lighting=lambert]
        half_lambert: []
    ambient:
      panels:
        none: [pipeline.ambient=none]
        one colour: [scene.ambient=0.1]
        sky colour: [pipeline.ambient=sky]
        gradient through sh9: []
    multiple_lights:
      panels:
        base pass: ["pipeline.passes=[{lights: main}]"]
        add pass: ["pipeline.passes=[{lights: additional, base: false, blend: add}]", scene.background=black]
        both: []
        "wrong: ambient twice": [pipeline.passes.add.base=true]
    point_lights:
      columns: 4
      panels:
        none: [pipeline.attenuation=none]
        linear: [pipeline.attenuation=linear]
        quadratic: [pipeline.attenuation=quadratic]
        soft_inverse_square: [pipeline.attenuation=soft_inverse_square]
        inverse_square: [pipeline.attenuation=inverse_square]
        urp: [pipeline.attenuation=urp]
        unity: []
        unity, twice the range: [scene.lights.lamp.range=5]
    spot_lights:
      panels:
        hard: [pipeline.cone=hard]
        linear: [pipeline.cone=linear]
        smooth: []
    mixed_lights:
      panels:
        directional: [scene.lights.lamp.intensity=0, scene.lights.spot.intensity=0]
        point: [scene.lights.moon.intensity=0, scene.lights.spot.intensity=0]
        spot: [scene.lights.moon.intensity=0, scene.lights.lamp.intensity=0]
        all three: []
materials:
  title: Highlights and materials
  chapters:
    phong:
      panels:
        lambert: [pipeline.lighting=lambert]
        shininess 6: [scene.objects.ball.material.shininess=6]
        shininess 32: []
        shininess 200: [scene.objects.ball.material.shininess=200]
    blinn_phong:
      panels:
        phong, shininess 60:
          [pipeline.lighting=phong, scene.objects.floor.material.shininess=60, scene.objects.ball.material.shininess=60]
        blinn_phong, shininess 240: []
    fresnel:
      panels:
        no Fresnel term: [pipeline.lighting=blinn_phong]
        Schlick's: []
        exp(-6 N.V): [pipeline.lighting.curve=exponential]
    cook_torrance:
      panels:
        roughness 0.08: [scene.objects.ball.material.roughness=0.08]
        roughness 0.2: []
        roughness 0.4: [scene.objects.ball.material.roughness=0.4]
        roughness 0.2, GGX: [pipeline.lighting.distribution=ggx]
    metalness:
      panels:
        metallic 0: [scene.objects.ball.material.metallic=0]
        metallic 0.5: [scene.objects.ball.material.metallic=0.5]
        metallic 1: []
    environment:
      panels:
        roughness 0.05: []
        roughness 0.25: [scene.objects.ball.material.roughness=0.25]
        roughness 0.5: [scene.objects.ball.material.roughness=0.5]
        matte: [pipeline.lighting=lambert]
    skybox:
      panels:
        a colour: ["scene.background='#161920'"]
        environment: []
        blur 0.4: [scene.background.blur=0.4]
    clearcoat:
      panels:
        paint alone: [scene.objects.ball.material.clearcoat=0]
        coat alone: [scene.objects.ball.material.color=0]
        both: []
        coat roughness 0.3: [scene.objects.ball.material.clearcoat_roughness=0.3]
    glass:
      panels:
        thin wall: [scene.objects.ball.material.thickness=0]
        solid: []
        absorbing: ["scene.objects.ball.material.attenuation_color=[0.2, 0.7, 0.5]", scene.objects.ball.material.attenuation_distance=1]
        roughness 0.25: [scene.objects.ball.material.roughness=0.25]
    sheen:
      panels:
        without: [scene.objects.ball.material.sheen_color=0]
        sheen roughness 0.2: [scene.objects.ball.material.sheen_roughness=0.2]
        sheen roughness 0.4: []
        sheen roughness 0.8: [scene.objects.ball.material.sheen_roughness=0.8]
    iridescence:
      panels:
        without: [scene.objects.ball.material.iridescence=0]
        200 nm: [scene.objects.ball.material.iridescence_thickness=200]
        300 nm: []
        500 nm: [scene.objects.ball.material.iridescence_thickness=500]
    anisotropy:
      panels:
        isotropic: [scene.objects.ball.material.anisotropy=0]
        anisotropy 0.6: []
        rotated 45°: [scene.objects.ball.material.anisotropy_rotation=45]
        rotated 90°: [scene.objects.ball.material.anisotropy_rotation=90]
    occlusion:
      panels:
        texture alone: [scene.objects.block.material.occlusion_map=null]
        occlusion alone: [scene.objects.block.material.texture=null]
        both: []
    ambient_shadows:
      panels:
        without: [scene.ambient.shadows=false]
        occlusion 0.5: [scene.ambient.shadows=false, scene.ambient.occlusion=0.5]
        "shadows, no bounce": [pipeline.occlusion.bounce=0]
        shadows: []
    normal_map:
      panels:
        without: [scene.objects.block.material.normal_map=null]
        the mapped normals: [pipeline.lighting=normals]
        with: []
    height_map:
      panels:
        normal map alone: [scene.objects.paving.material.height_map=null]
        with parallax: []
    surface_shader:
      panels:
        lighting stage alone: [pipeline.surface=material]
        surface stage alone: [pipeline.lighting=lambert]
        both: []
scenes:
  title: Shadows, transparency and fog
  chapters:
    shadows:
      panels:
        without: [scene.lights.moon.shadows=false, scene.lights.lamp.shadows=false, scene.lights.spot.shadows=false]
        with: []
    soft_shadows:
      panels:
        a point: [scene.lights.sun.angular_size=0]
        6° across: []
        20° across: [scene.lights.sun.angular_size=20]
    transparency: {labels: [mask, blend]}
    fog:
      panels:
        none: [pipeline.fog=none]
        linear: [pipeline.fog.use=linear, pipeline.fog.start=4, pipeline.fog.end=24, "pipeline.fog.color=#b9c6d6"]
        exp: [pipeline.fog.use=exp, pipeline.fog.density=0.09, "pipeline.fog.color=#b9c6d6"]
        exp2: []
unity:
  title: Unity's pipelines
  chapters:
    unity_default: {}
    color_spaces:
      panels:
        linear project: [output.color_space=linear]
        gamma project: []
    light_ranking:
      panels:
        6 pixel lights:
          [pipeline.passes.0.lights.pixel_lights=6, pipeline.passes.1.lights.pixel_lights=6]
        2 pixel, 4 vertex: []
        2 pixel, 4 in the harmonics: [pipeline.passes.0.lights.vertex_lights=0]
    blend_factors:
      panels:
        One One: [pipeline.passes.add.blend.source=one]
        OneMinusDstColor One: []
        DstColor Zero: [pipeline.passes.add.blend.source=dst_color, pipeline.passes.add.blend.destination=zero]
        BlendOp RevSub: [pipeline.passes.add.blend.source=one, pipeline.passes.add.blend.op=rev_sub]
        BlendOp Max: [pipeline.passes.add.blend.op=max]
    urp_main_light:
      panels:
        main light: []
        with additional lights: [pipeline.lights=all]
    urp_simple_lit:
      panels:
        smoothness 0.3: [scene.objects.sphere.material.roughness=0.7]
        smoothness 0.65: []
        smoothness 0.9: [scene.objects.sphere.material.roughness=0.1]
    urp_lit:
      panels:
        smoothness 0.65: []
        metallic, smoothness 0.65: [scene.objects.sphere.material.metallic=1]
        metallic, smoothness 0.9: [scene.objects.sphere.material.metallic=1, scene.objects.sphere.material.roughness=0.1]
    light_layers: {labels: [layer 1, layers 1 and 2, layer 2]}
showcases:
  title: Showcases
  chapters:
    toon:
      panels:
        bands: [pipeline.lighting.rim=0, pipeline.passes.outline.depth_test=never]
        rim light: [pipeline.passes.outline.depth_test=never]
        outline: []
    oren_nayar:
      panels:
        sigma 0, which is Lambert: [pipeline.lighting.sigma=0]
        sigma 15: [pipeline.lighting.sigma=15]
        sigma 40: []
    wireframe:
      panels:
        wires alone: ["pipeline.passes=[{raster: wireframe, lighting: normals}]"]
        over a solid pass: []
    edges:
      panels:
        creases: [pipeline.passes.edges.raster.silhouettes=false]
        creases and silhouettes: []
    points:
      panels:
        size 2: []
        size 5: [pipeline.raster.size=5]
    affine:
      panels:
        perspective-correct: [pipeline.interpolation=phong]
        affine: []
    studio:
      panels:
        metal: []
        plastic: [scene.objects.model.material.metallic=0, scene.objects.model.material.color=teal]
        rough metal: [scene.objects.model.material.roughness=0.55]
    product_shot:
      columns: 3
      panels:
        plain: [scene.studio=plain]
        neutral: []
        white: [scene.studio=white]
        dark: [scene.studio=dark]
        warm: [scene.studio=warm]
        the ground under a sun: [scene.ambient=0.35, "scene.lights=[{direction: [2, -3, -1], intensity: 0.7, shadows: true, angular_size: 4}]"]
    hero: {}
shaders:
  title: Popular shaders
  introduction: |
    Each of these is one short file in `plugins/ndotl_plugins`, of the simplest kind that can express it. They use
    [time, the camera, derivatives, discard and the opaque scene](../programs.md).
  chapters:
    matcap:
      panels:
        no texture: [pipeline.lighting.texture=null]
        jade: []
        pearl: [pipeline.lighting.texture=pipelines/assets/matcap_pearl.png]
    triplanar: {labels: ["the meshes' UVs", triplanar]}
    dissolve:
      panels:
        amount 0.2: [pipeline.program.amount=0.2]
        amount 0.45: []
        amount 0.7: [pipeline.program.amount=0.7]
    hologram:
      panels:
        no depth pass: [pipeline.passes.depth.depth_write=false]
        with a depth pass: []
    billboard:
      panels:
        standard: [pipeline.vertex=standard]
        billboard: []
    water: {}
    portal:
      panels:
        from the front: []
        from the side: ["scene.camera.position=[2.7, 1.3, 3.6]"]
    raymarch:
      panels:
        smoothness 0: [scene.objects.field.pipeline.program.smoothness=0]
        smoothness 0.14: []
        at time 1: [scene.time=1]
effects:
  title: Post effects
  introduction: |
    An [effect](../programs.md#effects) is a full-screen pass over the finished frame. These measure their sizes as
    fractions of the frame's height, so they look the same at any resolution and on any model.
  chapters:
    bloom:
      panels:
        no effect: ["pipeline.effects=[]"]
        bloom: []
    outline:
      panels:
        depth alone: [pipeline.effects.0.angle=180]
        depth and normals: []
    depth_of_field:
      panels:
        focus on the middle: []
        focus at depth 3.2: [pipeline.effects.0.focus=3.2]
    color_grading:
      panels:
        no effect: ["pipeline.effects=[]"]
        color_grading: [pipeline.effects.1=none]
        and vignette: []
tutorials:
  title: Faults from tutorials
  introduction: |
    Each of these formulas is printed in a Unity tutorial and has a fault, so they come in a separate package:

    ```sh
    pip install ./plugins/ndotl-tutorials
    ```

    While it is installed, [`ndotl check`](../laws.md) with no names reports these faults and exits with status 1.
  chapters:
    tutorial_half_lambert: &pair {labels: [as printed, corrected]}
    tutorial_unnormalized: *pair
    tutorial_unclamped: *pair
    tutorial_ambient: *pair
    tutorial_phong: *pair
