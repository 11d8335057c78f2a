"""pyrender's lights. Each shines from its node's origin, along its −Z."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from ndotl.pyrender.attributes import ConvertedAttributes, Converters, make_color_converter


class Light(ConvertedAttributes):
    _converters: ClassVar[Converters] = {
        "color": make_color_converter(3, 1.0),
        "intensity": lambda value: 1.0 if value is None else float(value),
    }
    color: Any
    intensity: Any
    name: str | None


@dataclass(eq=False)
class DirectionalLight(Light):
    color: Any = None
    intensity: Any = None
    name: str | None = None


@dataclass(eq=False)
class PointLight(Light):
    color: Any = None
    intensity: Any = None
    range: float | None = None  # pyrender ignores it
    name: str | None = None


@dataclass(eq=False)
class SpotLight(Light):
    color: Any = None
    intensity: Any = None
    range: float | None = None  # pyrender ignores it
    innerConeAngle: float = 0.0  # in radians from the axis
    outerConeAngle: float = math.pi / 4
    name: str | None = None
