"""Diagnoses a frame that is blank or black, or holds a NaN. A frame with no findings costs a few array scans."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ndotl.debug.black_frame import DARK_THRESHOLD, diagnose_black_frame, diagnose_unselected_lights
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import Entry
from ndotl.debug.nan_tracking import has_non_finite
from ndotl.errors import escape_message
from ndotl.events import Event, record_span
from ndotl.output.frame import Frame
lazy from ndotl.debug import labels
lazy from ndotl.debug.blank_frame import diagnose_blank_frame
lazy from ndotl.debug.nan_origin import find_nan_origin, trace_pixel_nan
lazy from ndotl.debug.probe import build_pixel_report
lazy from ndotl.debug.replay import replay_pixel, replay_vertex_stage

_MAX_BLACK_BYTE = 1
_PROBE_COUNT = 12
_MAX_ARTIFACT_FRACTION = 0.01  # lit pixels for each black one that multisampling at silhouettes may account for
_MAX_PIXELS = 4096 * 4096  # above this, the extra `color` channel that a diagnosis needs takes too much memory
_COARSE_GRID_SIZE = 64  # pixels on a side of the subsampled grid that is checked first


@dataclass(frozen=True)
class Finding:
    """One cause of a blank, black or non-finite frame."""

    kind: str  # `blank`, `black`, `unlit` or `nan`
    reason: str
    message: str
    pixel: tuple[int, int] | None = None  # one to probe

    def __str__(self) -> str:
        return escape_message(self.message)


@np.errstate(all="ignore")
def diagnose_frame(capture: FrameCapture) -> list[Finding]:
    findings = list(_find_nan_vertices(capture)) or list(_diagnose_darkness(capture))
    if not findings:
        causes = diagnose_unselected_lights(capture, lambda: _probe_fragments(capture, _render_coverage(capture)))
        findings = _make_findings("unlit", "no light is drawn", causes)
    return [*findings, *_find_nan_pixels(capture)]


@np.errstate(all="ignore")
def render_with_diagnosis(capture: FrameCapture) -> tuple[Frame, list[Finding]]:
    output = capture.scene.output
    if math.prod(capture.document.output.size) > _MAX_PIXELS:
        channels, findings = capture.render_channels(*output.channels), []
    elif {"image", "color"}.isdisjoint(output.channels):  # data channels do not depend on lighting
        channels, findings = capture.render_channels(*output.channels), list(_find_nan_vertices(capture))
        is_clear = all((values == output.data_channels[name].clear_value).all() for name, values in channels.items())
        if is_clear and not findings and not _render_coverage(capture).any():
            findings = _make_findings("blank", "nothing is drawn", diagnose_blank_frame(capture))
    else:
        capture = replace(capture, extra_channels=output.channels)
        channels, findings = {name: capture.channels[name] for name in output.channels}, diagnose_frame(capture)
    return Frame(channels, output.linear, capture.document.output.depth_scale, output.formats, capture.poses), findings


def _render_coverage(capture: FrameCapture) -> Any:
    return capture.render_channels("triangle_id")["triangle_id"] >= 0


def _make_findings(
    kind: str, symptom: str, causes: Iterable[tuple[str, str]], pixel: tuple[int, int] | None = None
) -> list[Finding]:
    return [Finding(kind, reason, f"{symptom}: {why}", pixel) for reason, why in causes]


def _find_nan_vertices(capture: FrameCapture) -> Iterator[Finding]:
    """Their triangles are dropped. Scanned meshes mark holes with NaN, so only a stage's own NaN is a finding."""
    buffers, layout = capture.geometry.buffers, capture.geometry.layout
    is_nan = np.isnan(buffers.vertices[:, 0])
    for batch in layout.batches if is_nan.any() else ():
        is_finite_input = np.tile(np.isfinite(batch.mesh.positions).all(axis=1), len(batch.draws))
        is_nan[batch.first_vertex : batch.first_vertex + len(is_finite_input)] &= is_finite_input
    if is_nan.any() and len(dropped := np.flatnonzero(is_nan[buffers.triangles[:, :3]].any(axis=1))):
        ((_, vertex_spans),) = replay_vertex_stage(capture.geometry, dropped[:1], capture.context.camera)
        first, origin = labels.describe_triangle(capture, int(dropped[0])), find_nan_origin(capture, vertex_spans)
        cause = origin["message"]
        (stage_call,) = vertex_spans[0].find_spans(Event.STAGE_CALL)
        if origin["stage"] is None and "clip_position" in dir(stage_call.result):
            cause = "its `clip_position` is not finite or lies beyond infinite depth: check z and w"
        yield Finding(
            "nan",
            "vertex",
            f"NaN or infinite vertices leave {_format_count(len(dropped), 'triangle')} undrawn, such as triangle "
            f"{first['triangle']} of {first['object']['label']}: {cause}",
        )


def _find_nan_pixels(capture: FrameCapture) -> Iterator[Finding]:
    colors = [capture.color_before_effects] + [capture.channels["color"]] * capture.has_effects
    color = next(filter(has_non_finite, colors), None)
    if color is None:
        mask, symptom = _find_tone_map_nans(capture), "NaN or infinity after tone mapping"
    else:
        mask = ~np.isfinite(color).all(axis=-1)
        symptom = f"{'NaN' if np.isnan(color).any() else 'infinity'} in {_format_count(int(mask.sum()), 'pixel')}"
    pixels = _sample_pixels(mask)
    for x, y in pixels:
        if origin := trace_pixel_nan(capture, replay_pixel(capture, x, y)):
            yield Finding("nan", "pixel", f"{symptom}, such as ({x}, {y}): {origin['message']}", (x, y))
            return
    if pixels and color is not None:
        hint = "NumPy, which rounds differently, gives none there; look for a value just past a limit, such as 0"
        yield Finding("nan", "pixel", f"{symptom}, such as {pixels[0]}: {hint}", pixels[0])


