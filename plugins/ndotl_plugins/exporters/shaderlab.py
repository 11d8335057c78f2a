"""What Unity's two render pipelines share: properties, render states and the structure of a shader."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ndotl import Error
from ndotl.exporting import (
    Code,
    Definition,
    ExportContext,
    ExportedPass,
    Exporter,
    ExportError,
    ProgramSource,
    SourceSection,
    Uniform,
    format_block,
    format_type_name,
    join_ascii_words,
    sanitize_label,
    to_pascal_case,
)
from ndotl.shading import linear_to_srgb
from ndotl_plugins.exporters.headers import (
    HeaderSection,
    format_header,
    format_stage_list,
    list_omissions,
    list_specialized_parameters,
)

_ATTRIBUTES = {
    "position": "float4 vertex : POSITION;",
    "normal": "float3 normal : NORMAL;",
    "tangent": "float4 tangent : TANGENT;",
    "uv": "float2 uv : TEXCOORD0;",
    "uv1": "float2 uv1 : TEXCOORD1;",
    "color": "float4 color : COLOR;",
}
_MATERIAL_NAMES = {
    "specular": "_SpecularColor", "emission": "_EmissionColor", "alpha_cutoff": "_Cutoff", "normal_map": "_BumpMap",
    "normal_scale": "_BumpScale",
}  # fmt: skip
_RESERVED_PREFIX = re.compile(
    "Main|Light|Shadow|Screen|World|Additional|Projection|Camera|Glossy|Ambient|Spec|Sin|Cos|Global|Time|Scale|View"
)
_COMPARISON_NAMES = {"less_equal": "LEqual", "greater_equal": "GEqual"}
_QUEUES = {"Background": 1000, "Geometry": 2000, "AlphaTest": 2450, "Transparent": 3000, "Overlay": 4000}
_MAX_UV_CHANNELS = 8
_MACROS = {
    "scene_time": "_Time.y",
    "camera_position": "_WorldSpaceCameraPos",
    "camera_right": "UNITY_MATRIX_V[0].xyz",
    "camera_up": "UNITY_MATRIX_V[1].xyz",
    "camera_forward": "(-UNITY_MATRIX_V[2].xyz)",
    "camera_near": "_ProjectionParams.y",
    "camera_far": "_ProjectionParams.z",
    "sky_color": "unity_AmbientSky.rgb",
    # Unity passes no range for a directional light, and with 0, `light.distance / light.range` would be NaN.
    "DIRECTIONAL_RANGE": "10.0",
}
_VIEW_TO_CLIP = """\
// To ndotl's clip space, where y is up and z runs from w at the near plane to 0 at the far one.
float4 view_to_clip(float4 position)
{
    float4 c = mul(UNITY_MATRIX_P, position);
    #if !UNITY_REVERSED_Z
        c.z = (c.w - c.z) / (1.0 - UNITY_NEAR_CLIP_VALUE);
    #endif
    return float4(c.x, c.y * _ProjectionParams.x, c.zw);
}"""
_DEVICE_CLIP = """\
// From ndotl's clip space to that of the graphics API and render target.
float4 device_clip(float4 c)
{
    #if !UNITY_REVERSED_Z
        c.z = c.w - c.z * (1.0 - UNITY_NEAR_CLIP_VALUE);
    #endif
    return float4(c.x, c.y * _ProjectionParams.x, c.zw);
}"""
_DEVICE_DEPTH = """\
float device_depth(float reversed)
{
    #if UNITY_REVERSED_Z
        return reversed;
    #else
        return 1.0 - reversed;
    #endif
}"""
_ROW_DIRECTION = """\
// 1 where SV_POSITION.y increases down the image, else -1. It depends on the graphics API and the render target.
float row_direction()
{
    #if UNITY_UV_STARTS_AT_TOP
        return _ProjectionParams.x;
    #else
        return -_ProjectionParams.x;
    #endif
}"""
_PIXEL_POSITION = """\
// In pixels from the image's top left corner.
float2 pixel_position(float2 position)
{
    return float2(position.x, row_direction() > 0.0 ? position.y : screen_size.y - position.y);
}"""
_BINDINGS = (
    *(Definition.from_macro(*item) for item in _MACROS.items()),
    Definition.from_macro("ddy_down(x)", "(row_direction() * ddy(x))", "row_direction"),
    Definition("view_to_clip", _VIEW_TO_CLIP),
    Definition(
        "world_to_clip",
        "float4 world_to_clip(float3 position) { return view_to_clip(mul(UNITY_MATRIX_V, float4(position, 1.0))); }",
        ["view_to_clip"],
    ),
    Definition("device_clip", _DEVICE_CLIP),
    Definition("device_depth", _DEVICE_DEPTH),
    Definition("row_direction", _ROW_DIRECTION),
    Definition("pixel_position", _PIXEL_POSITION, ["row_direction", "screen_size"]),
    Definition(
        "model_point", "float3 model_point(float3 position) { return mul(UNITY_MATRIX_M, float4(position, 1.0)).xyz; }"
    ),
    Definition(
        "model_direction",
        "float3 model_direction(float3 direction) { return mul((float3x3)UNITY_MATRIX_M, direction); }",
    ),
    Definition(
        "model_handedness", "float model_handedness() { return unity_WorldTransformParams.w < 0.0 ? -1.0 : 1.0; }"
    ),
    Definition(
        "camera_ray",
        "float3 camera_ray(float3 position)\n"
        "{\n    return unity_OrthoParams.w > 0.5 ? camera_forward : position - camera_position;\n}",
        ["camera_forward", "camera_position"],
    ),
    Definition(
        "normal_map_color",
        "// Unity compresses normal maps. This returns the colour in the image file.\n"
        "float4 normal_map_color(float4 texel) { return float4(UnpackNormal(texel) * 0.5 + 0.5, 1.0); }",
    ),
)


@dataclass(frozen=True)
class UnityPass:
    name: str
    light_mode: str
    states: Sequence[str]
    pragmas: Sequence[str]
    program: ProgramSource
    varyings: Sequence[str] = ()  # formats that take the first unused TEXCOORD index
    declarations: Sequence[str] = ()
    tags: str = ""  # after LightMode


class ShaderLabExporter(Exporter):
    file_suffix, generates_tangents = ".shader", True
    fragment_inputs = (
        Definition("facing", "float facing = is_front ? 1.0 : -1.0;", ["is_front"]),
        Definition("pixel_center", "float2 pixel_center = pixel_position(i.pos.xy);", ["pixel_position"]),
    )

    block_prefix: ClassVar[str]  # CG or HLSL
    includes: ClassVar[Sequence[str]]
    bindings: ClassVar[Sequence[Definition]]  # in addition to those of both pipelines
    main_property_names: ClassVar[Mapping[str, str]]  # of the material's `color` and `texture`
    pipeline_name: ClassVar[str]
    tags: ClassVar[str] = ""

    @abstractmethod
    def build_passes(self, passes: Sequence[ExportedPass]) -> list[UnityPass]: ...

    @abstractmethod
    def describe_engine(self, passes: Sequence[ExportedPass]) -> list[HeaderSection]:
        """The header's sections on what the engine supplies."""

    def wrap_material_uniforms(self, declarations: list[str]) -> list[str]:
        return declarations

    def get_uniform_name(self, owner: str, attribute: str) -> str:
        if owner == "material":
            return {**_MATERIAL_NAMES, **self.main_property_names}.get(attribute, f"_{to_pascal_case(attribute)}")
        name = to_pascal_case(attribute if owner == "property" else f"{owner} {attribute}")
        return f"_Stage{name}" if _RESERVED_PREFIX.match(name) or name in ("BaseColor", "BaseMap") else f"_{name}"

    def declare_uniform(self, name: str, uniform: Uniform) -> str:
        if uniform.is_texture:
            return self.language.texture_declaration_format.format(name)
        return f"{format_type_name(len(uniform.value))} {name};"

    def generate_sources(self, context: ExportContext) -> dict[str, str]:
        context.definitions.define(*_BINDINGS, *self.bindings)
        passes = [ExportedPass(context, shader_pass) for shader_pass in context.object.material_instance.passes]
        for exported in passes:
            if exported.light_selection.lights == "other":
                reason = "Unity draws the main light, the additional ones or all of them, and this selects others"
                raise ExportError(exported.shader_pass.lights, "select", reason)
        if len(queues := sorted({exported.queue for exported in passes})) > 1:
            raise Error(f"{context.object.description} cannot be exported: a Unity shader has one queue, not {queues}")
        unity_passes = self.build_passes(passes)
        entry_points = (code for each in unity_passes for code in (each.program.vertex, each.program.fragment))
        names, sections, uniforms = context.link(name for code in entry_points for name in code.references)
        textures = {name: uniform for name, uniform in uniforms.items() if uniform.is_texture}
        constants = [self.declare_uniform(name, uniform) for name, uniform in uniforms.items() if name not in textures]
        shared = [
            "\n".join(f'#include "{path}"' for path in self.includes),
            "\n".join(self.wrap_material_uniforms(constants)),
            "\n".join(self.declare_uniform(*item) for item in textures.items()),
            "\n".join(sections[SourceSection.MACROS]),
            *sections[SourceSection.TYPES],
            *sections[SourceSection.FUNCTIONS],
        ]
        subshader = [
            self._format_tags(passes, "vertex.object_position" in names or "vertex.object_normal" in names),
            "\n".join([f"{self.block_prefix}INCLUDE", "\n\n".join(filter(None, shared)), f"END{self.block_prefix}"]),
            *['GrabPass { "_OpaqueColor" }'] * ("_OpaqueColor" in names),
            *map(self._format_pass, unity_passes),
        ]
        properties = [
            _format_property(name, uniform, f"{name}_ST" in uniforms, context.object.output.linear)
            for name, uniform in uniforms.items()
            if uniform.kind != "implicit"
        ]
        blocks = format_block("Properties", properties), "", format_block("SubShader", ["\n\n".join(subshader)])
        text = format_block(f'Shader "ndotl/{context.object.name}"', blocks)
        header = self._format_header(context, passes, unity_passes, textures)
        return {f"{context.object.name}.shader": f"{header}\n\n{text}\n"}

    def _format_tags(self, passes: Sequence[ExportedPass], reads_object_space: bool) -> str:
        first = passes[0]
        is_cutout = first.material.alpha == "mask"
        render_type = "Transparent" if not first.is_opaque_queue else "TransparentCutout" if is_cutout else "Opaque"
        queue = first.queue
        if is_cutout and queue == _QUEUES["Geometry"] and not any(exported.shader_pass.stencil for exported in passes):
            queue = _QUEUES["AlphaTest"]
        base = min(_QUEUES, key=lambda name: abs(_QUEUES[name] - queue))
        offset = f"{queue - _QUEUES[base]:+}" * (queue != _QUEUES[base])
        # Dynamic batching passes world-space vertices and an identity matrix, which changes object-space values.
        vertex_stages = {first.context.object.get_stage_name(exported.shader_pass.vertex_stage) for exported in passes}
        tags = self.tags + ' "DisableBatching" = "True"' * (reads_object_space or vertex_stages != {"standard"})
        return f'Tags {{ "RenderType" = "{render_type}" "Queue" = "{base}{offset}"{tags} }}'

    def _format_header(
        self,
        context: ExportContext,
        passes: Sequence[ExportedPass],
        unity_passes: Sequence[UnityPass],
        textures: Mapping[str, Uniform],
    ) -> str:
        name, output = context.object.name, context.object.output
        attributes = {key: item for unity_pass in unity_passes for key, item in unity_pass.program.attributes.items()}
        sections = [
            ("Passes", [f"{format_pass_name(exported)}: {format_stage_list(exported)}" for exported in passes]),
            ("Project", [f"Set Player Settings > Color Space to {'Linear' if output.linear else 'Gamma'}."]),
            *self.describe_engine(passes),
            ("Fog", ["The pipeline's own fog stage; the Lighting window's fog is not applied."]),
            ("Tone map", [f"Unity's post-processing replaces {context.object.get_stage_name(output.tonemap)}."]),
            ("Textures", [_describe_import_settings(context, *item) for item in textures.items()]),
            (
                "Mesh",
                [
                    f"Supply {_format_attribute(key, *item)}"
                    for key, item in attributes.items()
                    if key not in _ATTRIBUTES
                ],
            ),
            list_specialized_parameters(context),
            list_omissions(context),
        ]
        title = f"{name}, {context.object.description}, for {self.pipeline_name}. Exported by ndotl."
        return format_header(title, sections)

    def _format_pass(self, unity_pass: UnityPass) -> str:
        program, instance_id = unity_pass.program, "UNITY_VERTEX_INPUT_INSTANCE_ID"
        attributes = [*(_format_attribute(name, *item) for name, item in program.attributes.items()), instance_id]
        varyings = [
            "float4 pos : SV_POSITION;",
            *(
                f"{varying.qualifier} {varying.type_name} {name} : TEXCOORD{index};".strip()
                for index, (name, varying) in enumerate(program.varyings.items())
            ),
            *(declaration.format(len(program.varyings)) for declaration in unity_pass.varyings),
            instance_id,
            "UNITY_VERTEX_OUTPUT_STEREO",
        ]
        vertex = [
            "UNITY_SETUP_INSTANCE_ID(v);",
            "Varyings o = (Varyings)0;",
            "UNITY_TRANSFER_INSTANCE_ID(v, o);",
            "UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o);",
            "",
            self.language.declare_struct_variable("MeshVertex", "vertex"),
            *(f"vertex.{name} = v.{'vertex.xyz' if name == 'position' else name};" for name in program.attributes),
            *program.vertex.lines,
            "return o;",
        ]
        parameters = "Varyings i" + ", bool is_front : SV_IsFrontFace" * ("is_front" in program.fragment.references)
        parameters += ", out float fragment_depth : SV_Depth" * ("fragment_depth" in program.fragment.references)
        setup = "UNITY_SETUP_INSTANCE_ID(i);", "UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(i);", ""
        model = "4.0" if any(varying.qualifier == "noperspective" for varying in program.varyings.values()) else "3.5"
        pragmas = [f"target {model}", "vertex vert", "fragment frag", "multi_compile_instancing", *unity_pass.pragmas]
        parts = [
            "\n".join([f"{self.block_prefix}PROGRAM", *(f"#pragma {pragma}" for pragma in pragmas)]),
            "\n".join(unity_pass.declarations),
            format_block("struct Attributes", attributes, ";"),
            format_block("struct Varyings", varyings, ";"),
            format_block("Varyings vert(Attributes v)", vertex),
            format_block(f"float4 frag({parameters}) : SV_Target", [*setup, *program.fragment.lines]),
        ]
        tags = f'Name "{unity_pass.name}"', f'Tags {{ "LightMode" = "{unity_pass.light_mode}"{unity_pass.tags} }}'
        code = "\n\n".join(filter(None, parts))
        return format_block("Pass", [*tags, *unity_pass.states, "", code, f"END{self.block_prefix}"])


