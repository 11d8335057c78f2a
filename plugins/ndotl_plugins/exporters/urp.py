"""Unity's Universal Render Pipeline. It lights an object in one draw, so passes over the same triangles are merged."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ndotl.exporting import (
    Code,
    Definition,
    ExportedPass,
    ExportError,
    LightLoop,
    ShadingLanguage,
    format_block,
    indent_lines,
)
from ndotl.shading import Array
from ndotl_plugins.exporters.headers import HeaderSection
from ndotl_plugins.exporters.shaderlab import (
    ShaderLabExporter,
    UnityPass,
    find_depth_source,
    format_clip,
    format_cull_state,
    format_pass_name,
    format_render_states,
    format_shadow_clip,
    receives_shadows,
)

_LANGUAGE = ShadingLanguage(
    False,
    "TEXTURE2D({0}); SAMPLER(sampler{0});",
    "SAMPLE_TEXTURE2D({0}, sampler{0}, {1})",
    "SAMPLE_TEXTURE2D_LOD({0}, sampler{0}, {1}, {2})",
    "SAMPLE_TEXTURE2D_GRAD({0}, sampler{0}, {1}, {2}, {3})",
)
_LIBRARY = "Packages/com.unity.render-pipelines.universal/ShaderLibrary"
_CLUSTERED = "USE_FORWARD_PLUS || USE_CLUSTER_LIGHT_LOOP"  # Unity 6.1 renamed the first to the second
_SKY_REFLECTION = f"""\
float3 sky_reflection(float3 direction, float roughness)
{{
    #if {_CLUSTERED}
        float level = PerceptualRoughnessToMipmapLevel(roughness);
        float4 texel = SAMPLE_TEXTURECUBE_LOD(
            _GlossyEnvironmentCubeMap, sampler_GlossyEnvironmentCubeMap, direction, level);
        return DecodeHDREnvironment(texel, _GlossyEnvironmentCubeMap_HDR);
    #else
        return GlossyEnvironmentReflection(direction, roughness, 1.0);
    #endif
}}"""
_MAIN_LAMP = """\
Lamp main_lamp(Light main_light)
{
    Lamp lamp = (Lamp)0;
    lamp.type = LAMP_DIRECTIONAL;
    lamp.direction = -main_light.direction;
    lamp.range = DIRECTIONAL_RANGE;
    lamp.color = main_light.color * main_light.distanceAttenuation; // 0 where a culling mask excludes it
    return lamp;
}"""
_ADDITIONAL_LAMP = f"""\
// URP's Light includes URP's attenuation, so the pipeline's own needs the light's raw parameters.
Lamp additional_lamp(uint index, Light additional_light)
{{
    #if !({_CLUSTERED})
        index = GetPerObjectLightIndex(index);
    #endif
    float4 position = _AdditionalLightsPosition[index];
    float4 falloff = _AdditionalLightsAttenuation[index];
    Lamp lamp;
    lamp.type = position.w == 0.0 ? LAMP_DIRECTIONAL : falloff.z == 0.0 ? LAMP_POINT : LAMP_SPOT;
    lamp.position = position.xyz * position.w;
    lamp.direction = position.w == 0.0 ? -position.xyz : -(float3)_AdditionalLightsSpotDir[index].xyz;
    lamp.color = additional_light.color;
    lamp.range = position.w == 0.0 ? DIRECTIONAL_RANGE : rsqrt(max(falloff.x, 1e-12));
    lamp.cos_outer = -falloff.w / max(falloff.z, 1e-6);
    lamp.cos_inner = lamp.cos_outer + 1.0 / max(falloff.z, 1e-6);
    return lamp;
}}"""
_SHADOW_COORDINATE = """\
float4 shadow_coordinate(float3 position)
{
    #if defined(_MAIN_LIGHT_SHADOWS_SCREEN)
        return float4(ComputeNormalizedDeviceCoordinatesWithZ(position, GetWorldToHClipMatrix()), 1.0);
    #else
        return TransformWorldToShadowCoord(position);
    #endif
}"""
# Unity 6.1 warns about a shader that declares the older keyword.
_CLUSTER_KEYWORD = """\
#if UNITY_VERSION >= 60010000
    #pragma multi_compile _ _CLUSTER_LIGHT_LOOP
#else
    #pragma multi_compile _ _FORWARD_PLUS
