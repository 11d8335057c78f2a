"""Describes a shader's Properties to ndotl, and finds the keywords that their values enable."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ndotl
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.language.model import Property
from ndotl_plugins.shaderlab.runtime import state

_DEFAULT_TEXELS = {
    "white": (1.0, 1.0, 1.0, 1.0),
    "black": (0.0, 0.0, 0.0, 1.0),
    "red": (1.0, 0.0, 0.0, 1.0),
    "bump": (0.5, 0.5, 1.0, 1.0),
}
GREY_TEXEL = 0.5, 0.5, 0.5, 1.0  # of any other texture that is not set
_TYPES: dict[str, Any] = {
    "float": "float", "range": "float", "int": "integer", "integer": "integer", "color": "color", "vector": "vector",
    "cube": "cube_map", "cubearray": "cube_map",
}  # fmt: skip
_MATERIAL_FIELDS = {
    "texture": {"_MainTex": "texture", "_BaseMap": "texture", "_BumpMap": "normal_map", "_NormalMap": "normal_map"},
    "color": {"_Color": "color", "_BaseColor": "color"},
}
_ENUMERATIONS = {
    "BlendMode": state.BLEND_FACTORS,
    "BlendOp": state.BLEND_OPERATIONS,
    "CompareFunction": state.COMPARISONS,
    "CullMode": state.CULL_MODES,
    "StencilOp": state.STENCIL_OPERATIONS,
}
_TOGGLES = "toggle", "materialtoggle", "toggleoff", "toggleui"


def describe_property(declaration: Property) -> ndotl.ShaderProperty:
    attributes, kind = dict(declaration.attributes), _TYPES.get(declaration.type, "texture")
    default, is_normal_map = declaration.default, declaration.default == "bump" or "normal" in attributes
    if isinstance(default, str):
        default = _DEFAULT_TEXELS.get(default, GREY_TEXEL)
    if kind in ("float", "integer"):
        kind = "toggle" if attributes.keys() & _TOGGLES else "integer" if "intrange" in attributes else kind
    material_field = _MATERIAL_FIELDS.get(kind, {}).get(declaration.name)
    if f"main{kind}" in attributes:  # [MainTexture] and [MainColor]
        material_field = kind
    if declaration.type in ("3d", "2darray"):
        material_field = None
    return ndotl.ShaderProperty(
        label=declaration.label,
        type=kind,
        default=default,
        range=declaration.range,
        choices=frozendict(_list_choices(declaration)),
        is_srgb=kind in ("color", "texture", "cube_map")
        and not is_normal_map
        and (kind != "color" or "hdr" not in attributes),
        is_hidden="hideininspector" in attributes,
        material_field=material_field,
        keywords=frozenset(
            keyword
            for value in range(2 + len(attributes.get("keywordenum", ())))
            for keyword in find_property_keywords([declaration], {declaration.name: [value]})
        ),
    )


def _list_choices(declaration: Property) -> list[tuple[str, float]]:
    attributes = dict(declaration.attributes)
    names, arguments = attributes.get("keywordenum", ()), attributes.get("enum", ())
    if len(arguments) == 1:
        names = _ENUMERATIONS.get(arguments[0].rpartition(".")[2], ())
    elif arguments:
        try:
            return [(name, float(value)) for name, value in zip(arguments[::2], arguments[1::2], strict=True)]
        except ValueError:
            raise ShaderError(
                declaration.location, "`[Enum]` takes a C# type, or pairs of a name and a number"
            ) from None
    return [(name, float(index)) for index, name in enumerate(names)]


def find_property_keywords(declarations: Sequence[Property], values: Mapping[str, Any]) -> Iterator[str]:
    """Those of `[Toggle]`, `[ToggleOff]` and `[KeywordEnum]`."""
    for declaration in declarations:
        if _TYPES.get(declaration.type) not in ("float", "integer"):
            continue
        prefix, value = declaration.name.upper(), float(values[declaration.name][0])
        for name, arguments in declaration.attributes:
            if name in ("toggle", "materialtoggle") and value != 0:
                yield arguments[0] if arguments else f"{prefix}_ON"
            elif name == "toggleoff" and value == 0:
                yield arguments[0] if arguments else f"{prefix}_OFF"
            elif name == "keywordenum" and 0 <= value < len(arguments):
                yield f"{prefix}_{arguments[int(value)]}".upper().replace(" ", "_")
