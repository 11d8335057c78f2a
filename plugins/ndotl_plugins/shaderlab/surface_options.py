"""Parses `#pragma surface FUNCTION LIGHTING [OPTION ...]`."""

import difflib
import re
from dataclasses import dataclass, field

from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Pragma

_TRANSPARENCY = ("alpha", "alpha:auto", "alpha:blend", "alpha:fade", "alpha:premul", "decal:add", "decal:blend")
_FLAGS = (
    "addshadow", "fullforwardshadows", "halfasview", "keepalpha", "noambient", "nofog", "noforwardadd", "noshadow",
)  # fmt: skip
_NAMED_OPTIONS = ("alphatest", "finalcolor", "vertex")
# These concern lightmaps, deferred shading, instancing, or approximations that save time on a GPU.
_IGNORED = (
    "approxview", "dithercrossfade", "dualforward", "exclude_path", "finalgbuffer", "finalprepass", "interpolateview",
    "nodirlightmap", "nodynlightmap", "noinstancing", "nolightmap", "nolppv", "nometa", "noshadowmask",
    "novertexlights", "softvegetation", "tessphong",
)  # fmt: skip


@dataclass
class SurfaceOptions:
    surface_function: str
    lighting_model: str
    transparency: str | None = None  # one of `_TRANSPARENCY`
    flags: set[str] = field(default_factory=set)
    names: dict[str, str] = field(default_factory=dict)  # the identifier after each of `_NAMED_OPTIONS`


def parse_surface_options(pragma: Pragma) -> SurfaceOptions:
    words = re.sub(r"\s*:\s*", ":", " ".join(pragma.arguments[1:])).replace(";", " ").split()
    if len(words) < 2:
        raise ShaderError(
            pragma.location, "#pragma surface takes a function and a lighting model, as in `surf Lambert`"
        )
    options = SurfaceOptions(words[0], words[1])
    for word in words[2:]:
        key, _, name = word.partition(":")
        if word in _TRANSPARENCY:
            options.transparency = word
        elif word in _FLAGS:
            options.flags.add(word)
        elif key in _NAMED_OPTIONS:
            if not name.isidentifier():
                raise ShaderError(pragma.location, f"the option `{word}` needs an identifier after `{key}:`")
            options.names[key] = name
        elif key == "tessellate":
            raise ShaderError(pragma.location, f"tessellation is not supported: remove `{word}`")
        elif key not in _IGNORED:
            _reject_misspelling(pragma, word)
    return options


def _reject_misspelling(pragma: Pragma, word: str) -> None:
    """Unity only warns of an unknown option, so published shaders have some. One that resembles an option which
    changes the image is ambiguous, and is an error."""
    _, separator, name = word.partition(":")
    candidates = [*_TRANSPARENCY, *_FLAGS, *(f"{option}{separator}{name}" for option in _NAMED_OPTIONS)]
    if matches := difflib.get_close_matches(word.lower(), candidates, 1, cutoff=0.85):
        raise ShaderError(pragma.location, f"unknown surface option `{word}`; did you mean `{matches[0]}`?")
