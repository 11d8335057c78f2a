"""Explains an undeclared name that is GLSL's, or that one of Unity's include files declares."""

import re
from functools import cache

from ndotl_plugins.shaderlab.hlsl.module import Module
from ndotl_plugins.shaderlab.hlsl.parser import parse_program
from ndotl_plugins.shaderlab.hlsl.source import Location, SourceText
from ndotl_plugins.shaderlab.runtime.includes import IncludeResolver, read_prelude
from ndotl_plugins.shaderlab.runtime.keywords import PLATFORM_MACROS

_HLSL_NAMES = {
    "mix": "lerp", "fract": "frac", "mod": "fmod", "inversesqrt": "rsqrt", "dFdx": "ddx", "dFdy": "ddy",
    "texture": "tex2D", "texture2D": "tex2D", "textureLod": "tex2Dlod", "textureCube": "texCUBE",
    **{f"{prefix}vec{size}": f"{base}{size}" for prefix, base in (("", "float"), ("i", "int")) for size in "234"},
    **{f"mat{size}": f"float{size}x{size}" for size in "234"},
}  # fmt: skip
_URP_LIBRARY = "Packages/com.unity.render-pipelines.universal/ShaderLibrary/"
# Each file's pipeline and language. A file precedes those that include it.
_HEADERS = {
    "the built-in pipeline": ("cg", ["UnityCG.cginc", "Lighting.cginc", "AutoLight.cginc", "UnityPBSLighting.cginc"]),
    "URP": ("hlsl", [f"{_URP_LIBRARY}Core.hlsl", f"{_URP_LIBRARY}Lighting.hlsl"]),
}
_MACRO_NAME = re.compile(r"^\s*#\s*define\s+(\w+)", re.MULTILINE)


def explain_name(name: str) -> str:
    """The end of an error message about `name`, or an empty string."""
    if name in _HLSL_NAMES:
        return f"; that is GLSL, and HLSL has `{_HLSL_NAMES[name]}`"
    hints = []
    for pipeline, (language, headers) in _HEADERS.items():
        if header := next((each for each in headers if name in _list_declared_names(each, language)), None):
            hints.append(f'; in {pipeline}, it needs `#include "{header}"`')
    return "".join(hints)


@cache
def _list_declared_names(header: str, language: str) -> frozenset[str]:
    resolver, sources = IncludeResolver(None), [*read_prelude(language)]

    def record_include(name: str, location: Location) -> SourceText:
        sources.append(resolver(name, location))
        return sources[-1]

    program = *sources, SourceText(f'#include "{header}"', "<hint>")
    module = Module(parse_program(program, PLATFORM_MACROS, record_include))
    macro_names = (name for source in sources for name in _MACRO_NAME.findall(source.text))
    return frozenset([*macro_names, *module.functions, *module.globals, *module.structs, *module.typedefs])
