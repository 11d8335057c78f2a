"""The shading library. Each function works along the last axis, on real and symbolic arrays alike."""

from collections.abc import Callable, Sequence

import numpy as np

from ndotl.events import Event, WatchSource, emit_event, is_recording, watch_filter, watch_interceptor
from ndotl.ir import Array, record_call, take, while_loop
from ndotl.ir.derivatives import differentiate
lazy from ndotl.shading.microfacets import (
    compute_schlick_weight,
    compute_smith_visibility,
    evaluate_ggx_distribution,
    scale_slope,
)
lazy from ndotl.shading.rays import RayHit, intersect_any, intersect_closest, offset_ray_origin, trace_transmittance
lazy from ndotl.shading.sampling import (
    build_basis,
    sample_cone,
    sample_cosine_hemisphere,
    sample_disk,
    sample_square,
    sum_samples,
)

__all__ = [
    "DIRECTIONAL", "POINT", "SPOT", "Array", "RayHit", "WatchSource", "build_basis", "compute_schlick_weight",
    "compute_smith_visibility", "cross", "ddx", "ddy", "dot", "evaluate_ggx_distribution", "fwidth", "interpolate",
    "intersect_any", "intersect_closest", "is_watching", "length", "lerp", "linear_to_srgb", "luminance", "normalize",
    "offset_ray_origin", "reflect", "run_for_vertex", "sample_cone", "sample_cosine_hemisphere", "sample_disk",
    "sample_square", "saturate", "scale_slope", "sh9", "smoothstep", "srgb_to_linear", "step", "sum_samples", "take",
    "trace_transmittance", "vector", "watch", "while_loop",
]  # fmt: skip

DIRECTIONAL, POINT, SPOT = 0, 1, 2

_TINY = float(np.finfo(np.float32).tiny)


@record_call
def dot(a: Array, b: Array) -> Array:
    """The dot product, with one component."""
    product = a * b
    total = product[..., :1]
    for index in range(1, product.shape[-1]):  # quicker than np.sum on a short axis
        total = total + product[..., index : index + 1]
    return total


@record_call
def cross(a: Array, b: Array) -> Array:
    return np.cross(a, b)


@record_call
def length(a: Array) -> Array:
    return np.sqrt(dot(a, a))


@record_call
def normalize(a: Array) -> Array:
    """The unit vector along `a`; zero stays zero."""
    return a * (1 / np.sqrt(np.maximum(dot(a, a), _TINY)))


@record_call
def reflect(incident: Array, normal: Array) -> Array:
    """As in HLSL, `incident` points at the surface."""
    return incident - 2 * dot(normal, incident) * normal


@record_call
def saturate(x: Array) -> Array:
    """`x` clamped to [0, 1]."""
    return np.minimum(np.maximum(x, 0.0), 1.0)


@record_call
def lerp(a: Array, b: Array, t: Array) -> Array:
    """`a` at t = 0 and `b` at t = 1."""
    return a + (b - a) * t


@record_call
def step(edge: Array, x: Array) -> Array:
    """1 where x ≥ edge, else 0."""
    return np.greater_equal(x, edge).astype(np.float32)


@record_call
def smoothstep(low: Array, high: Array, x: Array) -> Array:
    """Eases from 0 at `low` to 1 at `high`."""
    t = saturate((x - low) / (high - low))
    return t * t * (3 - 2 * t)


@record_call
def ddx(value: Array) -> Array:
    """The change in `value` from this pixel to the one on its right."""
    return differentiate(value, 0)


@record_call
def ddy(value: Array) -> Array:
    """The change in `value` from this pixel to the one below."""
    return differentiate(value, 1)


def fwidth(value: Array) -> Array:
    return np.abs(ddx(value)) + np.abs(ddy(value))


def vector(*parts: Array) -> Array:
    """Numbers and vectors joined into one, like HLSL's `float4(rgb, 1)`."""
    arrays = [part if hasattr(part, "shape") else np.asarray(part, np.float32) for part in parts]
    batch = np.broadcast_shapes(*(part.shape[:-1] for part in arrays))
    return np.concatenate([np.broadcast_to(part, (*batch, *(part.shape[-1:] or (1,)))) for part in arrays], axis=-1)


def watch(name: str | None, value: Array, *, where: Array = True, source: WatchSource | None = None) -> Array:
    """Returns `value`, and lets `ndotl probe` print it and `ndotl render --show NAME` display it `where` it applies.

    A NaN that first appears in `value` is attributed to `source`, which is all that a `name` of None does.
    """
    if intercept := watch_interceptor.get():
        return intercept(name, value, source)
    if name is not None and is_recording(Event.WATCH) and watch_filter.get()(str(name)):
        _record_watch(name, value, where, source)
    return value


@emit_event(Event.WATCH)
def _record_watch(name: str, value: Array, where: Array, source: WatchSource | None) -> None:
    pass


def is_watching() -> bool:
    """Whether a debugger is running this code. Otherwise `watch` has no effect."""
    return is_recording(Event.WATCH) or watch_interceptor.get() is not None


@emit_event(Event.VERTEX)
def run_for_vertex[Result](index: int, function: Callable[[], Result], /) -> Result:
    """Returns `function()`, whose watches belong to vertex `index` of the triangle that is being shaded."""
    return function()


def interpolate(corners: Sequence[Array], weights: Array) -> Array:
    """Barycentric interpolation of three vertices' values, which is exact if they are equal."""
    first, second, third = corners
    return first + (second - first) * weights[..., 1:2] + (third - first) * weights[..., 2:3]


def luminance(color: Array) -> Array:
    """The relative luminance of linear RGB (Rec. 709)."""
    return dot(color, np.array([0.2126, 0.7152, 0.0722], np.float32))


def sh9(coefficients: Sequence[Array], direction: Array) -> Array:
    """Nine colours summed over the basis 1, y, z, x, xy, yz, 3z² − 1, zx, x² − y²."""
    x, y, z = direction[..., 0:1], direction[..., 1:2], direction[..., 2:3]
    total = coefficients[0]
    for index, basis in enumerate((y, z, x, x * y, y * z, 3 * z * z - 1, z * x, x * x - y * y), start=1):
        total = total + coefficients[index] * basis
    return total


def srgb_to_linear(color: Array) -> Array:
    return np.where(color <= 0.04045, color / 12.92, ((np.maximum(color, 0.04045) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(color: Array) -> Array:
    return np.where(color <= 0.0031308, color * 12.92, 1.055 * np.maximum(color, 0.0031308) ** (1 / 2.4) - 0.055)
