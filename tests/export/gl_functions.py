"""Evaluates calls to exported functions on llvmpipe. HLSL is translated by glslang and SPIRV-Cross."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from export.gl_host import get_gl_context
from ndotl.codegen.text.definitions import SourceSection
from ndotl.codegen.text.functions import STRUCT_TYPES
from ndotl.codegen.text.languages import format_literal, format_type_name

FULLSCREEN_VERTEX_SHADER = (
    "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"
)


def cross_compile_hlsl(hlsl, directory):
    if not (shutil.which("glslangValidator") and shutil.which("spirv-cross")):
        pytest.skip("needs glslangValidator and spirv-cross")
    (directory / "a.hlsl").write_text(hlsl)
    for command in "glslangValidator -D -V -S frag -e main a.hlsl -o a.spv", "spirv-cross a.spv --version 330":
        process = subprocess.run(command.split(), cwd=directory, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr + hlsl
    return re.sub(r"layout\(binding = \d+\) ", "", process.stdout)


def evaluate_graphs(context, prelude, inputs, values, directory):
    """Evaluates each four-component symbol in `values`. `inputs` has an array for each variable and struct field."""
    gl, language, count = get_gl_context(), context.exporter.language, len(next(iter(inputs.values())))
    scope = context.writer.create_scope(["at", "data", "actual", *STRUCT_TYPES, *context.definitions])
    scope.add_references(*STRUCT_TYPES.values(), *inputs)
    lines = [f"{type_name} {name};" for name, type_name in STRUCT_TYPES.items()]
    for row, (name, array) in enumerate(inputs.items()):
        type_name = "" if "." in name else format_type_name(array.shape[1])
        lines.append(f"{type_name} {name} = FETCH({row}).{'xyzw'[: array.shape[1]]};")
    printed = context.writer.print_graph(scope, [value.node for value in values])
    lines += [*printed.lines, "float4 actual = float4(0, 0, 0, 0);"]
    lines += [f"if (int(at.y) == {row}) actual = {code};" for row, code in enumerate(printed.results)]
    body, (_, sections, uniforms) = "\n".join(lines), context.link(scope.references)
    constants = [
        f"static const {format_type_name(len(uniform.value))} {name} = "
        f"{'float4(1, 1, 0, 0)' if uniform.kind == 'implicit' else format_literal(uniform.value, language)};"
        for name, uniform in uniforms.items()
        if not uniform.is_texture
    ]
    definitions = (text for section in SourceSection if section != SourceSection.UNIFORMS for text in sections[section])
    code = "\n".join([prelude, *constants, *definitions])
    if language.is_glsl:
        fragment = language.translate_hlsl(
            "#version 330\n#define saturate(x) clamp(x, 0.0, 1.0)\nuniform sampler2D data; out vec4 drawn;\n"
            f"#define FETCH(row) texelFetch(data, ivec2(at.x, row), 0)\n{code}\n"
            f"void main() {{ vec4 at = gl_FragCoord; {body} drawn = actual; }}"
        )
    else:
        hlsl = f"Texture2D data;\n#define FETCH(row) data.Load(int3(at.x, row, 0))\n{code}\n"
        hlsl += f"float4 main(float4 at : SV_Position) : SV_Target {{ {body} return actual; }}"
        fragment = cross_compile_hlsl(hlsl, directory)
    target = gl.framebuffer(gl.texture((count, len(values)), 4, dtype="f4"))
    target.use()
    gl.enable_only(0)
    rows = np.array([np.pad(array, ((0, 0), (0, 4 - array.shape[1]))) for array in inputs.values()], "f4")
    gl.texture((count, len(rows)), 4, rows.tobytes(), dtype="f4").use(0)
    gl.vertex_array(gl.program(vertex_shader=FULLSCREEN_VERTEX_SHADER, fragment_shader=fragment), []).render(vertices=3)
    return np.frombuffer(target.read(components=4, dtype="f4"), "f4").reshape(-1, count, 4)
