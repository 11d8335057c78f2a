"""The shadow catcher: an analytic plane whose shadow darkens the background, and which is no part of the geometry."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.assets.sky import Sky
from ndotl.assets.sky_samples import SkySamples
from ndotl.document.studio import GroundConfig
from ndotl.programs.color_target import GroundShadow
from ndotl.programs.ground import (
    TILE_SIDE,
    GroundLights,
    GroundPlane,
    GroundShadowProgram,
    OcclusionMapProgram,
)
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.interfaces import Backend
from ndotl.render_graph.lighting import pack_light_rows
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.scene.caches import IdentityMemoizer
from ndotl.shading import luminance, sample_square, vector
from ndotl.stages.selection import Lamps

_UP = np.array([[0, 1, 0]], np.float32)
_SOFT_BOX_RAYS, _SKY_RAYS = 256, 2048  # for each tile; a sky's shadow is wide, so its noise would show more
_CLEARANCE = 1e-4  # of the scene's size, so that a face that rests on the plane blocks its rays
_SOFT_BOX_SPREAD = 0.6  # the mean of tan² of the angle from the zenith, for the studio's overhead light
_CONTACT_DISTANCE = 0.17  # the farthest that its shadow spreads sideways, as a fraction of the casters' size
_FADE_WIDTH = 0.06  # about the default framing margin; the studio's shadow must not end in a straight cut


class _Rays(NamedTuple):
    rows: Any  # as `OcclusionMapProgram.rays`
    weights: Any  # each ray's share of the irradiance


class GroundPass:
    """Fills the tables of a `GroundShadow`. Only that step depends on the camera."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._get_plane, self._get_lights = IdentityMemoizer(_place_plane), IdentityMemoizer(_pack_lights)
        self._get_sky_rays = IdentityMemoizer(_sample_sky)
        self._get_occlusion_map = IdentityMemoizer(self._render_occlusion_map)

    def execute(
        self, ground: GroundConfig, shadow: GroundShadow, context: FrameContext, *targets: Any
    ) -> tuple[Any, ...]:
        """Fills the rows of `shadow.opacities` that belong to the grid that is rasterized.

        `targets` pass through, which orders the node before the colour passes that read them.
        """
        geometry, illumination = context.geometry, context.scene.illumination(context.view)
        plane, sky = self._get_plane(geometry, height=ground.height), illumination.sky
        # The studio rotates with the camera. Its ground has a fixed overhead light, so one map serves every view.
        irradiance = 1.0 if sky.soft_boxes else float(luminance(sky.diffuse(_UP))[0, 0])
        lights = None if sky.soft_boxes else self._get_lights(illumination.lamps, geometry)
        occlusion = None
        if irradiance > 0:
            rays = _sample_soft_box() if sky.soft_boxes else self._get_sky_rays(sky)
            tile_count = 2 * math.isqrt(max(context.view.width, context.view.height, 16))
            time = context.scene.time if geometry.layout.may_discard else 0
            occlusion = self._get_occlusion_map(geometry, plane, rays, tile_count=tile_count, time=time)
        fade_width = _FADE_WIDTH if sky.soft_boxes and context.camera.face is None else None
        program = GroundShadowProgram(context.camera, plane, ground.opacity, occlusion, irradiance, lights, fade_width)
        width, height = context.size
        shadow.height[:] = plane.centre[1]
        self._backend.dispatch_compute([shadow.opacities[context.first_cell :]], program, width, height, width)
        return targets

    def _render_occlusion_map(
        self, geometry: SceneGeometry, plane: GroundPlane, rays: _Rays, tile_count: int, time: float
    ) -> RenderTexture:
        """`geometry` and `time` are what the rays depend on."""
        count, program = tile_count**2, OcclusionMapProgram(plane, rays.rows, float(tile_count))
        samples = np.empty((len(rays.rows) * count, 1), np.float32)
        self._backend.dispatch_compute([samples], program, count, len(rays.rows), count)
        samples = samples.reshape(-1, count) * (rays.weights[:, None] * TILE_SIDE**2)
        sums = samples.reshape(-1, TILE_SIDE, TILE_SIDE, tile_count, tile_count).sum(axis=0)
        texels = sums.transpose(2, 0, 3, 1).reshape(tile_count * TILE_SIDE, -1)
        return RenderTexture.from_array(_filter_tiles(texels)[..., None], filtered=True)