def _find_tone_map_nans(capture: FrameCapture) -> Any:
    """Runs the tonemap stage on the coarse grid, since `image` cannot hold a NaN."""
    color = capture.channels["color"]
    mask, coarse = np.zeros(color.shape[:2], bool), _get_coarse_slices(color)
    rows = color[coarse].reshape(-1, 4)
    grid, samples = np.zeros((len(rows), 2), np.float32), [[rows, np.zeros(1, np.float32)]]
    with record_span() as root:
        capture.image_target.resolve_samples(capture.context.output_camera, grid, samples)
    mapped = np.broadcast_to(list(root.find_spans(Event.STAGE_CALL))[-1].result, (len(rows), 3))
    mask[coarse] = ~np.isfinite(mapped).all(axis=-1).reshape(mask[coarse].shape)
    return mask


def _diagnose_darkness(capture: FrameCapture) -> Iterator[Finding]:
    color, image = capture.color_before_effects, capture.channels["image"]

    def find_lit_pixels(index: Any, backdrop: Any) -> Any:
        """A mask of those in `image[index]` that are neither black, nor `backdrop` with some samples black."""
        mask = image[index][..., :3].max(axis=-1) > _MAX_BLACK_BYTE
        rgb, behind, samples = color[index][mask, :3], backdrop[mask, :3], capture.color_pass.samples
        matches = [np.abs(rgb - behind * (count / samples)).max(axis=-1) < 5e-4 for count in range(1, samples + 1)]
        mask[mask] = ~np.any(matches, axis=0)
        return mask

    coarse = _get_coarse_slices(color)
    if _has_pixel_quad(find_lit_pixels(coarse, capture.compute_background(*coarse))):
        return
    background = capture.background
    lit = np.array([find_lit_pixels(y, row) for y, row in enumerate(background)])
    if _has_pixel_quad(lit) or not all(_is_edge_artifact(capture, x, y) for x, y in _sample_pixels(lit)):
        return
    is_black, changed = image[..., :3].max(axis=-1) <= _MAX_BLACK_BYTE, (color != background).any(axis=-1)
    is_background = not changed.any() and np.array_equal(capture.channels["color"], background)
    if capture.has_effects and not capture.document.scene.objects and not is_background:
        return  # the effects are the whole image
    drawn = changed | _render_coverage(capture)
    black = drawn & is_black
    if lit.sum() > _MAX_ARTIFACT_FRACTION * black.sum():
        return
    if not (all_reports := _probe_fragments(capture, black if black.any() else drawn)):
        yield from _make_findings("blank", "nothing is drawn", diagnose_blank_frame(capture))
        return
    if len(reports := [report for report in all_reports if not report["nan"]]) <= len(all_reports) / 2:
        return  # NaN, which is encoded as black, is the cause
    pixel = tuple(reports[0]["pixel"])
    max_component = max(max(fragment["color"][:3]) for report in reports for fragment in report["fragments"])
    if max_component > DARK_THRESHOLD and not black.any():
        if is_background:
            yield Finding("blank", "like_background", "what is drawn has just the background's colour", pixel)
    elif not (drawn & ~changed & ~black).any():  # an object in the background's colour is visible beside a black one
        yield from _make_findings("black", "all that is drawn is black", diagnose_black_frame(capture, reports), pixel)


def _has_pixel_quad(mask: Any) -> bool:
    """Whether `mask` is true in any block of 2 × 2 pixels."""
    return bool((mask[1:, 1:] & mask[1:, :-1] & mask[:-1, 1:] & mask[:-1, :-1]).any())


def _is_edge_artifact(capture: FrameCapture, x: int, y: int) -> bool:
    """Whether a pixel is lit only by triangles that miss its centre, where their normals are extrapolated."""
    fragments = build_pixel_report(capture, x, y)["fragments"]
    weights = [min(fragment["weights"]) for fragment in fragments if max(fragment["color"][:3]) > DARK_THRESHOLD]
    return bool(weights) and max(weights) < 0


def _probe_fragments(capture: FrameCapture, mask: Any) -> list[Entry]:
    """The reports of some pixels in `mask`, without those that have no fragment."""
    reports = (build_pixel_report(capture, x, y) for x, y in _sample_pixels(mask))
    return [report for report in reports if report["fragments"]]


def _get_coarse_slices(array: Any) -> tuple[slice, ...]:
    return tuple(slice(None, None, max(side // _COARSE_GRID_SIZE, 1)) for side in array.shape[:2])


def _sample_pixels(mask: Any) -> list[tuple[int, int]]:
    """Up to `_PROBE_COUNT` pixels of `mask`, by a golden-ratio sequence, which does not alias with its rows."""
    indices = np.flatnonzero(mask)
    fractions = (0.5 + np.arange(_PROBE_COUNT if len(indices) else 0) * 0.6180339887) % 1
    selected = indices[(fractions * len(indices)).astype(int)].tolist()
    return [(index % mask.shape[1], index // mask.shape[1]) for index in dict.fromkeys(selected)]


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
