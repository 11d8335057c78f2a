"""Exposes a material's extensions as surface values."""

from collections.abc import Callable

from ndotl.ir import Array
from ndotl.stages.values import SurfacePoint
lazy from ndotl.assets.material import Material


def add_extension_values(
    point: SurfacePoint, material: Material, get_scale: Callable[[], Array] = lambda: 1.0
) -> SurfacePoint:
    """Returns `point` with the values of `material`'s extensions, before their maps are applied.

    `get_scale` returns the length of the mesh's unit in the scene.
    """
    values = material.get_extension_values()
    if "thickness" in values:
        values["thickness"] = lambda thickness=values["thickness"]: thickness * get_scale()
    if "anisotropy" in values:
        values["anisotropy_direction"] = lambda: material.compute_anisotropy_direction(point.tangent, point.bitangent)
    return point.with_defaults(values) if values else point
