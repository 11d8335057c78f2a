"""The node that traces and filters the rays of `scene.ambient.shadows` and `scene.ambient.occlusion`."""

import math
from functools import partial
from typing import Any

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.assets.sky_samples import SkySamples, build_lattice
from ndotl.programs.ambient_rays import AmbientRayTracer
from ndotl.programs.ambient_visibility import (
    SUBSET_COUNT,
    AmbientFilterProgram,
    AmbientRayProgram,
    VisibilityLayer,
)
from ndotl.programs.receivers import RECEIVER_TARGET
from ndotl.render_graph.albedo_tables import EMPTY_ALBEDO_TABLE, build_albedo_table
from ndotl.render_graph.draw_lists import build_receiver_draw_list
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.interfaces import Backend
from ndotl.scene.caches import IdentityMemoizer

_SKY_RAY_COUNT, _LOBE_RAY_COUNT = 16, 2  # for each pixel at quality 1; half of the former are below the horizon
# A smaller frame gets more rays for each pixel, since its shadows change faster than the filter assumes.
_MIN_PIXEL_COUNT, _MAX_SMALL_FRAME_FACTOR = 512**2, 4
_FITTED_DISTANCE = 0.05  # of the scene's diagonal
# The first round joins the subsets. The second smooths the steps between directions, and stops at a shadow's edge.
_FILTER_SHARPNESS = 0.0, 8.0
_WHITE_SKY = Sky.uniform((1, 1, 1))


class AmbientOcclusionPass:
    """Writes a `VisibilityLayer` for the opaque scene and one for the other surfaces, or None for an empty one."""

    def __init__(self, backend: Backend) -> None:
        self._layers = [_LayerPass(backend, layer) for layer in range(2)]
        self._sky_samples = IdentityMemoizer(
            partial(SkySamples.from_sky, subset_count=SUBSET_COUNT), key=lambda sky: (sky.panorama, sky.harmonics)
        )
        self._albedos = IdentityMemoizer(build_albedo_table)

    def execute(self, context: FrameContext) -> list[tuple[VisibilityLayer | None, ...]]:
        scene, settings = context.scene, context.scene.output.ambient
        quality = settings.quality * min(max(_MIN_PIXEL_COUNT // math.prod(context.size), 1), _MAX_SMALL_FRAME_FACTOR)
        sky, distance = scene.illumination(context.view).sky, float(settings.occlusion)
        if isinstance(settings.occlusion, bool):  # the channel needs a distance even if colour does not
            extent = context.geometry.extent.exclude_outliers()
            distance = _FITTED_DISTANCE * math.dist(extent.low, extent.high)
        sampled_sky, sky_ray_count = sky if settings.shadows else _WHITE_SKY, _SKY_RAY_COUNT * quality
        tracer = AmbientRayTracer(
            scene.output.occlusion,
            sky,
            self._sky_samples(sampled_sky, subset_size=sky_ray_count).apply_rotation(sampled_sky),
            build_lattice(SUBSET_COUNT, _LOBE_RAY_COUNT * quality).astype(np.float32),
            self._albedos(scene.instances.meshes, context.geometry.layout) if settings.shadows else EMPTY_ALBEDO_TABLE,
            np.array([sky_ray_count], np.int32),
            np.array([_LOBE_RAY_COUNT * quality * settings.shadows], np.int32),
            t_max=math.inf if settings.shadows else distance,
            occlusion_distance=distance,
            has_shadows=settings.shadows,
        )
        return [tuple(layer.execute(tracer, context) for layer in self._layers)]


class _LayerPass:
    def __init__(self, backend: Backend, layer: int) -> None:
        self._is_opaque = layer == 0
        self._draw_list = IdentityMemoizer(partial(build_receiver_draw_list, layer=layer))
        self._render_pass = IdentityMemoizer(backend.compile_render_pass)
        self._buffers = IdentityMemoizer(lambda shape: np.empty((2, *shape), np.float32))

    def execute(self, tracer: AmbientRayTracer, context: FrameContext) -> VisibilityLayer | None:
        draw_list = self._draw_list(context.geometry.layout, context.geometry.buffers)
        if not draw_list.programs:
            return None
        targets = self._render_pass(draw_list, RECEIVER_TARGET, 1)(context.camera, context.size, draw_list.no_lighting)
        records, normals = (target.reshape(-1, target.shape[-1]) for target in targets)
        (width, height), size = context.size, np.array(context.size, np.int32)
        first, second = self._buffers(shape=(width * height, len(tracer.empty_sums)))

        def dispatch(outputs: list[Any], program: Any) -> None:
            context.backend.dispatch_compute(outputs, program, width, height, width)

        dispatch([first], AmbientRayProgram(tracer, context.camera, size, records, normals))
        horizontal, vertical = np.eye(2, dtype=np.int32)
        for sharpness in _FILTER_SHARPNESS:
            dispatch([second], AmbientFilterProgram(size, records, first, horizontal, sharpness))
            dispatch([first], AmbientFilterProgram(size, records, second, vertical, sharpness))
        settings = context.scene.output.ambient
        direct_strength = settings.direct if settings.occlusion and settings.direct else None
        return VisibilityLayer(
            size, records, first, settings.shadows, bool(settings.occlusion), tracer, self._is_opaque, direct_strength
        )
