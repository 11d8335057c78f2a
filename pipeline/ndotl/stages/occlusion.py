"""What an `occlusion` stage is given and returns."""

from collections.abc import Callable
from typing import NamedTuple

from ndotl.ir import Array
from ndotl.shading.rays import RayHit
lazy from ndotl.assets.sky import Sky


class AmbientRay(NamedTuple):
    """A ray from a surface point towards the sky."""

    origin: Array
    direction: Array
    t_max: Array  # infinite for `ambient.shadows`, and 0 in a lane whose result is not used
    sky: Sky
    get_albedo: Callable[[RayHit], Array]  # a hit's base colour, blurred


class RayOcclusion(NamedTuple):
    """What lies between a ray's origin and the sky."""

    transmittance: Array  # RGB: the fraction of the sky's radiance that arrives
    distance: Array  # to the nearest blocker, for ambient occlusion
    radiance: Array  # RGB: what the blocker reflects, if nothing blocks its own ambient light