#endif"""
_NO_MASK = "half4(1.0, 1.0, 1.0, 1.0)"
# URP draws one pass for each LightMode, in a fixed order:
#   Forward, and all transparent objects: SRPDefaultUnlit, UniversalForward, UniversalForwardOnly
#   opaque objects under Deferred: UniversalForwardOnly, SRPDefaultUnlit, LightweightForward
_LIGHT_MODES = "SRPDefaultUnlit", "UniversalForward", "UniversalForwardOnly"
_WORLD_TO_CLIP = "TransformWorldToHClip"
_SHADOW_CLIP = """\
#if defined(_CASTING_PUNCTUAL_LIGHT_SHADOW)
    float3 to_light = normalize(_LightPosition - vertex.position);
#else
    float3 to_light = _LightDirection;
#endif
o.pos = TransformWorldToHClip(ApplyShadowBias(vertex.position, SafeNormalize(vertex.normal), to_light));"""
_SHADOW_CLAMP = """\
// Directional lights only: under a perspective projection, clamping distorts triangles that cross the near plane.
#if !defined(_CASTING_PUNCTUAL_LIGHT_SHADOW)
    #if UNITY_REVERSED_Z
        o.pos.z = min(o.pos.z, o.pos.w * UNITY_NEAR_CLIP_VALUE);
    #else
        o.pos.z = max(o.pos.z, o.pos.w * UNITY_NEAR_CLIP_VALUE);
    #endif
#endif"""
_DEPTH_NORMAL = """\
float3 normal = normalize(surface.normal);
#if defined(_GBUFFER_NORMALS_OCT) // Deferred with Accurate G-buffer Normals
    normal = PackFloat2To888(saturate(PackNormalOctQuadEncode(normal) * 0.5 + 0.5));
#endif
return float4(normal, 0.0);"""


class UrpExporter(ShaderLabExporter):
    language, block_prefix, pipeline_name = _LANGUAGE, "HLSL", "URP, from Unity 2022.3 on"
    includes = f"{_LIBRARY}/Core.hlsl", f"{_LIBRARY}/Lighting.hlsl"
    main_property_names = frozendict(color="_BaseColor", texture="_BaseMap")
    tags = ' "RenderPipeline" = "UniversalPipeline"'
    reserved_names = "inputData", "lightIndex", "urp_light", "urp_light_count"
    has_divergent_light_loop = True  # in Forward+
    bindings = (
        Definition(
            "model_normal", "float3 model_normal(float3 normal) { return TransformObjectToWorldNormal(normal, false); }"
        ),
        Definition.from_macro("screen_size", "_ScaledScreenParams.xy"),
        Definition("sky_diffuse", "float3 sky_diffuse(float3 normal) { return SampleSH(normal); }"),
        Definition("sky_reflection", _SKY_REFLECTION),
        Definition("main_lamp", _MAIN_LAMP, ["Lamp", "DIRECTIONAL_RANGE"]),
        Definition("additional_lamp", _ADDITIONAL_LAMP, ["Lamp", "DIRECTIONAL_RANGE"]),
        Definition(
            "sample_opaque_color",
            f'#include "{_LIBRARY}/DeclareOpaqueTexture.hlsl"\n'
            "float4 sample_opaque_color(float2 uv) { return float4(SampleSceneColor(uv), 1.0); }",
        ),
        Definition(
            "sample_reversed_depth",
            f'#include "{_LIBRARY}/DeclareDepthTexture.hlsl"\n'
            "float sample_reversed_depth(float2 uv) { return device_depth(SampleSceneDepth(uv)); }",
            ["device_depth"],
        ),
        Definition("shadow_coordinate", _SHADOW_COORDINATE),
    )

    def wrap_material_uniforms(self, declarations: list[str]) -> list[str]:
        return ["CBUFFER_START(UnityPerMaterial)", *indent_lines(declarations), "CBUFFER_END"] if declarations else []

    def build_passes(self, passes: Sequence[ExportedPass]) -> list[UnityPass]:
        groups = _group_passes(passes)
        if len(groups) > len(_LIGHT_MODES):
            extra = groups[len(_LIGHT_MODES)][0]
            reason = f"URP draws three passes at most, and {format_pass_name(extra)} needs a fourth"
            raise ExportError(extra.shader_pass.blend, "combine", reason)
        light_modes = ("UniversalForwardOnly",) if len(groups) == 1 else _LIGHT_MODES
        forward = [_build_forward_pass(*pair) for pair in zip(groups, light_modes, strict=False)]
        if (
            len(forward) > 1 and passes[0].is_opaque_queue
        ):  # each rendering path draws either the second pass or this copy
            forward.append(replace(forward[1], name=f"{forward[1].name}Deferred", light_mode="LightweightForward"))
        return forward + _build_depth_passes(source) if (source := find_depth_source(passes)) else forward

    def describe_engine(self, passes: Sequence[ExportedPass]) -> list[HeaderSection]:
        lights = [
            "URP chooses them, up to its limit for each object. Light layers are not read.",
            "Attenuation and cone are the pipeline's own, and replace URP's distanceAttenuation.",
        ]
        if any(exported.light_selection.is_ranked for exported in passes):
            lights.append("URP does not rank lights: each is drawn as if it were important.")
        shadows = "URP supplies them, with its own filter."
        if not passes[0].is_opaque_queue:
            shadows += " A surface in a transparent queue casts none."
        if any(exported.is_per_vertex for exported in passes):
            shadows += " A pass with per-vertex lighting receives none."
        ambient = "URP supplies it: SampleSH, and the nearest reflection probe (the sky's in Forward+)."
        renderer = []
        if passes[0].context.object.sampled_targets:
            renderer.append("Enable Opaque Texture and Depth Texture in the URP asset.")
        if any(exported.shader_pass.stencil for exported in passes):
            renderer.append(
                "Depth priming and the depth texture ignore the stencil test. Deferred reserves bits 4 to 7."
            )
        if passes[0].is_opaque_queue and (draw_count := len(_group_passes(passes))) > 1:
            renderer.append("Leave Depth Priming Mode disabled: it rejects fragments that the first pass did not draw.")
            renderer += ["Deferred draws the third pass before the other two."] * (draw_count == 3)
        return [
            ("Renderer", renderer),
            ("Lights", lights),
            ("Ambient", [ambient, "Lightmaps are not read."]),
            ("Shadows", [shadows]),
        ]


