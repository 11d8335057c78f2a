"""Converts a pass's ShaderLab render state and queue to the keys of an ndotl pass."""

import re
from collections.abc import Mapping
from typing import Any

from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError
from ndotl_plugins.shaderlab.language.model import Command, PropertyReference, StateValue

# In the order of Unity's C# enumerations, whose integers a property holds.
COMPARISONS = "disabled", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"
STENCIL_OPERATIONS = "keep", "zero", "replace", "incr_sat", "decr_sat", "invert", "incr_wrap", "decr_wrap"
BLEND_FACTORS = (
    "zero", "one", "dst_color", "src_color", "one_minus_dst_color", "src_alpha", "one_minus_src_color", "dst_alpha",
    "one_minus_dst_alpha", "src_alpha_saturate", "one_minus_src_alpha",
)  # fmt: skip
BLEND_OPERATIONS = "add", "sub", "rev_sub", "min", "max"
CULL_MODES = "off", "front", "back"
_SWITCHES = "off", "on"

_SYNONYMS = {
    "lequal": "lessequal", "gequal": "greaterequal", "false": "off", "true": "on", "none": "off",
    "subtract": "sub", "reversesubtract": "revsub",
}  # fmt: skip
_QUEUES = {
    "background": 1000, "geometry": 2000, "alphatest": 2450, "geometrylast": 2500, "transparent": 3000, "overlay": 4000,
}  # fmt: skip
_GLOBAL_VALUES = {"unity_GUIZTestMode": COMPARISONS.index("less_equal")}
_STENCIL_KEYS = {"comp": "compare", "pass": "on_pass", "fail": "on_fail", "zfail": "on_depth_fail"}


def parse_queue(tags: Mapping[str, str], location: Location) -> int:
    text = tags.get("queue", "geometry")
    match = re.fullmatch(r"([a-z]*)([+-]?\d{1,9})?", "".join(text.lower().split()))
    if match is None or (match[1] not in _QUEUES if match[1] else not match[2]):
        names = "Background, Geometry, AlphaTest, Transparent or Overlay"
        raise ShaderError(location, f'expected the Queue tag to be {names}, as in "Geometry+1", got "{text}"')
    return min(max(_QUEUES.get(match[1], 0) + int(match[2] or 0), 0), 5000)


