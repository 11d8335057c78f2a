"""The include files of Unity's built-in pipeline, and the natives through which they call ndotl's stages."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from ndotl.shading import Array, linear_to_srgb, luminance, srgb_to_linear
from ndotl_plugins.lighting._terms import compute_schlick_fresnel
from ndotl_plugins.lighting.gloss import Gloss
from ndotl_plugins.lighting.lambert import Lambert


def _shade_lambert(context: object, albedo: Array, normal: Array, direction: Array, radiance: Array) -> Array:
    surface: Any = SimpleNamespace(albedo=albedo, normal=normal)
    light: Any = SimpleNamespace(direction=direction, radiance=radiance)
    return Lambert().direct(surface, light)


def _shade_gloss(context: object, *arguments: Array) -> Array:
    albedo, normal, direction, radiance, view, specular, exponent = arguments
    surface: Any = SimpleNamespace(albedo=albedo, normal=normal, view=view, specular=specular)
    light: Any = SimpleNamespace(direction=direction, radiance=radiance)
    return Gloss(specular=exponent).direct(surface, light)


NATIVES: Mapping[str, Callable[..., Array]] = {
    "ndotl_srgb_to_linear": lambda context, color: srgb_to_linear(color),
    "ndotl_linear_to_srgb": lambda context, color: linear_to_srgb(color),
    "ndotl_compute_luminance": lambda context, color: luminance(color),
    "ndotl_compute_schlick_fresnel": lambda context, f0, cosine: compute_schlick_fresnel(f0, cosine),
    "ndotl_shade_lambert": _shade_lambert,
    "ndotl_shade_gloss": _shade_gloss,
}
