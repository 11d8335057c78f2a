from dataclasses import dataclass
from typing import Literal

import numpy as np

import ndotl
from ndotl.shading import Array, saturate, vector

Factor = Literal[
    "zero", "one", "src_color", "src_alpha", "dst_color", "dst_alpha", "one_minus_src_color", "one_minus_src_alpha",
    "one_minus_dst_color", "one_minus_dst_alpha", "src_alpha_saturate",
]  # fmt: skip
Operation = Literal["add", "sub", "rev_sub", "min", "max"]


@dataclass(frozen=True)
class Factors(ndotl.Blend):
    """Blends as ShaderLab's `Blend` and `BlendOp` commands do.

    op(src · `source`, dst · `destination`); `min` and `max` ignore the factors, as in Direct3D. An image file keeps
    the alpha that a display ignores, so alpha has separate factors, which default to source over destination.

    ```yaml
    pipeline:
      passes:
        - {lights: main}
        - {lights: additional, blend: {use: factors, source: one_minus_dst_color, destination: one}}
    ```
    """

    obeys = ("alpha_in_range",)

    source: Factor = "one"  # multiplies the source colour
    destination: Factor = "zero"  # multiplies the destination colour
    op: Operation = "add"  # `sub` is src − dst, and `rev_sub` is dst − src
    source_alpha: Factor = "one"  # multiplies the source alpha
    destination_alpha: Factor = "one_minus_src_alpha"  # multiplies the destination alpha
    op_alpha: Operation = "add"  # combines the two alphas

    def combine(self, source: Array, destination: Array) -> Array:
        color = _apply_blend_equation(self.op, self.source, self.destination, source, destination)
        alpha = _apply_blend_equation(self.op_alpha, self.source_alpha, self.destination_alpha, source, destination)
        return vector(color[..., :3], saturate(alpha[..., 3:]))


def _apply_blend_equation(
    op: Operation, source_factor: Factor, destination_factor: Factor, src: Array, dst: Array
) -> Array:
    if op in ("min", "max"):
        return np.minimum(src, dst) if op == "min" else np.maximum(src, dst)
    src, dst = src * _evaluate_factor(source_factor, src, dst), dst * _evaluate_factor(destination_factor, src, dst)
    return src + dst if op == "add" else src - dst if op == "sub" else dst - src


def _evaluate_factor(name: str, src: Array, dst: Array) -> Array:
    if name.startswith("one_minus_"):
        return 1 - _evaluate_factor(name.removeprefix("one_minus_"), src, dst)
    src_alpha, dst_alpha = src[..., 3:], dst[..., 3:]
    if name == "src_alpha_saturate":
        saturated = np.minimum(src_alpha, 1 - dst_alpha)
        return vector(saturated, saturated, saturated, 1)
    factors = {"zero": 0, "one": 1, "src_color": src, "src_alpha": src_alpha, "dst_color": dst, "dst_alpha": dst_alpha}
    return factors[name]