def _filter_tiles(samples: Any) -> Any:
    """A centred box filter that weights every texel of a tile equally."""
    for _ in range(2):
        side = len(samples)
        padded = np.pad(samples, ((TILE_SIDE // 2, TILE_SIDE // 2), (0, 0)))
        sums: Any = sum(padded[offset : offset + side + 1] for offset in range(TILE_SIDE))
        samples = ((sums[:-1] + sums[1:]) / (2 * TILE_SIDE)).T
    return np.ascontiguousarray(samples, np.float32)


def _place_plane(geometry: SceneGeometry, height: float | None) -> GroundPlane:
    """The map is densest around the shadow casters, which may be small beside a floor or a skybox."""
    bounds, origin, layout = geometry.extent.exclude_outliers(), geometry.instances.origin, geometry.layout
    low, high = np.subtract([bounds.low, bounds.high], origin)
    level = low[1] if height is None else height - origin[1]
    is_caster = np.array([key.is_shadow_caster for key in layout.batch_keys], bool)[layout.batch_key_indices]
    boxes = geometry.boxes[is_caster & np.isfinite(geometry.boxes).all(axis=(1, 2))]
    if len(boxes):
        low, high = boxes[:, 0].min(axis=0).clip(low, high), boxes[:, 1].max(axis=0).clip(low, high)
    size = math.dist(low, high) or 1.0
    centre = (low + high) / 2
    centre[1] = level - max(_CLEARANCE * size, 1e-6 * abs(level))
    scale = 0.6 * (high - low)[::2] + 0.2 * max(high[1] - level, 0.1 * size)
    return GroundPlane(centre.astype(np.float32), scale.astype(np.float32), size)


def _pack_lights(lamps: Lamps, geometry: SceneGeometry) -> GroundLights | None:
    """The lights fall off as they do on the first object."""
    if not len(lamps) or not (materials := geometry.instances.material_instances):
        return None
    stages, rows = materials[0].passes[0], pack_light_rows(lamps, np.where(lamps.shadows, 0, -1))
    radii = np.broadcast_to(lamps.radius, len(lamps)).astype(np.float32)[:, None]
    return GroundLights(rows, radii, np.array([len(lamps)], np.int32), stages.attenuation, stages.cone)


@cache
def _sample_soft_box() -> _Rays:
    """Rays to a light overhead with a Gaussian profile. Their varied lengths fade the shadow out near the model."""
    indices = np.arange(_SOFT_BOX_RAYS)[:, None]
    radial, angular = np.split(sample_square(indices, _SOFT_BOX_RAYS), 2, axis=-1)
    slope, angle = np.sqrt(-_SOFT_BOX_SPREAD * np.log1p(-radial)), 2 * np.pi * angular
    directions = vector(slope * np.cos(angle), 1, slope * np.sin(angle)) / np.sqrt(1 + slope * slope)
    reach = _CONTACT_DISTANCE * (1 - indices * math.sqrt(2) % 1)
    rows = vector(directions, np.minimum(reach / slope, 1)).astype(np.float32)
    return _Rays(rows, np.full(_SOFT_BOX_RAYS, 1 / _SOFT_BOX_RAYS, np.float32))


def _sample_sky(sky: Sky) -> _Rays:
    """Unbounded rays above the horizon, repeated with weight 0 to fill the last tile."""
    samples = SkySamples.from_sky(sky, 1, _SKY_RAYS).apply_rotation(sky).samples
    samples = samples[samples[:, 5] > 0]
    weights = (luminance(samples[:, :3]) * samples[:, 5:6] / samples[:, 3:4]).ravel()
    padding = 0, -len(samples) % TILE_SIDE**2
    rows = np.pad(vector(samples[:, 4:7], np.inf), (padding, (0, 0)), "edge").astype(np.float32)
    return _Rays(rows, np.pad(weights / weights.sum(), padding))
