"""A control: one document key that the page may override, and the values that it accepts."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ndotl.shading import linear_to_srgb


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    type: Literal["stage", "choice", "switch", "number", "integer", "vector", "color"]
    value: Any  # the initial value
    doc: str = ""
    options: dict[str, str] = field(default_factory=dict)  # names, each with its description
    slider_range: tuple[float, float] = (0, 1)  # a typed number may lie outside it
    is_cubic: bool = False  # the slider's scale is cubic, for finer control of small values
    stage: tuple[str, str] | None = None  # for a parameter: its stage's key and name
    implies_stage: bool = False  # the file names no stage, so an override of this parameter must name it

    def accepts_value(self, value: Any) -> bool:
        match self.type:
            case "stage" | "choice":
                return value in self.options
            case "color":
                return isinstance(value, str) and bool(re.fullmatch(r"#([0-9a-f]{2}){3,4}", value))
            case _:
                types = {"switch": (bool,), "integer": (int,), "number": (int, float), "vector": (tuple,)}
                return type(value) in types[self.type]


def is_addressable(name: str) -> bool:
    """Whether a dotted key can end in `name`."""
    return "." not in name and not name.removeprefix("-").isdecimal()


def compute_slider_range(value: float, low: float | None = None, high: float | None = None) -> tuple[float, float]:
    """Return a slider's bounds: `low` and `high` where given, or else round numbers that enclose `value`."""
    magnitude = 2 * abs(value) or 1
    decade = 10 ** math.floor(math.log10(magnitude))
    limit = next(step * decade for step in (1, 2, 5, 10) if step * decade >= magnitude)
    low = min(-limit, (high or 0) - limit) if low is None else low
    return low, max(limit, low + limit if low > 0 else limit) if high is None else high


def format_hex_color(color: Any, linear: bool) -> str:
    """Format a working-space `color` as sRGB hex, with its alpha unless that is 1."""
    components = np.clip(np.array(color, float), 0, 1)
    if linear:
        components[:3] = linear_to_srgb(components[:3])
    digits = np.rint(components * 255).astype(np.uint8).tobytes().hex()
    return f"#{digits[:6]}{digits[6:].removesuffix('ff')}"