def format_pass_name(exported: ExportedPass) -> str:
    name = join_ascii_words(exported.shader_pass.name)
    return f"Pass{int(name or 0) + 1}" if name.isdigit() or not name else to_pascal_case(name)


def find_depth_source(passes: Sequence[ExportedPass]) -> ExportedPass | None:
    """The pass that shadow maps and depth textures draw: the first that writes colour, if the object is opaque."""
    return next(
        (exported for exported in passes if any(exported.shader_pass.color_mask) and exported.is_opaque_queue), None
    )


def receives_shadows(exported: ExportedPass) -> bool:
    return exported.context.object.material_instance.receive_shadows and not exported.is_per_vertex


def format_clip(exported: ExportedPass, world_to_clip: str) -> Code:
    if exported.has_clip_position:
        return Code(["o.pos = device_clip(vertex.clip_position);"], ["device_clip", "vertex.clip_position"])
    return Code([f"o.pos = {world_to_clip}(vertex.position);"])


def format_shadow_clip(exported: ExportedPass, world_to_clip: str, biased_position: str, clamp: str) -> Code:
    """`biased_position` sets `o.pos` from `vertex.position`. A clip-space output adds its difference from that."""
    if not exported.has_clip_position:
        return Code([biased_position, clamp], ["vertex.normal"])
    offset = f"o.pos += device_clip(vertex.clip_position) - {world_to_clip}(vertex.position);"
    return Code([biased_position, offset, clamp], ["vertex.normal", "device_clip", "vertex.clip_position"])


