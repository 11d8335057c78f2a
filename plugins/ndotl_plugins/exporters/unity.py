"""Unity's built-in render pipeline: ForwardBase and ForwardAdd passes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ndotl.exporting import (
    Code,
    Definition,
    ExportedPass,
    ExportError,
    LightLoop,
    ShadingLanguage,
    trace_external_call,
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
from ndotl_plugins.lights.ranked import Ranked

_LANGUAGE = ShadingLanguage(
    False, "sampler2D {0};", "tex2D({0}, {1})", "tex2Dlod({0}, float4({1}, 0.0, {2}))", "tex2Dgrad({0}, {1}, {2}, {3})"
)
_SKY_REFLECTION = """\
float3 sky_reflection(float3 direction, float roughness)
{
    float level = roughness * (1.7 - 0.7 * roughness) * 6.0; // Unity's mapping from roughness to a probe's mip level
    return DecodeHDR(UNITY_SAMPLE_TEXCUBE_LOD(unity_SpecCube0, direction, level), unity_SpecCube0_HDR);
}"""
_CURRENT_LAMP = """\
// The light of this draw. Unity passes its range and angle only as the scale of its matrix.
Lamp current_lamp()
{
    Lamp lamp = (Lamp)0;
    lamp.color = _LightColor0.rgb;
    #if defined(POINT) || defined(POINT_COOKIE) || defined(SPOT)
        lamp.type = LAMP_POINT;
        lamp.position = _WorldSpaceLightPos0.xyz;
        lamp.range = 1.0 / length(unity_WorldToLight[2].xyz);
    #else
        lamp.type = LAMP_DIRECTIONAL;
        lamp.direction = -_WorldSpaceLightPos0.xyz;
        lamp.range = DIRECTIONAL_RANGE;
    #endif
    #if defined(SPOT)
        float half_angle = atan(0.5 * length(unity_WorldToLight[3].xyz) / length(unity_WorldToLight[0].xyz));
        lamp.type = LAMP_SPOT;
        lamp.direction = unity_WorldToLight[2].xyz * lamp.range;
        lamp.cos_inner = cos(0.8 * half_angle);
        lamp.cos_outer = cos(half_angle);
    #endif
    return lamp;
}"""
_VERTEX_LIGHTS = """\
float3 vertex_lights(float3 position, float3 normal)
{
    #if defined(VERTEXLIGHT_ON)
        return Shade4PointLights(
            unity_4LightPosX0, unity_4LightPosY0, unity_4LightPosZ0,
            unity_LightColor[0].rgb, unity_LightColor[1].rgb, unity_LightColor[2].rgb, unity_LightColor[3].rgb,
            unity_4LightAtten0, position, normal);
    #else
        return float3(0.0, 0.0, 0.0);
    #endif
}"""
_SAMPLE_OPAQUE_COLOR = """\
float4 sample_opaque_color(float2 uv)
{
    return tex2Dlod(_OpaqueColor, float4(uv.x, row_direction() > 0.0 ? 1.0 - uv.y : uv.y, 0.0, 0.0));
}"""
_SAMPLE_DEPTH = """\
UNITY_DECLARE_DEPTH_TEXTURE(_CameraDepthTexture);
float sample_reversed_depth(float2 uv)
{
    return device_depth(SAMPLE_DEPTH_TEXTURE_LOD(_CameraDepthTexture, float4(uv, 0.0, 0.0)));
}"""
_WORLD_TO_CLIP = "UnityWorldToClipPos"
_TRANSFER_SHADOW = """\
v.vertex = mul(unity_WorldToObject, float4(vertex.position, 1.0)); // UNITY_TRANSFER_SHADOW reads it
UNITY_TRANSFER_SHADOW(o, float2(0.0, 0.0));"""
_SHADOW_CLIP = """\
float4 position = mul(unity_WorldToObject, float4(vertex.position, 1.0));
float3 normal = mul(vertex.normal, (float3x3)unity_ObjectToWorld);
o.pos = UnityClipSpaceShadowCasterPos(position, normal);"""


class BuiltInExporter(ShaderLabExporter):
    language, block_prefix, pipeline_name = _LANGUAGE, "CG", "Unity's built-in render pipeline"
    includes = "UnityCG.cginc", "Lighting.cginc", "AutoLight.cginc"
    main_property_names = frozendict(color="_Color", texture="_MainTex")
    bindings = (
        Definition(
            "model_normal", "float3 model_normal(float3 normal) { return mul(normal, (float3x3)unity_WorldToObject); }"
        ),
        Definition.from_macro("screen_size", "_ScreenParams.xy"),
        Definition(
            "sky_diffuse", "float3 sky_diffuse(float3 normal) { return max(ShadeSH9(float4(normal, 1.0)), 0.0); }"
        ),
        Definition("sky_reflection", _SKY_REFLECTION),
        Definition("current_lamp", _CURRENT_LAMP, ["Lamp", "DIRECTIONAL_RANGE"]),
        Definition("_OpaqueColor", "sampler2D _OpaqueColor;"),
        Definition("sample_opaque_color", _SAMPLE_OPAQUE_COLOR, ["_OpaqueColor", "row_direction"]),
        Definition("sample_reversed_depth", _SAMPLE_DEPTH, ["device_depth"]),
        Definition("vertex_lights", _VERTEX_LIGHTS),
    )

    def sum_vertex_lights(self, exported: ExportedPass) -> Array:
        return trace_external_call("vertex_lights", 3, (exported.surface.position, 3), (exported.surface.normal, 3))

    def build_passes(self, passes: Sequence[ExportedPass]) -> list[UnityPass]:
        forward = [unity_pass for exported in passes for unity_pass in _split_pass(exported)]
        if all(each.light_mode == "ForwardBase" for each in forward):
            forward = list(map(_exclude_other_lights, forward, passes, strict=True))
        return [*forward, _build_shadow_caster(caster)] if (caster := find_depth_source(passes)) else forward

    def describe_engine(self, passes: Sequence[ExportedPass]) -> list[HeaderSection]:
        lights = [
            "Unity chooses which lights are drawn for each pixel: mark them Important, or raise Pixel Light Count.",
            "Attenuation and cone are the pipeline's own, and replace Unity's falloff texture and cookies.",
            "A spot's inner angle is 0.8 of its angle.",
        ]
        if any(exported.light_selection.has_vertex_lights for exported in passes):
            lights.append("Unity supplies the other lights, through Shade4PointLights and ShadeSH9.")
        stages = (exported.shader_pass.lights for exported in passes)
        if counts := [stage.pixel_lights for stage in stages if isinstance(stage, Ranked)]:
            lights.append(f"Set Quality > Pixel Light Count to {max(counts)}.")
        shadows = "Unity supplies them, with its own filter."
        if not passes[0].is_opaque_queue:
            shadows = "A surface in a transparent queue neither casts nor receives Unity's."
        elif any(exported.is_per_vertex for exported in passes):
            shadows += " A pass with per-vertex lighting receives none."
        reads_depth = "opaque_depth" in passes[0].context.object.sampled_targets
        return [
            ("Camera", ["Set its depthTextureMode to Depth."] * reads_depth),
            ("Lights", lights),
            ("Ambient", ["Unity supplies it: ShadeSH9, and the nearest reflection probe. Lightmaps are not read."]),
            ("Shadows", [shadows]),
        ]


def _exclude_other_lights(unity_pass: UnityPass, exported: ExportedPass) -> UnityPass:
    """Without the flag, Unity adds the lights that no pass draws to ShadeSH9."""
    selection = exported.light_selection
    if selection.has_vertex_lights or selection.has_harmonics:
        return unity_pass
    return replace(unity_pass, tags=' "PassFlags" = "OnlyDirectional"')


def _split_pass(exported: ExportedPass) -> Iterator[UnityPass]:
    """A pass becomes ForwardBase, ForwardAdd, or both if it sums the main light and others."""
    selection, blend_state = exported.light_selection, exported.blend_state
    if selection.lights == "additional" and selection.is_separate and not exported.shader_pass.base:
        yield _build_forward_pass(exported, "ForwardAdd", exported.is_lit)
        return
    has_additional_lights = selection.lights in ("all", "additional") and (exported.is_lit or selection.is_separate)
    if has_additional_lights and not (blend_state.is_additive if selection.is_separate else blend_state.is_linear):
        reason = "Unity draws the lights of this pass one by one, and this blend would give another result"
        raise ExportError(exported.shader_pass.blend, "combine", reason)
    if has_additional_lights and not exported.is_linear_in_lights:
        reason = "ForwardAdd adds each light's colour, and this is not linear in the lights; use `lights: main` or URP"
        raise ExportError(exported.shader_pass.program, "shade_fragment", reason)
    yield _build_forward_pass(exported, "ForwardBase", exported.is_lit and selection.lights != "additional")
    if has_additional_lights:
        yield _build_forward_pass(exported, "ForwardAdd", exported.is_lit, is_additional_draw=True)


def _build_forward_pass(
    exported: ExportedPass, light_mode: str, is_lit: bool, is_additional_draw: bool = False
) -> UnityPass:
    has_shadows = is_lit and receives_shadows(exported) and exported.is_opaque_queue
    shadow = "UNITY_SHADOW_ATTENUATION(i, surface.position)" if has_shadows else "1.0"
    loop = LightLoop(lambda shade: [shade("current_lamp()", shadow)], ["current_lamp", "surface.position"])
    clip = format_clip(exported, _WORLD_TO_CLIP)
    clip = clip._replace(lines=[*clip.lines, *[_TRANSFER_SHADOW] * has_shadows])
    pragmas = ["multi_compile_fwdbase nolightmap nodirlightmap nodynlightmap"]
    pragmas += ["multi_compile _ VERTEXLIGHT_ON"] * exported.light_selection.has_vertex_lights
    if light_mode == "ForwardAdd":
        pragmas = ["multi_compile_fwdadd_fullshadows" if has_shadows else "multi_compile_fwdadd"]
    return UnityPass(
        format_pass_name(exported) + "Add" * is_additional_draw,
        light_mode,
        format_render_states(exported, is_additional_draw),
        pragmas,
        exported.print_color(loop if is_lit else None, "return {};", clip, is_additional_draw),
        ["UNITY_SHADOW_COORDS({})"] * has_shadows,
    )


def _build_shadow_caster(exported: ExportedPass) -> UnityPass:
    clip = format_shadow_clip(exported, _WORLD_TO_CLIP, _SHADOW_CLIP, "o.pos = UnityApplyLinearShadowBias(o.pos);")
    program = exported.print_depth(Code(["return 0.0;"]), clip)
    states = ["ZWrite On", format_cull_state(exported)]
    return UnityPass("ShadowCaster", "ShadowCaster", states, ["multi_compile_shadowcaster"], program)
