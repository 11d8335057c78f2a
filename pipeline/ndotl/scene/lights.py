"""Packs a document's lights into arrays, and provides the default studio rig."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.document.models import LightConfig
from ndotl.document.studio import RigLight
from ndotl.document.values import MAX_FLOAT
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.colors import convert_to_working_rgba
from ndotl.scene.layout import pack_layer_mask
from ndotl.scene.scene import Illumination
from ndotl.scene.settings import SceneSettings
from ndotl.scene.transforms import Axes, compute_euler_axes, negate, normalize, subtract
from ndotl.scene.view import ORIGIN, Vector, View
from ndotl.shading import DIRECTIONAL, POINT, SPOT
from ndotl.stages.selection import Lamps

_TYPES = {"directional": DIRECTIONAL, "point": POINT, "spot": SPOT}
_IMPORTANCE = {"important": 1, "auto": 0, "not_important": -1}
_FIELD_DTYPES = np.int32, *(np.float32,) * 6, np.bool_, np.int32, np.int32, np.float32  # of `Lamps`


def compute_light_direction(light: LightConfig, unity: bool) -> Vector:
    """The unit direction in which the light travels."""
    if light.direction is not None:
        return normalize(light.direction)
    if light.look_at is not None and light.look_at != light.position:
        return normalize(subtract(light.look_at, light.position))
    return negate(compute_euler_axes(light.rotation or (0, 0, 0), unity)[2])


def pack_lights(lights: Sequence[LightConfig], linear: bool, unity: bool, origin: Vector = ORIGIN) -> Lamps:
    """Positions are relative to the floating `origin`."""
    rows = [_pack_light(light, linear, unity, origin) for light in lights]
    columns: list[Any] = [np.array([row[index] for row in rows], dtype) for index, dtype in enumerate(_FIELD_DTYPES)]
    columns[1:4] = (column.reshape(-1, 3) for column in columns[1:4])
    return Lamps(*columns)


def _pack_light(light: LightConfig, linear: bool, unity: bool, origin: Vector) -> tuple[Any, ...]:
    inner_angle = 0.8 * light.angle if light.inner_angle is None else light.inner_angle
    return (
        _TYPES[light.type],
        subtract(light.position, origin),
        compute_light_direction(light, unity),
        [min(channel * light.intensity, MAX_FLOAT) for channel in convert_to_working_rgba(light.color, linear)[:3]],
        light.range,
        math.cos(math.radians(inner_angle) / 2),
        math.cos(math.radians(light.angle) / 2),
        light.shadows,
        pack_layer_mask(light.layers),
        _IMPORTANCE[light.importance],
        math.sin(math.radians(light.angular_size) / 2) if light.type == "directional" else light.radius,
    )


class IlluminationFactory:
    """Provides functions from a view to its `Illumination`, which is one object for as long as it is unchanged."""

    def __init__(self) -> None:
        self._pack_lights, self._combine = IdentityMemoizer(pack_lights), IdentityMemoizer(Illumination)
        self._build_studio_rig = IdentityMemoizer(_build_studio_rig)

    def bind_lights(
        self, lights: tuple[LightConfig, ...], sky: Sky, settings: SceneSettings
    ) -> Callable[[View], Illumination]:
        pack = partial(self._pack_lights, lights=lights, linear=settings.linear, unity=settings.unity)
        illuminate = IdentityMemoizer(lambda origin: self._combine(pack(origin=origin), sky))
        return lambda view: illuminate(view.origin)

    def get_studio_rig(self, rig: tuple[RigLight, ...], view: View) -> Illumination:
        return self._build_studio_rig(rig, axes=(view.right, view.up, view.back))


def _build_studio_rig(rig: tuple[RigLight, ...], axes: Axes) -> Illumination:
    """Lights and a sky that rotate with the camera, so that every view has the same illumination."""
    rotation, lights = np.array(axes, np.float32), _get_view_space_rig(rig)
    rotated = replace(lights, direction=np.einsum("lk,kj->lj", lights.direction, rotation))
    return Illumination(rotated, Sky.studio().turned(rotation))


@cache
def _get_view_space_rig(rig: tuple[RigLight, ...]) -> Lamps:
    lights = [LightConfig.model_construct(rotation=(-light.elevation, light.azimuth, 0)) for light in rig]
    colors = np.array([light.color for light in rig], np.float32)
    return replace(pack_lights(lights, linear=True, unity=False), color=colors)
