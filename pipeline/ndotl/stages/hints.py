"""The NumPy spelling of the HLSL or scalar Python that made a stage raise an exception."""

import re
import traceback

from ndotl import shading

_SWIZZLE_INDICES = {letter: index for letters in ("xyzw", "rgba") for index, letter in enumerate(letters)}

_NAME_REPLACEMENTS = {
    "frac": "x - np.floor(x)", "clamp": "np.clip", "rsqrt": "1 / np.sqrt(x)", "atan2": "np.arctan2", "mix": "lerp",
    "distance": "length(a - b)", "tex2D": "surface.sample(texture)", "_Time": "surface.time",
    **{name: f"np.{name}" for name in ("sin", "cos", "tan", "sqrt", "exp", "exp2", "log", "log2", "floor", "ceil")},
    **{f"{scalar}{width}": "vector" for scalar in ("float", "half", "fixed", "vec") for width in (2, 3, 4)},
}  # fmt: skip

# A pattern of the message, one of the source line, and the hint. The first match wins.
_LINE_HINTS = (
    (r"truth value|axis|integer|index", r"(?<![\w.])(?:np\.)?(max|min)\([^=]*,", r"use np.\1imum(a, b) for arrays"),
    (r"truth value", r"\bif\b", "each fragment has its own condition, so use np.where(condition, a, b)"),
    (r"truth value", r"\b(and|or|not)\b", "combine conditions on arrays with &, | and ~"),
    (r"converted to Python scalars", r"\bmath\.(\w+)", r"use np.\1 for arrays"),
    (r"not aligned", r"\bnp\.dot\(", "np.dot is a matrix product; use ndotl.shading.dot"),
)


def format_stage_exception(error: BaseException, frame: traceback.FrameSummary | None) -> str:
    """The message of `error`, and a hint if `frame`'s line has a common mistake."""
    message, hint = str(error).strip(), _find_hint(error, (frame and frame.line) or "")
    return f"{message.partition('. Use a.any()')[0]}; {hint}" if hint else message


def _find_hint(error: BaseException, line: str) -> str | None:
    if isinstance(error, NameError) and error.name in shading.__all__:
        return f"import {error.name} from ndotl.shading"
    if isinstance(error, NameError) and error.name in _NAME_REPLACEMENTS:
        return f"use {_NAME_REPLACEMENTS[error.name]}"
    if isinstance(error, AttributeError) and re.fullmatch(r"[xyzw]{1,4}|[rgba]{1,4}", error.name or ""):
        return f"arrays have no swizzles, so use [..., {[_SWIZZLE_INDICES[letter] for letter in error.name or '']}]"
    for message_pattern, line_pattern, hint in _LINE_HINTS:
        if re.search(message_pattern, str(error)) and (match := re.search(line_pattern, line)):
            return match.expand(hint)
    return None
