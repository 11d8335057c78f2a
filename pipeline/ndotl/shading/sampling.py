"""Seeded low-discrepancy samples. They depend only on their arguments, so no thread count or frame changes them."""

from collections.abc import Callable
from math import pi, sqrt

import numpy as np

from ndotl.ir import Array, while_loop
from ndotl.limits import LOOP_ITERATIONS
from ndotl.shading import vector

_GOLDEN_STEP = (sqrt(5) - 1) / 2
# The R2 sequence's steps, and those of interleaved gradient noise: neighbouring pixels get distant shifts from each.
_X_STEPS = np.array([0.7548777, 0.5557134], np.float32)
_Y_STEPS = np.array([0.5698403, 0.3092692], np.float32)
_SEED_STEPS = np.array([sqrt(2) - 1, sqrt(3) - 1], np.float32)


def sample_square(index: Array, count: Array, pixel: Array | None = None, seed: Array = 0) -> Array:
    """Point `index` of a Fibonacci lattice of `count` points in [0, 1)², shifted for each `pixel` and `seed`."""
    shift = 0.5 + _SEED_STEPS * _convert_to_float(seed)
    if pixel is not None:
        cell = np.floor(pixel)
        shift = shift + _wrap_to_unit(cell[..., :1] * _X_STEPS) + _wrap_to_unit(cell[..., 1:] * _Y_STEPS)
    shift, index = _wrap_to_unit(shift), _convert_to_float(index)
    stratum = (index + shift[..., :1]) / _convert_to_float(count)
    return vector(np.minimum(stratum, np.float32(1 - 2**-24)), _wrap_to_unit(index * _GOLDEN_STEP + shift[..., 1:]))


def sum_samples(count: Array, evaluate_sample: Callable[[Array], Array], initial: Array | None = None) -> Array:
    """`initial` plus `evaluate_sample(index)` for each index below `count`, which may differ between fragments.

    It compiles to one loop. Without `initial`, one more call of `evaluate_sample` finds the sum's component count.
    """
    first_index = np.zeros(1, np.float32)
    if initial is None:
        initial = np.zeros(np.shape(evaluate_sample(first_index))[-1], np.float32)
    return while_loop(
        lambda index, total: index < count,
        lambda index, total: (index + 1, total + evaluate_sample(index)),
        (first_index, initial),
        LOOP_ITERATIONS,
    )[1]


def sample_disk(u: Array) -> Array:
    """Maps the unit square evenly to the unit disk."""
    angle = 2 * pi * u[..., 1:]
    return np.sqrt(u[..., :1]) * vector(np.cos(angle), np.sin(angle))


def sample_cosine_hemisphere(normal: Array, u: Array) -> Array:
    """A unit vector whose density is N·L/π."""
    return _rotate_from_z(normal, sample_disk(u), np.sqrt(1 - u[..., :1]))


def sample_cone(axis: Array, cos_angle: Array, u: Array) -> Array:
    """A unit vector, evenly distributed within the half-angle `arccos(cos_angle)` of `axis`."""
    sag = u[..., :1] * (1 - cos_angle)
    return _rotate_from_z(axis, sample_disk(vector(sag * (2 - sag), u[..., 1:])), 1 - sag)


def build_basis(axis: Array) -> tuple[Array, Array]:
    """Two unit vectors that form a right-handed orthonormal basis with the unit vector `axis` (Duff et al., 2017)."""
    x, y, z = axis[..., 0:1], axis[..., 1:2], axis[..., 2:3]
    sign = np.copysign(np.float32(1), z)
    scale = -1 / (sign + z)
    shear = x * y * scale
    return vector(1 + sign * x * x * scale, sign * shear, -sign * x), vector(shear, sign + y * y * scale, -y)


def _rotate_from_z(axis: Array, lateral: Array, height: Array) -> Array:
    tangent, bitangent = build_basis(axis)
    return tangent * lateral[..., :1] + bitangent * lateral[..., 1:] + axis * height


def _convert_to_float(value: Array) -> Array:
    return value.astype(np.float32) if hasattr(value, "astype") else np.full(1, value, np.float32)


def _wrap_to_unit(value: Array) -> Array:
    return value - np.floor(value)
