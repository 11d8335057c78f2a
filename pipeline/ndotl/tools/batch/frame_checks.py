"""Reports a batch's empty and NaN frames. Each frame gets a cheap scan, and only a few get a full diagnosis."""

import math
import warnings
from collections import Counter
from typing import Any

import numpy as np

from ndotl.errors import Notice
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer
from ndotl.scene.scene import Scene

MAX_DIAGNOSES = 3  # per symptom and worker; a diagnosis takes as long as many frames
MAX_SCANNED_PIXELS = 4096 * 4096  # above this, an unrequested `color` channel takes too much memory


class FrameChecker:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._diagnosis_counts: Counter[str] = Counter()
        registry = renderer.registry
        self._finite_tonemaps = {
            stage for name, stage in registry.stages["tonemap"].items() if registry.origin("tonemap", name) == "ndotl"
        }

    def render_frame(self, overrides: dict[str, Any], location: str) -> tuple[Frame, str | None]:
        """Render a frame and warn of its faults. Also return a summary of any NaN, which names no file."""
        renderer = self._renderer
        output = renderer.source.document(overrides).output
        scanned_overrides = overrides
        if "image" in output.channels and math.prod(output.size) <= MAX_SCANNED_PIXELS:  # 8 bits cannot hold a NaN
            scanned_overrides = {key: value for key, value in overrides.items() if key != "output.channels"}
            scanned_overrides["output.channels"] = list(dict.fromkeys([*output.channels, "color"]))
        scanned = renderer.render(scanned_overrides)
        channels = {name: scanned[name] for name in output.channels}
        frame = Frame(channels, scanned.linear, scanned.depth_scale, scanned.formats, scanned.poses)

        scene = renderer.build_scene(scanned_overrides)
        nan_summary = self._describe_nan_vertices(scene) or _describe_nan_pixels(scanned)
        symptom = "nan" if nan_summary else "empty" if _is_uniform(frame) else None
        findings = []
        if symptom and self._diagnosis_counts[symptom] < MAX_DIAGNOSES:
            self._diagnosis_counts[symptom] += 1
            findings = renderer.render_and_diagnose(overrides)[1]
        elif "image" in output.channels and type(scene.output.tonemap) not in self._finite_tonemaps:
            # `color` precedes tone mapping, so only a diagnosis sees a NaN from a plugin's curve.
            findings = [finding for finding in renderer.render_and_diagnose(overrides)[1] if finding.kind == "nan"]
        messages = [finding.message for finding in findings]
        if any(finding.kind == "nan" for finding in findings):
            nan_summary = nan_summary or "NaN or infinity after tone mapping"
        elif nan_summary:
            messages.append(nan_summary)
        for message in messages:
            warnings.warn(f"{location}: {message}", Notice, stacklevel=1)
        return frame, nan_summary

    def _describe_nan_vertices(self, scene: Scene) -> str | None:
        """Scans mark their holes with NaN on purpose, so only finite meshes count."""
        tables = self._renderer.frame_graph.update_geometry(scene).buffers
        is_nan = np.isnan(tables.vertices[:, 0])
        has_nan = is_nan.any() and is_nan[tables.triangles[:, :3]].any()  # unused rows may hold anything
        if has_nan and all(np.isfinite(mesh.positions).all() for mesh in set(scene.instances.meshes)):
            return "NaN or infinite vertex positions leave triangles undrawn"
        return None


def _describe_nan_pixels(frame: Frame) -> str | None:
    for name, values in frame.channels.items():
        if values.dtype.kind == "f" and not (is_finite := np.isfinite(values)).all():
            finite_pixels = np.atleast_3d(is_finite).all(axis=-1)
            pixel_count = finite_pixels.size - int(finite_pixels.sum())
            return f"NaN or infinity in {pixel_count:,} pixel{'s' * (pixel_count != 1)} of '{name}'"
    return None


def _is_uniform(frame: Frame) -> bool:
    """Whether each channel has one value. Most frames differ somewhere along their middle row."""
    channels = frame.channels.values()
    middle_rows_are_uniform = all((values[len(values) // 2] == values[0, 0]).all() for values in channels)
    return middle_rows_are_uniform and all((values == values[0, 0]).all() for values in channels)
