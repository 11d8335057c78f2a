"""Orders a scene's draws into visibility passes and binds their shaders, for colour, data channels or shadows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl.programs.aov import AovProgram, ReversedDepth
from ndotl.programs.forward import ForwardProgram
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.receivers import ReceiverProgram
from ndotl.programs.triangle import GeometryBuffers, VertexFormat
from ndotl.raster.coverage import DEPTH_TESTS
from ndotl.raster.depth_stencil import pack_state
from ndotl.render_graph.blend_analysis import find_blend_identity
from ndotl.render_graph.draw_layout import BatchKey, DrawLayout
from ndotl.render_graph.interfaces import DrawList, ShaderBinding, VisibilityPass
from ndotl.render_graph.pass_groups import LAST_OPAQUE_QUEUE, PassGroup
from ndotl.scene.scene import ShaderPass
from ndotl.stages.channels import Channel


class _SortKey(NamedTuple):
    """Draws with equal keys share a visibility pass, and the passes run in the order of their keys."""

    queue: int
    uses_stencil: bool
    order: int  # among the object's pass groups
    visibility_pass: VisibilityPass  # those that keep only the nearest fragment come first


_NEAREST = VisibilityPass(test=DEPTH_TESTS["less_equal"])


def _get_color_sort_key(group: PassGroup) -> _SortKey:
    if group.is_sorted or group.uses_stencil:  # one pass for the whole queue, in which each draw has its own state
        return _SortKey(group.state.queue, group.uses_stencil, 0, VisibilityPass(True, group.is_sorted))
    return _SortKey(group.state.queue, False, group.order, group.visibility_pass)


def _is_opaque_scene(group: PassGroup) -> bool:
    return group.state.queue <= LAST_OPAQUE_QUEUE and not group.reads


def _get_visibility_layer(group: PassGroup, receives_shadows: bool) -> int | None:
    return int(not _is_opaque_scene(group)) if receives_shadows else None


def _is_masking(group: PassGroup) -> bool:
    is_holdout = not any(any(each.color_mask) for each in group.sequence)
    return group.uses_stencil or is_holdout


def _get_aov_sort_key(group: PassGroup, has_masks: bool) -> _SortKey | None:
    if group.is_shadow_only:
        return None
    if _is_masking(group):
        return _get_color_sort_key(group)
    return _SortKey(group.state.queue if has_masks else 0, False, 0, _NEAREST) if group.is_primary else None


def build_color_draw_list(
    layout: DrawLayout, buffers: GeometryBuffers, samples: int, *skipped_passes: ShaderPass, opaque_only: bool = False
) -> DrawList:
    def get_sort_key(key: BatchKey) -> _SortKey | None:
        group = key.pass_group
        is_skipped = (
            group.is_shadow_only or group.state in skipped_passes or (opaque_only and not _is_opaque_scene(group))
        )
        return None if is_skipped else _get_color_sort_key(group)

    def build_program(group: PassGroup, vertex_format: VertexFormat, receives_shadows: bool) -> FragmentProgram:
        identities = tuple(find_blend_identity(stages.blend) for stages in group.passes)
        return ForwardProgram(
            group.passes,
            vertex_format,
            samples,
            identities,
            receives_shadows,
            visibility_layer=_get_visibility_layer(group, receives_shadows),
        )

    return _build_draw_list(layout, buffers, get_sort_key, build_program)


def build_aov_draw_list(
    layout: DrawLayout,
    buffers: GeometryBuffers,
    channels: tuple[Channel, ...],
    alpha_threshold: float,
    opaque_only: bool = False,
) -> DrawList:
    """Each object's primary pass group hides what is behind it. Stencil and depth masks apply as they do to colour."""
    has_masks = any(_is_masking(key.pass_group) for key in layout.batch_keys)

    def get_sort_key(key: BatchKey) -> _SortKey | None:
        group = key.pass_group
        return None if opaque_only and not _is_opaque_scene(group) else _get_aov_sort_key(group, has_masks)

    def build_program(group: PassGroup, vertex_format: VertexFormat, receives_shadows: bool) -> FragmentProgram:
        written = channels if group.is_primary else ()
        return AovProgram(
            group.passes[:1],
            vertex_format,
            1,
            written,
            group.is_blended_stencil,
            alpha_threshold,
            visibility_layer=_get_visibility_layer(group, receives_shadows),
        )

    return _build_draw_list(layout, buffers, get_sort_key, build_program)


def build_silhouette_draw_list(
    layout: DrawLayout, buffers: GeometryBuffers, channels: tuple[Channel, ...], alpha_threshold: float
) -> DrawList:
    """Every primary pass group in one visibility pass, with no stencil or depth masks."""

    def get_sort_key(key: BatchKey) -> _SortKey | None:
        group = key.pass_group
        return _SortKey(0, False, 0, _NEAREST) if group.is_primary and not group.is_shadow_only else None

    def build_program(group: PassGroup, vertex_format: VertexFormat, receives_shadows: bool) -> FragmentProgram:
        return AovProgram(group.passes[:1], vertex_format, 1, channels, False, alpha_threshold)

    return _build_draw_list(layout, buffers, get_sort_key, build_program)


