"""The syntax of GLSL and HLSL. Source that both share is written in HLSL, and translated token by token."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.ir.graph import FLOAT

_SCALAR_TYPES = {"f": "float", "i": "int", "u": "uint", "b": "bool"}  # by dtype kind
_GLSL_VECTOR_TYPES = {"float": "vec", "int": "ivec", "uint": "uvec", "bool": "bvec"}
_GLSL_TOKENS = {
    "lerp": "mix", "frac": "fract", "rsqrt": "inversesqrt", "atan2": "atan", "round": "roundEven", "ddx": "dFdx",
    "ddy": "dFdy", "asint": "floatBitsToInt", "asfloat": "uintBitsToFloat", "nointerpolation": "flat",
    "static const": "const",
    **{f"{scalar}{n}": f"{vector}{n}" for scalar, vector in _GLSL_VECTOR_TYPES.items() for n in "234"},
}  # fmt: skip
_HLSL_TOKEN = re.compile(rf"//.*|\b({'|'.join(_GLSL_TOKENS)})\b")


@dataclass(frozen=True)
class ShadingLanguage:
    """A shading language, with an engine's syntax for declaring and sampling textures."""

    is_glsl: bool
    texture_declaration_format: str  # these formats take the texture's name, the UV, then a level or two derivatives
    sample_format: str
    sample_level_format: str
    sample_gradient_format: str

    def translate_hlsl(self, text: str) -> str:
        return _HLSL_TOKEN.sub(lambda match: _GLSL_TOKENS.get(match[0], match[0]), text) if self.is_glsl else text

    def get_bitcast_name(self, source: np.dtype[Any], target: np.dtype[Any], width: int) -> str:
        source_name, target_name = format_type_name(1, source), format_type_name(1, target)
        if not self.is_glsl:
            return f"as{target_name}"
        is_integer_cast = FLOAT not in (source, target)  # GLSL's constructors preserve an integer's bits
        return format_type_name(width, target) if is_integer_cast else f"{source_name}BitsTo{target_name.title()}"

    def declare_struct_variable(self, struct: str, name: str) -> str:
        """Declares a struct of which only some fields will be set."""
        return f"{struct} {name};" if self.is_glsl else f"{struct} {name} = ({struct})0;"


def narrow_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype of at most 32 bits that a shader uses for `dtype`."""
    return np.dtype(f"{dtype.kind}4") if dtype.itemsize > 4 else dtype


def format_type_name(width: int, dtype: np.dtype[Any] = FLOAT) -> str:
    return _SCALAR_TYPES[dtype.kind] + (str(width) if width > 1 else "")


def format_number(value: Any) -> str:
    """The shortest literal that parses to the same value."""
    if isinstance(value, np.bool_ | np.integer):
        return str(value).lower() + "u" * isinstance(value, np.unsignedinteger)
    value = np.float32(value)
    if not np.isfinite(value):
        return f"asfloat(0x{int(value.view(np.uint32)):08X}u)"
    if value and not 1e-4 <= abs(value) < 1e7:
        return np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")
    return np.format_float_positional(value, trim="0")


def format_literal(values: Any, language: ShadingLanguage) -> str:
    parts = [format_number(value) for value in values]
    if len(parts) == 1:
        return parts[0]
    arguments = parts[:1] if language.is_glsl and len(set(parts)) == 1 else parts
    return f"{format_type_name(len(parts), values.dtype)}({', '.join(arguments)})"


def indent_lines(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for text in lines for line in text.split("\n")]


def format_block(header: str, lines: Iterable[str], suffix: str = "") -> str:
    return "\n".join([header, "{", *indent_lines(lines), f"}}{suffix}"])
