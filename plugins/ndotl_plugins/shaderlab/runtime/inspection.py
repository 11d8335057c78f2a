"""What a shader's text shows before it is compiled, whatever its keywords."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import ndotl
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText
from ndotl_plugins.shaderlab.language.model import Pass
from ndotl_plugins.shaderlab.runtime.includes import IncludeResolver
from ndotl_plugins.shaderlab.runtime.selection import PassSelection, get_light_mode
from ndotl_plugins.shaderlab.runtime.state import RenderState, parse_queue

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_INCLUDE = re.compile(r'#[ \t]*include\w*[ \t]*["<]([^"<>\n]+)[">]')
_DECLARATION = re.compile(
    r"\b(?:float|half|fixed|real|u?int|bool|sampler|Texture)\w*+(?:<\w+>)?\s++(_[\w\s,\[\]]*+)[;=]"
    r"|\b(?:TEXTURE|UNITY_DECLARE_|UNITY_DEFINE_INSTANCED_PROP)\w*+\s*+\(([\w\s,]*+)\)"
)
_UNIFORM_NAME = re.compile(r"\b_\w+")
_EFFECT_SOURCE = re.compile(r"\b(_MainTex|_BlitTexture|Blit\.hlsl|_CameraDepth(Normals)?Texture)\b")
_EFFECT_HELPER = re.compile(r"\b(appdata_img|vert_img)\b")
_EFFECT_INPUT = re.compile(r"\b(_MainTex_TexelSize|_CameraDepth(Normals)?Texture)\b")
_EFFECT_INCLUDE = re.compile(r"/(StdLib|Blit)\.hlsl\b")


def is_image_effect(selection: PassSelection, properties: Mapping[str, ndotl.ShaderProperty]) -> bool:
    """Unity has no mark for an image effect. Its template has the full-screen state, which some shaders omit."""
    subshader, passes = selection.subshader, selection.passes
    if any(each.program is None or get_light_mode(each) != "always" or each.is_implicit for each in passes):
        return False
    text = "\n".join(_COMMENT.sub(" ", source.text) for each in passes for source in _list_sources(each))
    if _EFFECT_INCLUDE.search(text):
        return True
    if parse_queue(subshader.tags, subshader.location) != parse_queue({}, subshader.location):
        return False
    if _EFFECT_HELPER.search(text) and _EFFECT_INPUT.search(text):
        return True
    defaults = {name: each.default for name, each in properties.items()}
    states = (RenderState(each.state, defaults) for each in passes)
    is_full_screen = all(
        each.depth_test == "always" and not each.depth_write and each.cull == "none" for each in states
    )
    return is_full_screen and bool(_EFFECT_SOURCE.search(text) or "_MainTex" in properties)


def find_uniform_names(selection: PassSelection, directory: ndotl.Folder) -> Iterator[str]:
    """Those that start with an underscore, in the passes and their includes, under any `#if`."""
    resolver, visited = IncludeResolver(directory), set[str]()
    pending = [source for each in selection.passes for source in _list_sources(each)]
    while pending:
        source = pending.pop()
        text = _COMMENT.sub(" ", source.text)
        for declarators, macro_arguments in _DECLARATION.findall(text):
            yield from _UNIFORM_NAME.findall(declarators or macro_arguments)
        for name in _INCLUDE.findall(text):
            with suppress(ShaderError):  # compilation reports it, if the `#include` is reached
                if (included := resolver(name, Location(source.file, 1, 1))).file not in visited:
                    visited.add(included.file)
                    pending.append(included)


def _list_sources(shader_pass: Pass) -> list[SourceText]:
    return [*shader_pass.includes, shader_pass.program.source] if shader_pass.program else []
