"""GLSL 330: a vertex and a fragment shader for each pass, and a pair for tone mapping."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ndotl.exporting import (
    Code,
    Definition,
    ExportContext,
    ExportedPass,
    Exporter,
    LightLoop,
    ProgramSource,
    ShadingLanguage,
    SourceSection,
    StageProxy,
    Uniform,
    create_input,
    declare_harmonics,
    define_scene_sky,
    format_block,
    format_literal,
    format_type_name,
    join_ascii_words,
    make_identifier,
)
from ndotl.shading import Array, linear_to_srgb
from ndotl_plugins.exporters.headers import (
    HeaderSection,
    format_header,
    format_stage_list,
    list_omissions,
    list_specialized_parameters,
)

GLSL = ShadingLanguage(
    True, "uniform sampler2D {0};", "texture({0}, {1})", "textureLod({0}, {1}, {2})", "textureGrad({0}, {1}, {2}, {3})"
)
_VERSION_DIRECTIVE = "#version 330 core"
# The uniforms that the host application sets: each one's declaration and description.
_HOST_UNIFORMS = {
    "model_matrix": ("mat4 {}", "from object space to world space"),
    "view_matrix": ("mat4 {}", "from world space to the camera's, which looks down -Z"),
    "projection_matrix": ("mat4 {}", "perspective or orthographic"),
    "camera_position": ("float3 {}", "in world space"),
    "camera_near": ("float {}", "the distance to the near plane"),
    "camera_far": ("float {}", "the distance to the far plane"),
    "scene_time": ("float {}", "in seconds"),
    "viewport_width": ("float {}", "in pixels"),
    "viewport_height": ("float {}", "in pixels"),
    "one_lamp": ("Lamp {}", "see Lamps"),
    "lamps": ("Lamp {}[MAX_LAMPS]", "see Lamps"),
    "lamp_count": ("int {}", "the number of `lamps` that are set"),
    "vertex_lamps": ("Lamp {}[MAX_LAMPS]", "the per-vertex lights"),
    "vertex_lamp_count": ("int {}", "the number of `vertex_lamps` that are set"),
    "first_draw": ("bool {}", "true for the pass's first draw, which adds the base term"),
    "opaque_color": ("sampler2D {}", "a copy of the target after queue 2500, with linear filtering and clamping"),
    "opaque_depth": (
        "sampler2D {}",
        "a copy of the depth buffer after queue 2500, with nearest filtering and clamping",
    ),
    "drawn_color": ("sampler2D {}", "the passes' render target"),
}
_MODEL_NORMAL = """\
// The inverse transpose, from cofactors, which also exist where a scale of 0 makes the matrix singular.
float3 model_normal(float3 normal)
{
    float3 x = model_matrix[0].xyz, y = model_matrix[1].xyz, z = model_matrix[2].xyz;
    float3 a = cross(y, z), b = cross(z, x), c = cross(x, y);
    float volume = dot(x, a), norm = sqrt((dot(a, a) + dot(b, b) + dot(c, c)) / 3.0);
    return mat3(a, b, c) * normal / (volume != 0.0 ? volume : max(norm, 1e-30));
}"""
_VIEW_TO_CLIP = """\
// To ndotl's clip space, where z runs from w at the near plane to 0 at the far one. device_clip converts it back.
float4 view_to_clip(float4 position)
{
    float4 c = projection_matrix * position;
    return float4(c.xy, 0.5 * (c.w - c.z), c.w);
}"""
_BINDINGS = (
    Definition.from_macro("saturate(x)", "clamp(x, 0.0, 1.0)"),
    Definition.from_macro("ddy_down(x)", "(-ddy(x))"),
    Definition.from_macro("camera_right", "transpose(view_matrix)[0].xyz", "view_matrix"),
    Definition.from_macro("camera_up", "transpose(view_matrix)[1].xyz", "view_matrix"),
    Definition.from_macro("camera_forward", "(-transpose(view_matrix)[2].xyz)", "view_matrix"),
    Definition.from_macro(
        "screen_size", "float2(viewport_width, viewport_height)", "viewport_width", "viewport_height"
    ),
    Definition.from_macro("fragment_depth", "gl_FragDepth"),
    Definition.from_macro("device_depth(reversed)", "(1.0 - (reversed))"),
    Definition.from_macro("sample_opaque_color(uv)", "textureLod(opaque_color, uv, 0.0)", "opaque_color"),
    Definition.from_macro("sample_reversed_depth(uv)", "(1.0 - textureLod(opaque_depth, uv, 0.0).r)", "opaque_depth"),
    Definition("view_to_clip", _VIEW_TO_CLIP, ["projection_matrix"]),
    Definition(
        "world_to_clip",
        "float4 world_to_clip(float3 position) { return view_to_clip(view_matrix * float4(position, 1.0)); }",
        ["view_to_clip", "view_matrix"],
    ),
    Definition("device_clip", "float4 device_clip(float4 c) { return float4(c.xy, c.w - 2.0 * c.z, c.w); }"),
    Definition(
        "model_point",
        "float3 model_point(float3 position) { return (model_matrix * float4(position, 1.0)).xyz; }",
        ["model_matrix"],
    ),
    Definition(
        "model_direction",
        "float3 model_direction(float3 direction) { return mat3(model_matrix) * direction; }",
        ["model_matrix"],
    ),
    Definition("model_normal", _MODEL_NORMAL, ["model_matrix"]),
    Definition(
        "model_handedness",
        "float model_handedness() { return determinant(mat3(model_matrix)) < 0.0 ? -1.0 : 1.0; }",
        ["model_matrix"],
    ),
    Definition(
        "camera_ray",
        "float3 camera_ray(float3 position)\n"
        "{\n    return projection_matrix[3][3] == 1.0 ? camera_forward : position - camera_position;\n}",
        ["projection_matrix", "camera_forward", "camera_position"],
    ),
    Definition(
        "straight_alpha",
        "float4 straight_alpha(float4 color) { return float4(color.rgb / max(color.a, 1e-9), color.a); }",
    ),
    Definition(
        "shadow_of",
        "// Put your shadow map's lookup here: 0 in full shadow, 1 in full light.\n"
        "float shadow_of(Lamp lamp, float3 position) { return 1.0; }",
        ["Lamp"],
    ),
)
_CLIP = Code(
    ["gl_Position = projection_matrix * (view_matrix * float4(vertex.position, 1.0));"],
    ["projection_matrix", "view_matrix"],
)
_CUSTOM_CLIP = Code(["gl_Position = device_clip(vertex.clip_position);"], ["device_clip", "vertex.clip_position"])
_LIGHT_RULES = {
    "all": "all: every light",
    "main": "main: the directional light of greatest luminance, or a black one if there is none",
    "additional": "additional: every light but the directional one of greatest luminance",
}
_GL_NAMES = {
    "add": "FUNC_ADD", "sub": "FUNC_SUBTRACT", "rev_sub": "FUNC_REVERSE_SUBTRACT", "less_equal": "LEQUAL",
    "greater_equal": "GEQUAL", "not_equal": "NOTEQUAL", "clamp": "CLAMP_TO_EDGE", "mirror": "MIRRORED_REPEAT",
    "incr_sat": "INCR", "decr_sat": "DECR",
}  # fmt: skip


class _ShaderStage(NamedTuple):
    interface: list[str]  # the declarations of its inputs and outputs
    main: Code


class _Program(NamedTuple):
    sections: list[HeaderSection]
    vertex: _ShaderStage
    fragment: _ShaderStage


class GlslExporter(Exporter):
    language, file_suffix = GLSL, ".glsl"
    fragment_inputs = (
        Definition("facing", "float facing = gl_FrontFacing ? 1.0 : -1.0;"),
        Definition(
            "pixel_center",
            "float2 pixel_center = float2(gl_FragCoord.x, viewport_height - gl_FragCoord.y);",
            ["viewport_height"],
        ),
    )

    def get_uniform_name(self, owner: str, attribute: str) -> str:
        return make_identifier(f"{owner}_{attribute}")

    def declare_uniform(self, name: str, uniform: Uniform) -> str:
        if uniform.is_texture:
            return GLSL.texture_declaration_format.format(name)
        return f"uniform {format_type_name(len(uniform.value))} {name} = {format_literal(uniform.value, GLSL)};"

    def generate_sources(self, context: ExportContext) -> dict[str, str]:
        _define_bindings(context)
        files, shader_name, passes = dict[str, str](), context.object.name, context.object.material_instance.passes
        for number, shader_pass in enumerate(passes, start=1):
            name = "" if shader_pass.name == str(number - 1) else join_ascii_words(shader_pass.name)
            stem = f"{shader_name}.{number:0{len(str(len(passes)))}}{'_' * bool(name)}{name}"
            title = f"pass {number} of {len(passes)}" + f" ({name})" * bool(name)
            files |= _format_files(context, stem, title, _build_pass(ExportedPass(context, shader_pass)))
        title = "tone mapping, after every pass"
        return files | _format_files(context, f"{shader_name}.tonemap", title, _build_tonemap(context))

    def join_sources(self, sources: Mapping[str, str]) -> str:
        """A macro selects one of the shaders."""
        shaders = {f"NDOTL_{join_ascii_words(name.partition('.')[2]).upper()}": text for name, text in sources.items()}
        usage = ["// Choose a shader by defining one of these after the line above:", *(f"//   {m}" for m in shaders)]
        parts = (f"#ifdef {m}{text.removeprefix(_VERSION_DIRECTIVE)}#endif // {m}\n" for m, text in shaders.items())
        return "\n".join([_VERSION_DIRECTIVE, *usage, "", *parts])

    def sum_vertex_lights(self, exported: ExportedPass) -> Array:
        return exported.sum_vertex_lights(_create_array_loop("vertex_lamps", "vertex_lamp_count", "1.0"))

    def declare_harmonics(self, context: ExportContext) -> Array:
        return declare_harmonics(context, "faint_harmonic", np.zeros(27), "the lights that count as ambient")


def _define_bindings(context: ExportContext) -> None:
    light_count = max(8, len(context.object.get_illumination().lamps))
    context.definitions.define(Definition.from_macro("MAX_LAMPS", str(light_count)))
    for name, (declaration, _) in _HOST_UNIFORMS.items():
        references = [dependency for dependency in ("Lamp", "MAX_LAMPS") if dependency in declaration]
        text = f"uniform {declaration.format(name)};"
        context.definitions.define(Definition(name, text, references, SourceSection.UNIFORMS))
    context.definitions.define(*_BINDINGS)
    define_scene_sky(context)


def _create_array_loop(array: str, count: str, shadow: str, *references: str) -> LightLoop:
    header = f"for (int index = 0; index < {count}; index++)"
    return LightLoop(lambda shade: [header, f"    {shade(f'{array}[index]', shadow)}"], [array, count, *references])


def _build_pass(exported: ExportedPass) -> _Program:
    selection, color = exported.light_selection, None
    has_shadows = exported.context.object.material_instance.receive_shadows
    shadow = ("shadow_of({}, surface.position)" if has_shadows else "1.0").format
    references = ["shadow_of", "surface.position"] * has_shadows
    loop = _create_array_loop("lamps", "lamp_count", shadow("lamps[index]"), *references)
    if selection.is_separate or selection.lights == "main":
        loop = LightLoop(lambda shade: [shade("one_lamp", shadow("one_lamp"))], ["one_lamp", *references])
    if selection.is_separate and exported.shader_pass.base:
        is_first_draw = create_input("first_draw", dtype=np.dtype(bool))
        color = exported.add_lights(np.where(is_first_draw, exported.shade_base(), 0), loop)
    clip = _CUSTOM_CLIP if exported.has_clip_position else _CLIP
    program = exported.print_color(loop, "fragment_color = {};", clip, color=color)
    attributes = [
        f"layout(location = {location}) in {type_name} in_{name};"
        for name, (location, type_name) in program.attributes.items()
    ]
    varyings = [
        f"{varying.qualifier} {varying.type_name} {name};".strip() for name, varying in program.varyings.items()
    ]
    outputs, inputs = (
        [format_block(f"{direction} Varyings", varyings, f" {direction[0]};")] * bool(varyings)
        for direction in ("out", "in")
    )
    if len(exported.context.object.material_instance.passes) > 1:
        outputs.append("invariant gl_Position; // so that all passes compute the same depths")
    loads = ["MeshVertex vertex;", *(f"vertex.{name} = in_{name};" for name in program.attributes)]
    vertex = program.vertex._replace(lines=[*loads, *program.vertex.lines])
    return _Program(
        [*_describe_lights(exported), *_describe_state(exported, program)],
        _ShaderStage(["\n".join(attributes), *outputs], vertex),
        _ShaderStage([*inputs, "out float4 fragment_color;"], program.fragment),
    )


def _describe_lights(exported: ExportedPass) -> Iterator[HeaderSection]:
    shader_pass, selection = exported.shader_pass, exported.light_selection
    yield "Stages", [format_stage_list(exported)]
    draws = ["Once for each of the lamps." if selection.is_separate else "Once."]
    if selection.is_separate and shader_pass.base:
        draws.append("With no lamps, draw once with a black one.")
    order = "" if exported.is_opaque_queue else ", from far to near"
    draws.append(f"In queue {exported.queue}, after objects in lower queues{order}.")
    yield "Draw", draws
    if selection.is_ranked or selection.lights == "other":
        name, summary = (
            exported.context.object.get_stage_name(shader_pass.lights),
            StageProxy(exported.context, shader_pass.lights).format_summary(),
        )
        yield "Lamps", [f"chosen: those that the lights stage {name} selects. {summary}"]
    elif selection.lights != "none":
        yield "Lamps", [_LIGHT_RULES[selection.lights]]
    if exported.is_lit and exported.context.object.material_instance.receive_shadows:
        yield "Shadows", ["Your engine supplies them, in shadow_of(). As exported, nothing is in shadow."]


def _describe_state(exported: ExportedPass, program: ProgramSource) -> Iterator[HeaderSection]:
    shader_pass, (color, alpha) = exported.shader_pass, exported.blend_state
    blend = [
        "glEnable(GL_BLEND)",
        f"glBlendEquationSeparate({_format_enums(color.op, alpha.op)})",
        f"glBlendFuncSeparate({_format_enums(*color[1:], *alpha[1:])})",
    ]
    yield "Blend", ["glDisable(GL_BLEND)"] if exported.blend_state.is_replace else blend
    test, write = _format_enums(shader_pass.depth_test), _format_enums(str(shader_pass.depth_write))
    yield "Depth", [f"glEnable(GL_DEPTH_TEST); glDepthFunc({test}); glDepthMask({write})"]
    if any(offset := shader_pass.depth_offset):
        yield "Offset", [f"glEnable(GL_POLYGON_OFFSET_FILL); glPolygonOffset({offset[0]}, {offset[1]})"]
    if not all(shader_pass.color_mask):
        yield "Mask", [f"glColorMask({_format_enums(*map(str, shader_pass.color_mask))})"]
    if stencil := shader_pass.stencil:
        calls = [
            f"glEnable(GL_STENCIL_TEST); glStencilMask({stencil.write_mask})",
            f"glStencilFunc({_format_enums(stencil.compare)}, {stencil.reference}, {stencil.read_mask})",
            f"glStencilOp({_format_enums(stencil.on_fail, stencil.on_depth_fail, stencil.on_pass)})",
        ]
        yield "Stencil", calls
    cull, winding = str(shader_pass.raster.cull), "cw" if exported.context.object.is_left_handed else "ccw"
    faces = [
        "glDisable(GL_CULL_FACE)" if cull == "none" else f"glEnable(GL_CULL_FACE); glCullFace({_format_enums(cull)})",
        f"glFrontFace({_format_enums(winding)}), or the opposite where the model matrix mirrors",
    ]
    yield "Faces", faces + ["glProvokingVertex(GL_FIRST_VERTEX_CONVENTION)"] * ("first_normal" in program.varyings)
    yield "Target", ["Floating-point RGBA, premultiplied, so that nothing is clamped between passes."]
    attributes = ", ".join(f"in_{name}" for name in program.attributes)
    yield "Mesh", [attributes + ". UV (0, 0) is an image's bottom left." * ("uv" in program.attributes)]


def _build_tonemap(context: ExportContext) -> _Program:
    output = context.object.output
    tonemap = StageProxy(context, output.tonemap, has_derivatives=False)

    def tone_map(color: Array) -> Array:
        mapped = tonemap.map(color * np.exp2(tonemap.exposure))
        return linear_to_srgb(mapped) if output.linear else mapped

    function = context.define_function("tone_map", "", tone_map, color=3)
    fragment = [
        "float4 drawn = texelFetch(drawn_color, int2(gl_FragCoord.xy), 0);",
        "float3 color = drawn.a > 0.0 && drawn.a < 1.0 ? drawn.rgb / drawn.a : drawn.rgb;",
        f"fragment_color = float4({function}(color), drawn.a);",
    ]
    vertex = ["gl_Position = float4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);"]
    sections = [
        ("Draw", ["One full-screen triangle with no attributes, blending, depth test or culling."]),
        ("Target", ["8-bit RGBA with straight alpha. The shader encodes it, so leave GL_FRAMEBUFFER_SRGB off."]),
        ("Background", ["It is tone-mapped too, which ndotl does not do."]),
    ]
    main = Code(fragment, [function, "drawn_color"])
    return _Program(sections, _ShaderStage([], Code(vertex)), _ShaderStage(["out float4 fragment_color;"], main))


def _format_files(context: ExportContext, stem: str, title: str, program: _Program) -> dict[str, str]:
    linked = context.link([*program.vertex.main.references, *program.fragment.main.references])
    textures = {name: uniform for name, uniform in linked.uniforms.items() if uniform.is_texture}
    sections = [
        *program.sections,
        ("You set", [f"{name}: {text}" for name, (_, text) in _HOST_UNIFORMS.items() if name in linked.names]),
        ("Textures", [_describe_texture(context, *item) for item in textures.items()]),
        ("Uniforms", _describe_uniforms({name: u for name, u in linked.uniforms.items() if name not in textures})),
        *[list_specialized_parameters(context), list_omissions(context)] * ("Stages" in dict(program.sections)),
    ]
    title = f"{context.object.name}, {context.object.description}: {title}. Exported by ndotl."
    vertex_header = f"// {title}\n// The state and uniforms are listed in {stem}.frag."
    return {
        f"{stem}.vert": _format_shader(context, vertex_header, program.vertex),
        f"{stem}.frag": _format_shader(context, format_header(title, sections), program.fragment),
    }


def _format_shader(context: ExportContext, header: str, stage: _ShaderStage) -> str:
    sections = context.link(stage.main.references).sections
    parts = [
        f"{_VERSION_DIRECTIVE}\n{header}",
        "\n".join(sections[SourceSection.MACROS]),
        *sections[SourceSection.TYPES],
        "\n".join(sections[SourceSection.UNIFORMS]),
        *stage.interface,
        *sections[SourceSection.FUNCTIONS],
        format_block("void main()", stage.main.lines),
    ]
    return GLSL.translate_hlsl("\n\n".join(filter(None, parts))) + "\n"


def _describe_uniforms(uniforms: Mapping[str, Uniform]) -> list[str]:
    """Uniforms without a description are listed on one line."""
    entries = [f"{name}: {uniform.description}" for name, uniform in uniforms.items() if uniform.description]
    if others := [name for name, uniform in uniforms.items() if not uniform.description]:
        entries.append(", ".join(others))
    return ["These start with the scene's values:", *entries] if entries else []


def _describe_texture(context: ExportContext, name: str, uniform: Uniform) -> str:
    texture = uniform.value
    minify = f"{texture.minify}_mipmap_{texture.mipmaps}" if texture.mipmaps else texture.minify
    settings = [
        f"{name}: {context.get_texture_file_name(name)}",
        *["decode sRGB"] * uniform.is_srgb,
        *["premultiply by alpha"] * uniform.is_premultiplied,
        f"wrap {_format_enums(*texture.wrap)}",
        f"filter {_format_enums(minify, texture.magnify)}",
    ]
    return "; ".join(settings)


def _format_enums(*names: str) -> str:
    return ", ".join(f"GL_{_GL_NAMES.get(name, name.upper())}" for name in names)