class RenderState:
    """A pass's commands, with `values` for the properties that they refer to."""

    def __init__(self, commands: Mapping[str, Command], values: Mapping[str, Any]) -> None:
        self._commands, self._values = commands, values

    @property
    def cull(self) -> str:
        return self._get_choice("cull", CULL_MODES, "back").replace("off", "none")

    @property
    def depth_test(self) -> str:
        return self._get_comparison("ztest", "less_equal")

    @property
    def depth_write(self) -> bool:
        return self._get_choice("zwrite", _SWITCHES, "on") == "on"

    @property
    def alpha_to_mask(self) -> bool:
        return self._get_choice("alphatomask", _SWITCHES, "off") == "on"

    @property
    def writes_color(self) -> bool:
        blend = self.get_blend(False)
        return self._get_color_mask() != "none" and (blend.get("source"), blend.get("destination")) != ("zero", "one")

    def build_pass_keys(self, is_additive: bool) -> dict[str, Any]:
        return {
            "raster": {"use": "triangles", "cull": self.cull},
            "blend": {"use": "factors", **blend} if (blend := self.get_blend(is_additive)) else "replace",
            "depth_test": self.depth_test,
            "depth_write": self.depth_write,
            "depth_offset": [self._get_number("offset", 0, index) for index in range(2)],
            "color_mask": self._get_color_mask(),
            "stencil": self._get_stencil(),
        }

    def get_blend(self, is_additive: bool) -> dict[str, str]:
        """The parameters of the `factors` stage, or none if blending is off. Alpha is coverage unless it is given."""
        values = self._commands["blend"].values if "blend" in self._commands else ("off",)
        if values[0] == "off":
            return {}
        names = "source", "destination", "source_alpha", "destination_alpha"
        if len(values) not in (2, 4):
            raise ShaderError(self._commands["blend"].location, f"`Blend` takes 2 or 4 factors, got {len(values)}")
        blend = {
            name: self._get_choice("blend", BLEND_FACTORS, "", index) for index, name in enumerate(names[: len(values)])
        }
        blend |= {
            name: self._get_choice("blendop", BLEND_OPERATIONS, "add", index)
            for index, name in enumerate(("op", "op_alpha"))
        }
        if (blend["source"], blend["destination"], blend["op"]) == ("one", "zero", "add"):
            return {}
        return {"source_alpha": "zero", "destination_alpha": "one"} | blend if is_additive else blend

    def _get_color_mask(self) -> str:
        value = self._get_value("colormask", 0)
        if isinstance(value, str):
            if not set(value) <= set("rgba"):
                raise self._make_error("colormask", "0 or some of the letters RGBA", value)
            return value
        bits = 15 if value is None else int(value)
        return "".join(letter for letter, bit in zip("rgba", (8, 4, 2, 1), strict=True) if bits & bit) or "none"

    def _get_stencil(self) -> dict[str, Any] | None:
        front, back = (self._get_stencil_face(face) for face in ("front", "back"))
        if self.cull == "none" and front != back:
            location = next(command.location for key, command in self._commands.items() if key.startswith("stencil."))
            raise ShaderError(location, "with `Cull Off`, front and back faces must have the same stencil operations")
        stencil = back if self.cull == "front" else front
        if set(stencil.values()) == {"always", "keep"}:
            return None
        numbers = ("reference", "ref", 0), ("read_mask", "readmask", 255), ("write_mask", "writemask", 255)
        return stencil | {
            name: int(self._get_number(f"stencil.{key}", default)) & 255 for name, key, default in numbers
        }

    def _get_stencil_face(self, face: str) -> dict[str, str]:
        stencil = {}
        for word, name in _STENCIL_KEYS.items():
            key = f"stencil.{word}{face}" if f"stencil.{word}{face}" in self._commands else f"stencil.{word}"
            is_comparison = word == "comp"
            stencil[name] = (
                self._get_comparison(key, "always")
                if is_comparison
                else self._get_choice(key, STENCIL_OPERATIONS, "keep")
            )
        return stencil

    def _get_comparison(self, key: str, default: str) -> str:
        if self._get_value(key, 0) in ("off", "false"):
            return "always"
        return self._get_choice(key, COMPARISONS, default).replace("disabled", "always")

    def _get_choice(self, key: str, choices: tuple[str, ...], default: str, index: int = 0) -> str:
        value = self._get_value(key, index)
        if value is None:
            return default
        if isinstance(value, str):
            words = {choice.replace("_", ""): choice for choice in choices}
            if (choice := words.get(_SYNONYMS.get(value, value))) is not None:
                return choice
        elif 0 <= value < len(choices):
            return choices[int(value)]
        raise self._make_error(key, ", ".join(choice.title().replace("_", "") for choice in choices), value)

    def _get_number(self, key: str, default: float, index: int = 0) -> float:
        value = self._get_value(key, index)
        if isinstance(value, str):
            raise self._make_error(key, "a number", value)
        return default if value is None else value

    def _get_value(self, key: str, index: int) -> str | float | None:
        """As in Unity, a property that does not exist is 0."""
        values: tuple[StateValue, ...] = self._commands[key].values if key in self._commands else ()
        value = values[index] if index < len(values) else None
        if not isinstance(value, PropertyReference):
            return value
        numbers = self._values.get(value.name, [_GLOBAL_VALUES.get(value.name, 0)])
        if not hasattr(numbers, "__getitem__"):
            raise ShaderError(self._commands[key].location, f"the property `{value.name}` must be a number")
        return float(numbers[0])

    def _make_error(self, key: str, expected: str, value: str | float) -> ShaderError:
        return ShaderError(self._commands[key].location, f"`{key.replace('.', ' ')}` takes {expected}; got `{value}`")
