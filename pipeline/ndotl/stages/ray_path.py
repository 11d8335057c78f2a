"""What a `refraction` stage is given."""

from typing import Protocol

from ndotl.ir import Array
from ndotl.stages.values import SurfacePoint

LIGHT_WIDTH = 6  # of traced light: its RGB, then the RGB share of the background in it


class RayPath(Protocol):
    """The path from the camera to a point on glass. The light that it returns may be added, and scaled by a number."""

    no_light: Array
    is_volume: Array  # the material has a thickness, so its mesh bounds a solid
    depth: Array  # the number of surfaces before this one
    reflection_count: Array  # those of them that reflected it
    importance: Array  # the product of the `importance` of its rays
    split_count: Array  # the number of paths that share its pixel
    wavelength: Array  # in nanometres; 0 while it carries all three colours
    pixel_sample_count: Array  # the rays that anti-aliasing needs: `output.samples` at depth 0, else 1

    def shift_surface(self, surface: SurfacePoint, offset: Array) -> SurfacePoint:
        """`surface`, `offset` pixels from its centre, but within its triangle. Only depth 0 is shifted."""

    def look_up_environment(self, direction: Array, roughness: Array) -> Array:
        """The light from a direction, with no ray."""

    def trace_ray(
        self,
        surface: SurfacePoint,
        direction: Array,
        weight: Array,
        *,
        is_reflected: bool = False,
        is_traced: Array = True,
        importance: Array = 1.0,
        spread: Array = 0.0,
        absorption: Array = 0.0,
        wavelength: Array = 0.0,
        count: Array = 1.0,
    ) -> Array:
        """RGB `weight` times the light that arrives from `direction`, as one of `count` samples.

        A ray that leaves the scene, or that is not `is_traced`, sees the background; once reflected, the environment.
        `spread` is the half-angle, in radians, over which maps and the environment are blurred. `absorption` is the
        coefficient of the medium up to the next surface, or over `surface.thickness` if there is none.
        """
