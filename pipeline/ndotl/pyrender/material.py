"""pyrender's materials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from ndotl.pyrender.attributes import ConvertedAttributes, Converters, make_color_converter, make_fraction_converter
from ndotl.pyrender.texture import Texture

# The channels that each texture attribute takes from an image.
TEXTURE_CHANNELS = frozendict(
    baseColorTexture="RGBA",
    metallicRoughnessTexture="GB",
    normalTexture="RGB",
    occlusionTexture="R",
    emissiveTexture="RGB",
)


def _make_texture_converter(channels: str) -> Callable[[Any], Texture | None]:
    return lambda value: value if isinstance(value, Texture | None) else Texture(source=value, source_channels=channels)


def _convert_alpha_mode(value: Any) -> str:
    if value not in (None, "OPAQUE", "MASK", "BLEND"):
        raise ValueError(f"expected OPAQUE, MASK or BLEND, got {value!r}")
    return value or "OPAQUE"


@dataclass(eq=False)
class Material(ConvertedAttributes):
    _converters: ClassVar[Converters] = {
        **{name: _make_texture_converter(channels) for name, channels in TEXTURE_CHANNELS.items()},
        "emissiveFactor": make_color_converter(3, 0.0),
        "alphaMode": _convert_alpha_mode,
        "alphaCutoff": make_fraction_converter(0.5),
        "baseColorFactor": make_color_converter(4, 1.0),
        "metallicFactor": make_fraction_converter(1.0),
        "roughnessFactor": make_fraction_converter(1.0),
    }

    name: str | None = None
    normalTexture: Any = None
    occlusionTexture: Any = None
    emissiveTexture: Any = None
    emissiveFactor: Any = None
    alphaMode: str | None = None  # pyrender draws MASK as OPAQUE
    alphaCutoff: float | None = None
    doubleSided: bool = False
    smooth: bool = True  # pyrender ignores it
    wireframe: bool = False


@dataclass(eq=False)
class MetallicRoughnessMaterial(Material):
    baseColorFactor: Any = None
    baseColorTexture: Any = None
    metallicFactor: float = 1.0
    roughnessFactor: float = 1.0
    metallicRoughnessTexture: Any = None
