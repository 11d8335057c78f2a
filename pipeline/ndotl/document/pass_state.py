"""A pass's depth, stencil, colour mask and queue settings, with ShaderLab's values."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ndotl.document.config_model import ConfigModel
from ndotl.document.values import FieldError, format_value, make_enum_validator, parse_enum_value

QUEUES = {"background": 1000, "geometry": 2000, "alpha_test": 2450, "transparent": 3000, "overlay": 4000}

DepthTest = Literal["less", "less_equal", "equal", "greater_equal", "greater", "not_equal", "always", "never"]
StencilOperation = Literal["keep", "zero", "replace", "incr_sat", "decr_sat", "invert", "incr_wrap", "decr_wrap"]
Comparison = Annotated[DepthTest, make_enum_validator(DepthTest)]
_Operation = Annotated[StencilOperation, make_enum_validator(StencilOperation)]
_Byte = Annotated[int, Field(ge=0, le=255)]


class StencilConfig(ConfigModel):
    """A fragment passes if `reference & read_mask` and the stored value's masked bits satisfy `compare`."""

    reference: _Byte = 0
    compare: Comparison = "always"
    on_pass: _Operation = "keep"
    on_fail: _Operation = "keep"
    on_depth_fail: _Operation = "keep"
    read_mask: _Byte = 255
    write_mask: _Byte = 255


def _parse_color_mask(value: Any) -> str:
    letters = "" if value == 0 or str(value).lower() in ("none", "0") else str(value).lower()
    if not set(letters) <= set("rgba"):
        raise FieldError(f"expected `none` or some of the letters rgba, got {format_value(value)}")
    return "".join(letter for letter in "rgba" if letter in letters) or "none"


def _parse_queue(value: Any) -> Any:
    if isinstance(value, bool):
        raise FieldError(f"expected an integer or a queue's name, got {value}")
    if isinstance(value, str) and (match := re.fullmatch(r"([A-Za-z_ -]+?)\s*([+-]\s*\d{1,9})?", value.strip())):
        return QUEUES[parse_enum_value(match[1], tuple(QUEUES))] + int("".join((match[2] or "0").split()))
    return value


ColorMask = Annotated[str, BeforeValidator(_parse_color_mask, json_schema_input_type=str | Literal[0])]
Queue = Annotated[int, Field(ge=0, le=5000), BeforeValidator(_parse_queue, json_schema_input_type=int | str)]
