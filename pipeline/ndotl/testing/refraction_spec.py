"""Tests `refraction` stages on a path whose rays all miss, under a sky that varies with their direction."""

from typing import Any

import numpy as np

from ndotl.shading import Array, vector
from ndotl.stages.ray_path import LIGHT_WIDTH
from ndotl.stages.values import SurfacePoint
from ndotl.testing.extension_inputs import EXTENSION_INPUTS
from ndotl.testing.input_domains import StageArrays
from ndotl.testing.spec_types import ResultSpec, StageSpec
from ndotl.testing.stage_inputs import SURFACE_INPUTS, build_surface, build_surface_arrays

_VOLUME_NAMES = "ior", "transmission", "thickness", "attenuation_color", "attenuation_distance", "dispersion"


class _EmptyScenePath:
    """Implements `RayPath`."""

    no_light = np.zeros(LIGHT_WIDTH, np.float32)
    depth = reflection_count = wavelength = np.zeros(1, np.float32)
    importance = pixel_sample_count = np.ones(1, np.float32)
    split_count = np.full(1, 1024, np.float32)  # so that a stage takes few samples

    def __init__(self, surface: SurfacePoint) -> None:
        self.is_volume = surface.thickness > 0

    def shift_surface(self, surface: SurfacePoint, offset: Array) -> SurfacePoint:
        return surface

    def look_up_environment(self, direction: Array, roughness: Array) -> Array:
        return vector(1 + 0.1 * direction, 0, 0, 0)

    def trace_ray(self, surface: SurfacePoint, direction: Array, weight: Array, **options: Any) -> Array:
        tint = weight * np.exp(-options.get("absorption", np.float32(0)) * surface.thickness) * np.ones(3, np.float32)
        return self.look_up_environment(direction, 0) * vector(tint, tint)


def _compute_transmission(stage: Any, arrays: StageArrays, _: None) -> Array:
    surface = build_surface(arrays)
    return stage.transmit(surface, _EmptyScenePath(surface))


def _compute_reflection(stage: Any, arrays: StageArrays, _: None) -> Array:
    path = _EmptyScenePath(surface := build_surface(arrays))
    return stage.reflect(surface, path, surface.normal, surface.roughness, path.look_up_environment(surface.normal, 0))


_RESULTS = {
    "`transmit`": ResultSpec(LIGHT_WIDTH, _compute_transmission),
    "`reflect`": ResultSpec(LIGHT_WIDTH, _compute_reflection),
}
REFRACTION_SPEC = StageSpec(
    SURFACE_INPUTS | {name: EXTENSION_INPUTS[name] for name in _VOLUME_NAMES},
    lambda stage, draw_state: (_RESULTS, None),
    build_surface_arrays,
    case_count=512,
)