def _group_passes(passes: Sequence[ExportedPass]) -> list[list[ExportedPass]]:
    """Consecutive passes, grouped into one list for each draw."""
    groups: list[list[ExportedPass]] = []
    for exported in passes:
        if groups and _can_merge(groups[-1], exported):
            groups[-1].append(exported)
        else:
            groups.append([exported])
    return groups


def _can_merge(group: Sequence[ExportedPass], exported: ExportedPass) -> bool:
    first = group[0]
    if not exported.can_merge_into(group):
        return False
    is_opaque_replace = first.blend_state.is_replace and not first.shader_pass.is_transparent
    return _adds_to(first, exported) or (is_opaque_replace and not first.is_per_vertex and not first.has_fog)


def _adds_to(first: ExportedPass, exported: ExportedPass) -> bool:
    return first.blend_state.is_linear and exported.blend_state == first.blend_state.to_additive()


def _build_forward_pass(group: Sequence[ExportedPass], light_mode: str) -> UnityPass:
    first = group[0]
    if first.light_selection.is_separate and not first.blend_state.is_additive:
        reason = "URP sums the lights in one draw, and this blends each of them in turn"
        raise ExportError(first.shader_pass.blend, "combine", reason)
    loop = _create_light_loop(first)
    color = first.add_lights(first.shade_base(), loop) if len(group) > 1 else None
    for exported in group[1:]:
        color = _merge_pass(color, exported, first)
    is_lit, pragmas = any(exported.is_lit for exported in group), []
    if is_lit and not first.is_per_vertex:
        screen_space = " _MAIN_LIGHT_SHADOWS_SCREEN" * first.is_opaque_queue
        pragmas += [
            f"multi_compile _ _MAIN_LIGHT_SHADOWS _MAIN_LIGHT_SHADOWS_CASCADE{screen_space}",
            "multi_compile_fragment _ _ADDITIONAL_LIGHT_SHADOWS",
            "multi_compile_fragment _ _SHADOWS_SOFT _SHADOWS_SOFT_LOW _SHADOWS_SOFT_MEDIUM _SHADOWS_SOFT_HIGH",
            "multi_compile_fragment _ _LIGHT_COOKIES",
        ]
    if is_lit:
        pragmas.append("multi_compile _ _ADDITIONAL_LIGHTS_VERTEX _ADDITIONAL_LIGHTS")
    program = first.print_color(loop, "return {};", format_clip(first, _WORLD_TO_CLIP), color=color)
    states = format_render_states(first)
    return UnityPass(format_pass_name(first), light_mode, states, pragmas, program, declarations=[_CLUSTER_KEYWORD])