def format_render_states(exported: ExportedPass, is_additional_draw: bool = False) -> list[str]:
    """An additional draw adds lights to the fragments that the pass's first draw kept."""
    shader_pass = exported.shader_pass
    blend_state = exported.blend_state.to_additive() if is_additional_draw else exported.blend_state
    color, alpha = ([to_pascal_case(word) for word in equation] for equation in blend_state)
    test, write, stencil = shader_pass.depth_test, shader_pass.depth_write, shader_pass.stencil
    if is_additional_draw and write:
        test, write = "less_equal" if test in ("less", "less_equal") else "equal", False
    if is_additional_draw and stencil and exported.writes_stencil:  # the first draw changed what the test reads
        if stencil.compare != "always" and not shader_pass.depth_write:
            reason = (
                "ForwardAdd cannot repeat a stencil test whose pass writes stencil and no depth; use `lights: main`"
            )
            raise ExportError(shader_pass.lights, "select", reason)
        test, stencil = "equal" if shader_pass.depth_write else test, None
    mask = "".join(letter for letter, is_written in zip("RGBA", shader_pass.color_mask, strict=True) if is_written)
    states = [
        "Blend Off" if blend_state.is_replace else f"Blend {color[1]} {color[2]}, {alpha[1]} {alpha[2]}",
        *[f"BlendOp {color[0]}, {alpha[0]}"] * (color[0] != "Add" or alpha[0] != "Add"),
        f"ZTest {_format_enum(test)}",
        f"ZWrite {'On' if write else 'Off'}",
        format_cull_state(exported),
        *[f"Offset {_format_numbers(shader_pass.depth_offset)}"] * any(shader_pass.depth_offset),
        *[f"ColorMask {mask or 0}"] * (mask != "RGBA"),
    ]
    if stencil:
        values = {"Ref": stencil.reference, "ReadMask": stencil.read_mask, "WriteMask": stencil.write_mask}
        enums = {
            "Comp": stencil.compare,
            "Pass": stencil.on_pass,
            "Fail": stencil.on_fail,
            "ZFail": stencil.on_depth_fail,
        }
        settings = (f"{key} {_format_enum(str(value))}" for key, value in {**values, **enums}.items())
        states.append(format_block("Stencil", settings))
    return states


