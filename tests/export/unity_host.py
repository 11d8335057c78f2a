"""Parses exported ShaderLab, and runs a pass's `vert` and `frag` on llvmpipe against unity_stubs.hlsl."""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import numpy as np

from export.gl_functions import FULLSCREEN_VERTEX_SHADER, cross_compile_hlsl
from export.gl_host import get_gl_context

ENGINE_STUBS = (Path(__file__).parent / "unity_stubs.hlsl").read_text()


class ShaderPass(NamedTuple):
    light_mode: str
    states: str
    program: str


def parse_passes(shader):
    pattern = r'"LightMode" = "(\w+)"[^}]*\}(.*?)(?:CG|HLSL)PROGRAM(.*?)END(?:CG|HLSL)'
    return [ShaderPass(*match) for match in re.findall(pattern, shader, re.S)]


def run_pass(shader, light_mode, keywords, statements, directory):
    """The float4 that `statements` return. They may assign uniforms, and use the zeroed structs `v` and `i`."""
    gl = get_gl_context()
    shared = re.search(r"(?:CG|HLSL)INCLUDE(.*?)END(?:CG|HLSL)", shader, re.S)[1]
    (program,) = (each.program for each in parse_passes(shader) if each.light_mode == light_mode)
    code = re.sub(r"#(include|pragma).*", "", dedent(shared) + dedent(program))
    code = re.sub(r"CBUFFER_START\(\w+\)(.*?)CBUFFER_END", lambda match: dedent(match[1]), code, flags=re.S)
    keywords = [*keywords, "BUILT_IN"] if "CGINCLUDE" in shader else keywords
    code = "".join(f"#define {keyword} 1\n" for keyword in keywords) + ENGINE_STUBS + code
    code = re.sub(r"^(?=(float\w*|uint) [\w, \[\]]+;$)", "static ", code, flags=re.M)  # makes uniforms assignable
    code += f"float4 main() : SV_Target {{ Attributes v = (Attributes)0; Varyings i = (Varyings)0; {statements} }}"
    target = gl.framebuffer(gl.texture((1, 1), 4, dtype="f4"))
    target.use()
    gl.enable_only(0)
    gl.vertex_array(
        gl.program(vertex_shader=FULLSCREEN_VERTEX_SHADER, fragment_shader=cross_compile_hlsl(code, directory)), []
    ).render(vertices=3)
    return np.frombuffer(target.read(components=4, dtype="f4"), "f4")