def _merge_pass(color: Array, exported: ExportedPass, first: ExportedPass) -> Array:
    """Applies a later pass to `color` in the shader."""
    loop = _create_light_loop(exported)
    if _adds_to(first, exported):
        return exported.add_lights(color + exported.shade_base(), loop)
    if not exported.light_selection.is_separate:
        return exported.blend(exported.add_lights(exported.shade_base(), loop), color)
    if exported.shader_pass.base or not exported.is_lit:
        reason = "URP cannot blend a base term together with the first of several lights"
        raise ExportError(exported.shader_pass.blend, "combine", reason)
    return exported.blend_lights(color, loop)


def _create_light_loop(exported: ExportedPass) -> LightLoop:
    lights, references = exported.light_selection.lights, ["surface.position"]
    if lights != "additional":
        references += ["main_lamp", *["shadow_coordinate"] * (not exported.is_per_vertex)]
    return LightLoop(partial(_format_light_loop, exported), references + ["additional_lamp"] * (lights != "main"))


def _format_light_loop(exported: ExportedPass, shade: Callable[[str, str], str]) -> list[str]:
    def format_body(get_light: str, lamp: str) -> list[str]:
        return [
            f"Light urp_light = {get_light};",
            shade(lamp, "urp_light.shadowAttenuation" if receives_shadows(exported) else "1.0"),
        ]

    lines, shadow_mask = [], f", {_NO_MASK}" * (not exported.is_per_vertex)
    if exported.light_selection.lights != "additional":
        arguments = f"shadow_coordinate(surface.position), surface.position{shadow_mask}" * bool(shadow_mask)
        lines += ["{", *indent_lines(format_body(f"GetMainLight({arguments})", "main_lamp(urp_light)")), "}"]
    if exported.light_selection.lights == "main":
        return lines
    get_light = f"GetAdditionalLight(lightIndex, surface.position{shadow_mask})"
    body = format_body(get_light, "additional_lamp(lightIndex, urp_light)")
    loop = "for (uint lightIndex = 0; lightIndex < {}; lightIndex++)".format
    if exported.is_per_vertex:  # a vertex may be off screen, where Forward+ has no clusters
        loops = [
            f"#if {_CLUSTERED}",
            "    uint urp_light_count = URP_FP_DIRECTIONAL_LIGHTS_COUNT + URP_FP_PROBES_BEGIN;",
            "#else",
            "    uint urp_light_count = GetAdditionalLightsCount();",
            "#endif",
            format_block(loop("urp_light_count"), body),
        ]
    else:
        loops = [
            f"#if {_CLUSTERED}",
            *indent_lines([format_block(loop("min(URP_FP_DIRECTIONAL_LIGHTS_COUNT, MAX_VISIBLE_LIGHTS)"), body)]),
            "#endif",
            "InputData inputData = (InputData)0; // LIGHT_LOOP_BEGIN reads it by this name",
            "inputData.positionWS = surface.position;",
            "inputData.normalizedScreenSpaceUV = GetNormalizedScreenSpaceUV(i.pos);",
            "uint urp_light_count = GetAdditionalLightsCount();",
            "LIGHT_LOOP_BEGIN(urp_light_count)",
            *indent_lines(body),
            "LIGHT_LOOP_END",
        ]
    condition = f"#if defined(_ADDITIONAL_LIGHTS) || defined(_ADDITIONAL_LIGHTS_VERTEX) || {_CLUSTERED}"
    return [*lines, condition, "{", *indent_lines(loops), "}", "#endif"]


def _build_depth_passes(exported: ExportedPass) -> list[UnityPass]:
    def build_pass(
        name: str, states: list[str], pragmas: list[str], output: Code, clip: Code | None = None
    ) -> UnityPass:
        clip = clip or format_clip(exported, _WORLD_TO_CLIP)
        states = ["ZWrite On", *states, format_cull_state(exported)]
        return UnityPass(name, name, states, pragmas, exported.print_depth(output, clip))

    pragmas = ["multi_compile_vertex _ _CASTING_PUNCTUAL_LIGHT_SHADOW"]
    clip = format_shadow_clip(exported, _WORLD_TO_CLIP, _SHADOW_CLIP, _SHADOW_CLAMP)
    caster = build_pass("ShadowCaster", ["ColorMask 0"], pragmas, Code(["return 0.0;"]), clip)
    normals = Code([_DEPTH_NORMAL], ["surface.normal", "normal"])
    return [
        replace(caster, declarations=["float3 _LightDirection;", "float3 _LightPosition;"]),
        build_pass("DepthOnly", ["ColorMask R"], [], Code(["return i.pos.z;"])),
        # Deferred's prepass ignores DepthNormals; every rendering path draws DepthNormalsOnly.
        build_pass("DepthNormalsOnly", [], ["multi_compile_fragment _ _GBUFFER_NORMALS_OCT"], normals),
    ]
