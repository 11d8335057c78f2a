"""Shader functions with NumPy's semantics, for operations that a GPU lacks or defines differently."""

from typing import NamedTuple

from ndotl.codegen.text.definitions import Definition, DefinitionTable
from ndotl.codegen.text.languages import format_block, format_type_name
from ndotl.ir.graph import FLOAT, INT, UINT


class Polyfill(NamedTuple):
    parameters: str  # one letter each
    formula: str
    comment: str = ""
    references: tuple[str, ...] = ()


_DTYPES = {"whole": INT, "unsigned": UINT}  # by the first word of a polyfill's name
_SERIES = "The series avoids cancellation near 0."
POLYFILLS = {
    "square": Polyfill("x", "x * x"),
    "safe_pow": Polyfill("xy", "y == 0.0 ? 1.0 : pow(x, y)", "pow(0, 0) is undefined on a GPU."),
    "signed_pow": Polyfill(
        "xy",
        "y == 0.0 ? 1.0 : pow(abs(x), y) * (x < 0.0 && frac(0.5 * y) == 0.5 ? -1.0 : 1.0)",
        "pow is undefined on a GPU for a negative x, and for pow(0, 0).",
    ),
    "safe_normalize": Polyfill(
        "x", "x * rsqrt(max(dot(x, x), 1.1754944e-38))", "Returns zero for a zero vector, where normalize returns NaN."
    ),
    "copysign": Polyfill("xy", "asint(y) < 0 ? -abs(x) : abs(x)", "The magnitude of x with the sign of y."),
    "floored_mod": Polyfill("xy", "x - floor(x / y) * y", "The remainder with the sign of y."),
    "floored_divide": Polyfill("xy", "floor(x / y)"),
    "truncated_mod": Polyfill("xy", "x - trunc(x / y) * y", "The remainder with the sign of x."),
    "exp_minus_one": Polyfill("x", "abs(x) < 0.03 ? x * (1.0 + x * (0.5 + x / 6.0)) : exp(x) - 1.0", _SERIES),
    "log_one_plus": Polyfill("x", "abs(x) < 0.03 ? x * (1.0 - x * (0.5 - x / 3.0)) : log(1.0 + x)", _SERIES),
    "log_base_10": Polyfill("x", "log2(x) * 0.30103"),
    "cube_root": Polyfill("x", "x < 0.0 ? -pow(abs(x), 1.0 / 3.0) : pow(abs(x), 1.0 / 3.0)"),
    "hypotenuse": Polyfill("xy", "sqrt(x * x + y * y)"),
    "whole_divide": Polyfill(
        "xy",
        "y == 0 ? 0 : (x < 0) == (y < 0) ? abs(x) / abs(y) : -((abs(x) + abs(y) - 1) / abs(y))",
        "Rounds down. A GPU's integer division truncates, or is undefined for negative operands.",
    ),
    "whole_mod": Polyfill(
        "xy", "y == 0 ? 0 : x - whole_divide(x, y) * y", "The remainder with the sign of y.", ("whole_divide",)
    ),
    "unsigned_divide": Polyfill("xy", "y == 0u ? 0u : x / y"),
    "unsigned_mod": Polyfill("xy", "y == 0u ? 0u : x % y"),
    "whole_truncated_mod": Polyfill(
        "xy", "y == 0 ? 0 : (x < 0 ? -1 : 1) * (abs(x) % abs(y))", "The remainder with the sign of x."
    ),
}


def define_polyfill(definitions: DefinitionTable, name: str, width: int) -> None:
    """Adds the overload of `name` for vectors of `width` components."""
    parameters, formula, comment, references = POLYFILLS[name]
    for reference in references:
        define_polyfill(definitions, reference, 1)
    is_scalar_only = "?" in formula

    def format_overload(width: int) -> str:
        type_name, result = format_type_name(width, _DTYPES.get(name.partition("_")[0], FLOAT)), formula
        if width > 1 and is_scalar_only:
            calls = (f"{name}({', '.join(f'{letter}.{axis}' for letter in parameters)})" for axis in "xyzw"[:width])
            result = f"{type_name}({', '.join(calls)})"
        signature = f"{type_name} {name}({', '.join(f'{type_name} {letter}' for letter in parameters)})"
        return format_block(signature, [f"return {result};"])

    widths = definitions.overload_widths.setdefault(name, set())
    widths |= {1, width} if is_scalar_only else {width}
    text = f"// {comment}\n" * bool(comment) + "\n\n".join(map(format_overload, sorted(widths)))
    definitions.define(Definition(name, text, references))
