"""Renders depth from the views that the `shadow_map` stage selects, and packs the maps into an atlas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.programs.aov import AovTarget, ReversedDepth
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.shadow_atlas import BORDER_TEXELS, CUBE_FACE, HAS_NEXT_VIEW, ShadowAtlas
from ndotl.programs.shadows import Shadows
from ndotl.raster.coverage import CULL_BACK, MIRRORED
from ndotl.render_graph.draw_layout import BatchKey
from ndotl.render_graph.draw_lists import build_shadow_draw_list
from ndotl.render_graph.interfaces import Backend
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.render_graph.shadow_accuracy import MapAccuracy
from ndotl.scene.view import View
from ndotl.stages.calls import StageError, call_stage, format_stage_location
from ndotl.stages.kinds import ShadowMap, TracedShadow
from ndotl.stages.selection import Lamps
from ndotl.stages.shadow_views import ShadowCube, ShadowScene, ShadowView

_CUBE_FACE_DIRECTIONS = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)
_MIN_RESOLUTION = 4 * BORDER_TEXELS


@dataclass(frozen=True, eq=False)
class ShadowMaps:
    shadows: Shadows
    first_map_indices: Any  # for each light; −1 if it casts no shadow, and 0 if it is only traced
    accuracy: MapAccuracy | None = None  # None if rays never replace the maps
    texel_tolerance: float = 1.0
    _variants: dict[tuple[bool, float | None], ShadowMaps] = field(default_factory=dict, init=False)

    def adapt_to_view(self, view: View) -> ShadowMaps:
        """Enables the rays that `view` needs. Views with equal needs get the same object."""
        if self.accuracy is None:
            return self
        key = self.accuracy.has_visible_seams(view), self.accuracy.find_max_texel_pixels(view, self.texel_tolerance)
        if key not in self._variants:
            max_texel_pixels = None if key[1] is None else np.array([key[1]], np.float32)
            shadows = replace(self.shadows, has_seams=key[0], max_texel_pixels=max_texel_pixels)
            self._variants[key] = ShadowMaps(shadows, self.first_map_indices)
        return self._variants[key]


def render_shadow_maps(
    stage: ShadowMap, geometry: SceneGeometry, lamps: Lamps, time: float, backend: Backend
) -> ShadowMaps | None:
    if not lamps.shadows.any() or not len((scene := _describe_scene(geometry)).boxes):
        return None
    keys, tolerance = geometry.layout.batch_keys, call_stage(stage, "get_texel_tolerance")
    is_area = lamps.shadows & (lamps.radius > 0)
    is_punctual = lamps.shadows & ~is_area
    radii = lamps.radius[:, None] if is_area.any() else None
    create_shadows = partial(Shadows, has_tinted_casters=any(map(_is_tinted, keys)))
    is_only_traced = all(isinstance(each.shadow, TracedShadow) for key in keys for each in key.pass_group.passes)
    has_outliers = geometry.extent.exclude_outliers() is not geometry.extent  # which the maps would not cover
    if is_only_traced or not is_punctual.any() or (has_outliers and tolerance is not None):
        return ShadowMaps(create_shadows(None, radii, bool(is_punctual.any())), np.where(lamps.shadows, 0, -1))

    lamps = replace(lamps, shadows=is_punctual)
    selected = call_stage(stage, "select_views", lamps, scene)
    try:
        views, links, first_map_indices = flatten_views(selected, lamps)
    except (TypeError, ValueError) as error:
        raise StageError(f"{format_stage_location(stage, 'select_views')}: {error}") from None
    first_map_indices[is_area] = 0
    if not views:
        return None if radii is None else ShadowMaps(create_shadows(None, radii, False), first_map_indices)
    rows = np.array(list(map(_pack_view, views, links, strict=True)), np.float32)
    texels, texel_offsets = _render_depth_maps(geometry, views, time, backend)
    cascade_count = max((len(each) for each in selected.values() if not isinstance(each, ShadowCube)), default=1)
    atlas = ShadowAtlas(texels, rows, texel_offsets, max(cascade_count, 1))
    shadows = create_shadows(atlas, radii, has_translucent_casters=any(map(_is_translucent_caster, keys)))
    if tolerance is None:
        return ShadowMaps(shadows, first_map_indices)
    return ShadowMaps(shadows, first_map_indices, MapAccuracy(scene, views), tolerance)


def _is_translucent_caster(key: BatchKey) -> bool:
    return key.is_shadow_caster and (key.pass_group.state.is_transparent or _is_tinted(key))


def _is_tinted(key: BatchKey) -> bool:
    return bool(key.material.transmission or key.material.diffuse_transmission)


def _describe_scene(geometry: SceneGeometry) -> ShadowScene:
    layout, buffers = geometry.layout, geometry.buffers
    is_caster = np.array([key.is_shadow_caster for key in layout.batch_keys], bool)[layout.batch_key_indices]
    # An instance with a separate caster pass is listed once, or a stage could not omit a floor from its fit.
    caster_draws = np.full(layout.instances.max(initial=0) + 1, -1)
    caster_draws[layout.instances[is_caster]] = np.flatnonzero(is_caster)
    twins = caster_draws[layout.instances]
    is_duplicate = (twins >= 0) & np.isclose(geometry.boxes, geometry.boxes[twins]).all(axis=(1, 2))
    draws = np.flatnonzero(
        (layout.is_primary & ~is_duplicate | is_caster) & np.isfinite(geometry.boxes).all(axis=(1, 2))
    )

    def get_triangles(index: int, step: int = 1) -> Any:
        first, end = layout.triangle_starts[draws[index] : draws[index] + 2]
        winding = [0, 2, 1] if geometry.tags[draws[index]] & MIRRORED else [0, 1, 2]
        return buffers.vertices[buffers.triangles[first:end:step, winding], :3].astype(float)

    casts_shadows = is_caster[draws]
    inliers = geometry.extent.exclude_outliers()  # a map that covered a distant outlier would resolve nothing
    bounds, boxes = (
        np.array([inliers.low, inliers.high]) - geometry.instances.origin,
        geometry.boxes[draws].astype(float),
    )
    if geometry.framing_boxes is not None and not casts_shadows.all():
        # A skybox's `clip_position` puts it on the far plane, and a map that covered that would resolve nothing.
        framing_boxes = geometry.framing_boxes[draws]
        is_replaced = ~casts_shadows & np.isfinite(framing_boxes).all(axis=(1, 2))
        boxes[is_replaced] = framing_boxes[is_replaced]
        bounds = bounds.clip(boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0))
    return ShadowScene(
        bounds=bounds,
        boxes=boxes if inliers is geometry.extent else boxes.clip(*bounds),
        casts_shadows=casts_shadows,
        culls_back_faces=layout.cull_flags[draws] == CULL_BACK,
        get_triangles=get_triangles,
        triangle_counts=np.diff(layout.triangle_starts)[draws],
    )


def flatten_views(selected: Any, lamps: Lamps) -> tuple[list[View], list[int], Any]:
    """Validates the stage's result. Returns every view, its link in the atlas, and each light's first view."""
    if not isinstance(selected, Mapping):
        raise TypeError(f"expected a dict by light index, got {type(selected).__name__}")
    views: list[View] = []
    links: list[int] = []
    first_map_indices = np.full(len(lamps), -1)
    for light, entry in selected.items():
        if not isinstance(light, int | np.integer) or not 0 <= light < len(lamps):
            raise ValueError(f"expected light indices from 0 to {len(lamps) - 1}, got {light!r}")
        if is_cube := isinstance(entry, ShadowCube):
            entry = [ShadowView(entry.eye, forward, 1, *entry[1:]) for forward in _CUBE_FACE_DIRECTIONS]
        if not isinstance(entry, Sequence) or not all(isinstance(each, ShadowView) for each in entry):
            raise TypeError(f"expected a ShadowCube or a list of ShadowView for each light, got {type(entry).__name__}")
        if len(entry) > limits.SHADOW_VIEWS:
            raise ValueError(f"{len(entry)} views of one light are past the limit of {limits.SHADOW_VIEWS}")
        if entry and lamps.shadows[light]:
            first_map_indices[light] = len(views)
            views += map(_convert_view, entry)
            links += [CUBE_FACE] * 6 if is_cube else [HAS_NEXT_VIEW] * (len(entry) - 1) + [0]
    if (texel_count := sum(view.width**2 for view in views)) > limits.SHADOW_TEXELS:
        raise ValueError(f"{texel_count:,} texels are past the limit of {limits.SHADOW_TEXELS:,}")
    return views, links, first_map_indices


def _convert_view(view: ShadowView) -> View:
    eye, forward = np.asarray(view.eye, float), np.asarray(view.forward, float)
    if not (eye.shape == forward.shape == (3,) and np.isfinite(eye + forward).all() and forward.any()):
        raise ValueError(f"expected a finite `eye` and a non-zero `forward` of 3 numbers, got {eye} and {forward}")
    half_width, near, far = float(view.half_width), float(view.near), float(view.far)
    if not 0 < half_width < np.inf:
        raise ValueError(f"expected a positive `half_width`, got {half_width}")
    if not (-np.inf if view.orthographic else 0) < near < far < np.inf:
        raise ValueError(f"expected finite `near` < `far`, and `near` > 0 in perspective, got {near} and {far}")
    if not isinstance(view.resolution, int | np.integer) or view.resolution < _MIN_RESOLUTION:
        raise ValueError(f"expected an integer `resolution` of at least {_MIN_RESOLUTION}, got {view.resolution!r}")
    right, up, back = map(tuple, view.compute_axes(forward).tolist())
    side = int(view.resolution)
    focal_length = (side / 2 - BORDER_TEXELS) / half_width
    intrinsics = focal_length, focal_length, 0, side / 2, side / 2
    return View(tuple(eye.tolist()), right, up, back, *intrinsics, near, far, side, side, bool(view.orthographic))


def _pack_view(view: View, link: int) -> list[float]:
    """A row of `ShadowAtlas.views`."""
    down, forward = np.negative(view.up), np.negative(view.back)
    return [*view.eye, *view.right, *down, *forward, view.fx, view.width, view.orthographic, link]


def _render_depth_maps(geometry: SceneGeometry, views: list[View], time: float, backend: Backend) -> tuple[Any, Any]:
    """The maps' concatenated texels, and the offset of each map."""
    draw_list = build_shadow_draw_list(geometry.layout, geometry.buffers)
    render_pass = backend.compile_render_pass(draw_list, AovTarget((ReversedDepth(),)), 1)
    offsets = np.cumsum([0, *(view.width**2 for view in views)])
    texels = np.empty((offsets[-1], 1), np.float32)
    for view, (start, end) in zip(views, pairwise(offsets), strict=True):
        camera = CameraUniforms.from_view(view, time=time)
        (reversed_depth,) = render_pass(camera, (view.width, view.height), draw_list.no_lighting)
        texels[start:end] = reversed_depth.reshape(-1, 1)
    return texels, offsets[:-1, None].astype(np.int32)
