"""Plays a scene's clips and background video, as a sweep of `scene.time`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ndotl import limits
from ndotl.assets.video import VideoReader, is_video_file
from ndotl.errors import Error
from ndotl.renderer import Renderer
from ndotl.tools.animation.sweeps import ParameterSweep

DEFAULT_FPS = 25.0
TIME_KEY = "scene.time"


class Playback(NamedTuple):
    overrides: dict[str, Any]  # that select the clips
    sweeps: list[ParameterSweep]  # of the time, if it advances
    frame_count: int
    fps: float


def plan_playback(
    renderer: Renderer, overrides: Mapping[str, Any], clip: str | None, frame_count: int, fps: float | None
) -> Playback:
    """`clip` is a name or an index, empty for each object's own or else its first, or None to select none.

    A background video plays in real time, and gives the default rate and length. Otherwise the longest clip is spread
    over the frames, and the last frame stops one step short of its end, so that it loops.
    """
    selection = {} if clip is None else _select_clips(renderer, overrides, clip)
    scene = renderer.source.document({**overrides, **selection}).scene
    background: Any = getattr(scene.background, "image", None)
    video = VideoReader(background) if is_video_file(background) else None
    fps = fps if fps is not None else video.fps if video else DEFAULT_FPS
    if clip is None and not video:
        return Playback({}, [], frame_count, fps)
    if not 0 < fps < np.inf:
        raise Error(f"--fps must be a finite number above 0, not {fps:g}")
    if video:
        duration = frame_count / fps if frame_count else video.duration - scene.time
    else:
        prototypes = renderer.builder.list_prototypes(renderer.source.document({**overrides, **selection}))
        if not (durations := [each.clip.duration for each in prototypes if each.clip]):
            raise Error(
                "--animate: the scene has no model with clips and no background video; "
                "for a stage that reads the time, use --sweep scene.time=0..2"
            )
        duration = max(durations)
    frame_count = frame_count or max(round(duration * fps), 1)
    if frame_count > limits.FRAMES:
        raise Error(f"--animate: {frame_count:,} frames are past the limit of {limits.FRAMES:,}; give --frames")
    last_time = scene.time + (frame_count - 1) * (1 / fps if video else duration / frame_count)
    return Playback(selection, [ParameterSweep(TIME_KEY, np.array(scene.time), np.array(last_time))], frame_count, fps)


def _select_clips(renderer: Renderer, overrides: Mapping[str, Any], clip: str) -> dict[str, Any]:
    document = renderer.source.document(overrides)
    objects = enumerate(zip(document.scene.objects, renderer.builder.list_prototypes(document), strict=True))
    return {
        f"scene.objects.{index}.animation": clip or 0
        for index, (config, prototype) in objects
        if prototype.loaded_model.model.load_rig and (clip or config.animation is None)
    }
