"""The macros that Unity defines for a variant: its platform's, its pass's and its keywords."""

from collections.abc import Collection, Iterable, Iterator

from ndotl.shading import DIRECTIONAL, POINT, SPOT
from ndotl_plugins.shaderlab.hlsl.syntax import Pragma

PLATFORM_MACROS = frozendict(
    UNITY_VERSION="202230", SHADER_TARGET="50", SHADER_API_DESKTOP="1", UNITY_REVERSED_Z="1", UNITY_COMPILER_HLSL="1"
) | dict.fromkeys(("LIGHTMAP_OFF", "DIRLIGHTMAP_OFF", "DYNAMICLIGHTMAP_OFF"), "1")  # which older shaders test
_LIGHT_KEYWORDS = {
    DIRECTIONAL: ("DIRECTIONAL", "SHADOWS_SCREEN"),
    POINT: ("POINT", "SHADOWS_CUBE"),
    SPOT: ("SPOT", "SHADOWS_DEPTH"),
}
# Whether there is fog, a shadow or another light is known only at run time, so the variants that handle them are used.
_URP_KEYWORDS = "_MAIN_LIGHT_SHADOWS", "_ADDITIONAL_LIGHTS", "_ADDITIONAL_LIGHT_SHADOWS", "_SHADOWS_SOFT"
_LIGHT_TYPES = "DIRECTIONAL", "POINT", "SPOT"
_SHADOW_TYPES = "_", "SHADOWS_SCREEN", "SHADOWS_DEPTH", "SHADOWS_CUBE"
_SHORTCUTS: dict[str, Iterable[tuple[str, ...]]] = {
    "fwdbase": [("DIRECTIONAL",), ("_", "LIGHTPROBE_SH"), ("_", "SHADOWS_SCREEN")],
    "fwdbasealpha": [("DIRECTIONAL",), ("_", "LIGHTPROBE_SH")],
    "fwdadd": [_LIGHT_TYPES],
    "fwdadd_fullshadows": [_LIGHT_TYPES, _SHADOW_TYPES],
    "shadowcaster": [("SHADOWS_DEPTH",)],
    "fog": [("_", "FOG_LINEAR")],
}


def list_engine_keywords(light_mode: str, light_type: int, receives_shadows: bool) -> set[str]:
    light_keyword, shadow_keyword = _LIGHT_KEYWORDS[light_type]
    keywords = {light_keyword, "FOG_LINEAR", *_URP_KEYWORDS}
    if light_mode == "forwardbase":
        keywords.add("LIGHTPROBE_SH")
    return keywords | {shadow_keyword} if receives_shadows else keywords


def select_keywords(pragmas: Iterable[Pragma], enabled: Collection[str]) -> Iterator[str]:
    """From each set that a pragma declares, the first keyword that is enabled, or else the set's first."""
    skipped = {name for pragma in pragmas if pragma.arguments[:1] == ("skip_variants",) for name in pragma.arguments}
    for pragma in pragmas:
        for choices in _list_keyword_sets(*pragma.arguments or [""]):
            keyword = next((each for each in choices if each in enabled and each not in skipped), choices[0])
            if keyword.strip("_"):
                yield keyword


def _list_keyword_sets(directive: str, *keywords: str) -> Iterable[tuple[str, ...]]:
    if (shortcut := directive.removeprefix("multi_compile_")) in _SHORTCUTS:
        return _SHORTCUTS[shortcut]
    for suffix in "_vertex", "_fragment", "_local":
        directive = directive.removesuffix(suffix)
    if directive == "shader_feature" and len(keywords) == 1:
        return [("_", *keywords)]
    return [keywords] if keywords and directive in ("multi_compile", "shader_feature") else []
