"""Turntables and parameter sweeps, as one set of overrides for each frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ndotl.renderer import Renderer
from ndotl.scene.view import SceneBounds
from ndotl.tools.animation.stable_framing import (
    Pose,
    compute_target_depth,
    dolly_to_depth,
    get_camera_pose,
    get_lens_overrides,
    has_fitted_ground,
    is_auto_framed,
    merge_extents,
)
from ndotl.tools.animation.sweeps import ParameterSweep

__all__ = ["ParameterSweep", "generate_frame_overrides"]

MAX_SAMPLED_FRAMES = 64  # the framing is computed from at most this many frames
CAMERA_KEY = "scene.camera"

Overrides = dict[str, Any]


def generate_frame_overrides(
    renderer: Renderer,
    frame_count: int,
    sweeps: Sequence[ParameterSweep],
    turntable: bool,
    shared_overrides: Mapping[str, Any],
) -> Iterator[Overrides]:
    """Return each frame's overrides. A sweep includes both endpoints; a turntable excludes 360°, so that it loops."""
    sweeps = [sweep.coerce_to_key_type(renderer.source) for sweep in sweeps]
    camera_keys = {sweep.key.split(".")[2] for sweep in sweeps if sweep.key.startswith(f"{CAMERA_KEY}.")}

    def get_swept_overrides(index: int) -> Overrides:
        return {
            **shared_overrides,
            **{sweep.key: sweep.interpolate_value(index / max(frame_count - 1, 1)) for sweep in sweeps},
        }

    is_framed = is_auto_framed(renderer.source.document(get_swept_overrides(0)).scene.camera)
    has_moving_ground = bool(sweeps) and has_fitted_ground(renderer.source.document(get_swept_overrides(0)))
    if not (is_framed or turntable or has_moving_ground):
        return map(get_swept_overrides, range(frame_count))
    sampled_indices = np.unique(
        np.linspace(0, frame_count - 1, MAX_SAMPLED_FRAMES if sweeps else 1).round().astype(int)
    ).tolist()
    extent = merge_extents(renderer.compute_extent(get_swept_overrides(index)) for index in sampled_indices)
    if has_moving_ground:
        shared_overrides = {**shared_overrides, "scene.ground.height": extent.low[1]}
    if not is_framed and not turntable:
        return map(get_swept_overrides, range(frame_count))

    if is_framed and camera_keys:
        get_camera_overrides = _stabilize_camera_sweep(
            renderer,
            extent,
            get_swept_overrides,
            sampled_indices,
            camera_keys,
            360 / frame_count if turntable else None,
        )
    elif turntable:
        static_orbit = renderer.builder.turntable(renderer.source.document(get_swept_overrides(0)), extent)

        def get_camera_overrides(index: int) -> Overrides:
            orbit = (
                renderer.builder.turntable(renderer.source.document(get_swept_overrides(index)), extent)
                if camera_keys
                else static_orbit
            )
            return orbit(360 * index / frame_count)
    else:
        pose = _compute_framed_pose(renderer, extent, get_swept_overrides(0), None)

        def get_camera_overrides(index: int) -> Overrides:
            return {f"{CAMERA_KEY}.matrix": pose}

    # An explicit `matrix` disables the auto-framed lens, so restore it. A swept lens key takes precedence.
    lens_overrides = (
        {
            f"{CAMERA_KEY}.{key}": value
            for key, value in get_lens_overrides(renderer.resolve_view(get_swept_overrides(0))).items()
        }
        if is_framed
        else {}
    )
    return (lens_overrides | get_swept_overrides(index) | get_camera_overrides(index) for index in range(frame_count))


def _stabilize_camera_sweep(
    renderer: Renderer,
    extent: SceneBounds,
    get_swept_overrides: Callable[[int], Overrides],
    sampled_indices: Sequence[int],
    camera_keys: set[str],
    degrees_per_frame: float | None,
) -> Callable[[int], Overrides]:
    """For an auto-framed camera whose own keys are swept, keep one target and the maximum distance over all frames."""
    config = renderer.source.document(get_swept_overrides(0)).scene.camera
    centre = (np.array(extent.low) + extent.high) / 2
    target = centre if config.look_at is None else np.array(config.look_at)
    look_at_override = {f"{CAMERA_KEY}.look_at": centre} if config.look_at is None and config.rotation is None else {}

    def compute_pose(index: int) -> Pose:
        return _compute_framed_pose(
            renderer,
            extent,
            get_swept_overrides(index) | look_at_override,
            None if degrees_per_frame is None else index * degrees_per_frame,
        )

    if camera_keys & {"margin", "look_at"}:  # the sweep changes the framing itself
        return lambda index: {f"{CAMERA_KEY}.matrix": compute_pose(index)}
    depth = max((compute_target_depth(target, compute_pose(index)) for index in sampled_indices), key=abs)
    return lambda index: {f"{CAMERA_KEY}.matrix": dolly_to_depth(compute_pose(index), target, depth)}


def _compute_framed_pose(renderer: Renderer, extent: SceneBounds, overrides: Overrides, degrees: float | None) -> Pose:
    document = renderer.source.document(overrides)
    if degrees is not None:
        return np.array(renderer.builder.turntable(document, extent)(degrees)[CAMERA_KEY]["matrix"])
    return get_camera_pose(renderer.builder.build(document).view(extent), document.scene.coordinates == "unity")