def _format_enum(name: str) -> str:
    return _COMPARISON_NAMES.get(name, to_pascal_case(name))


def _format_attribute(name: str, location: int, type_name: str) -> str:
    """Custom attributes follow `uv` and `uv1` in the UV channels."""
    if (channel := location - len(_ATTRIBUTES) + 2) >= _MAX_UV_CHANNELS:
        raise Error(f"the attribute {name} cannot be exported: it needs UV channel {channel}, and Unity's last is 7")
    return _ATTRIBUTES.get(name, f"{type_name} {name} : TEXCOORD{channel};")


def format_cull_state(exported: ExportedPass) -> str:
    cull = str(exported.shader_pass.raster.cull)
    return f"Cull {'Off' if cull == 'none' else to_pascal_case(cull)}"


def _format_property(name: str, uniform: Uniform, has_tiling: bool, is_linear: bool) -> str:
    attribute, value = "", uniform.value
    if uniform.is_texture:
        is_normal_map = uniform.kind == "normal_map"
        attribute = "[Normal] " * is_normal_map + "[NoScaleOffset] " * (not has_tiling)
        type_name, default = "2D", f'"{"bump" if is_normal_map else "white"}" {{}}'
    elif len(value) == 1:
        is_bounded = uniform.range is not None and None not in uniform.range
        attribute = "[IntRange] " * (is_bounded and uniform.kind == "integer")
        type_name, default = (
            f"Range({_format_numbers(uniform.range)})" if is_bounded else "Float",
            _format_numbers(value),
        )
    elif uniform.kind == "color" and value.min() >= 0:
        is_hdr = value[:3].max() > 1 or uniform.key == ("material", "emission")
        # In a linear project, Unity decodes a Color from sRGB unless it has the HDR attribute.
        rgb = linear_to_srgb(value[:3].astype(float)).round(6) if is_linear and not is_hdr else value[:3]
        attribute = "[HDR] " if is_hdr else ""
        type_name, default = "Color", f"({_format_numbers([*rgb, *value[3:], 1][:4])})"
    else:
        type_name, default = "Vector", f"({_format_numbers([*value, 0, 0][:4])})"
    attribute = {"_BaseColor": "[MainColor] ", "_BaseMap": "[MainTexture] "}.get(name, "") + attribute
    comment = f" // {uniform.description}" * bool(uniform.description)
    return f'{attribute}{name} ("{sanitize_label(uniform.label)}", {type_name}) = {default}{comment}'


def _format_numbers(values: object) -> str:
    """ShaderLab does not parse exponents."""
    return ", ".join(np.format_float_positional(value, trim="-") for value in np.array(values, np.float32))


def _describe_import_settings(context: ExportContext, name: str, uniform: Uniform) -> str:
    texture = uniform.value
    filtering = "Point" if texture.magnify == "nearest" else "Trilinear" if texture.mipmaps == "linear" else "Bilinear"
    settings = [
        "Texture Type Normal map" if uniform.kind == "normal_map" else f"sRGB {'on' if uniform.is_srgb else 'off'}",
        *["Alpha Is Transparency"] * uniform.is_premultiplied,
        f"Wrap Mode {' and '.join(map(to_pascal_case, dict.fromkeys(texture.wrap)))}",
        f"Filter Mode {filtering}",
        *["no mipmaps"] * (texture.mipmaps is None),
    ]
    return f"{name}: assign {context.get_texture_file_name(name)}, imported with {', '.join(settings)}."