def build_receiver_draw_list(layout: DrawLayout, buffers: GeometryBuffers, layer: int) -> DrawList:
    """The surfaces of one visibility layer, and the masks that apply to them."""
    has_masks = any(_is_masking(key.pass_group) for key in layout.batch_keys)

    def is_written(group: PassGroup, receives_shadows: bool) -> bool:
        return group.is_primary and _get_visibility_layer(group, receives_shadows) == layer

    def get_sort_key(key: BatchKey) -> _SortKey | None:
        is_drawn = is_written(key.pass_group, key.receives_shadows) or _is_masking(key.pass_group)
        return _get_aov_sort_key(key.pass_group, has_masks) if is_drawn else None

    def build_program(group: PassGroup, vertex_format: VertexFormat, receives_shadows: bool) -> FragmentProgram:
        return ReceiverProgram(group.passes[:1], vertex_format, 1, is_written(group, receives_shadows))

    return _build_draw_list(layout, buffers, get_sort_key, build_program)


def build_shadow_draw_list(layout: DrawLayout, buffers: GeometryBuffers) -> DrawList:
    def get_sort_key(key: BatchKey) -> _SortKey | None:
        return _SortKey(0, False, 0, _NEAREST) if key.is_shadow_caster else None

    def build_program(group: PassGroup, vertex_format: VertexFormat, receives_shadows: bool) -> FragmentProgram:
        return AovProgram(group.passes[:1], vertex_format, 1, (ReversedDepth(),))

    draw_list = _build_draw_list(layout, buffers, get_sort_key, build_program)
    shaders = tuple(shader._replace(depth_offset=(0.0, 0.0)) for shader in draw_list.shaders)
    return replace(draw_list, shaders=shaders, is_shadow_pass=True)


def _build_draw_list(
    layout: DrawLayout,
    buffers: GeometryBuffers,
    get_sort_key: Callable[[BatchKey], _SortKey | None],
    build_program: Callable[[PassGroup, VertexFormat, bool], FragmentProgram],
) -> DrawList:
    """`get_sort_key` returns None for a draw that is left out."""
    sort_keys = {key: sort_key for key in layout.batch_keys if (sort_key := get_sort_key(key))}
    late = {sort_key for key, sort_key in sort_keys.items() if key.pass_group.visibility_pass.late_tests}
    ordered = sorted(set(sort_keys.values()))
    visibility_passes = tuple(
        each.visibility_pass._replace(late_tests=each.visibility_pass.layered and each in late) for each in ordered
    )
    programs: list[FragmentProgram] = []

    @cache
    def get_program_index(*arguments: Any) -> int:
        programs.append(build_program(*arguments))
        return len(programs) - 1

    def bind_shader(key: BatchKey) -> ShaderBinding:
        index, state = get_program_index(key.pass_group, key.vertex_format, key.receives_shadows), key.pass_group.state
        return ShaderBinding(index, key.material, DEPTH_TESTS[state.depth_test], state.depth_offset)

    def map_to_draws(values: dict[BatchKey, int]) -> NDArray[np.int32]:
        return np.array([values.get(key, -1) for key in layout.batch_keys], np.int32)[layout.batch_key_indices]

    shaders, starts = tuple(map(bind_shader, sort_keys)), layout.triangle_starts
    pass_indices = map_to_draws({key: ordered.index(sort_key) for key, sort_key in sort_keys.items()})
    firsts, ends = _find_equal_ranges(pass_indices)
    ranges = np.stack([starts[firsts], starts[ends], pass_indices[firsts]], axis=1)[pass_indices[firsts] >= 0]
    shader_indices = map_to_draws({key: index for index, key in enumerate(sort_keys)})
    firsts, ends = _find_equal_ranges(shader_indices)
    shader_ranges = np.stack([shader_indices[firsts], starts[firsts], starts[ends]], axis=1)
    draws = np.repeat(shader_ranges, ends - firsts, axis=0)
    states = None
    if any(each.late_tests for each in visibility_passes):
        packed = [pack_state(key.pass_group.state) for key in layout.batch_keys]
        states = np.array(packed, np.int32)[layout.batch_key_indices]
    ranges, draws = ranges.astype(np.int32), draws.astype(np.int32)
    return DrawList(buffers, visibility_passes, ranges, draws, shaders, tuple(programs), states)


def _find_equal_ranges(values: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The start and end of each range of consecutive equal values."""
    bounds = np.flatnonzero(np.diff(values, prepend=-2, append=-2))
    return bounds[:-1], bounds[1:]
