"""Renders the page's requests, and reloads the source when its files change."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.errors import Error, Notice
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer
from ndotl.scene.caches import FileStatCache
from ndotl.tools.preview.camera import compute_orbit
from ndotl.tools.preview.panel import ControlPanel
from ndotl.tools.preview.patch import YamlPatchWriter
from ndotl.tools.preview.request import FrameRequest

Report = dict[str, Any]

JPEG_QUALITY = 88


class PreviewSession:
    """The constructor raises an Error for invalid input. Later errors are reported, and the last valid source stays."""

    def __init__(self, name: str, open_renderer: Callable[[], Renderer]) -> None:
        self._name, self._open_renderer = name, open_renderer
        self._version = time.time_ns()  # a page may outlive the process
        self._signatures: dict[Path, Any] = {}
        self.reload_error: str | None = None  # None if the last reload succeeded
        self._load_source()

    @property
    def files(self) -> Iterable[Path]:
        return self._signatures.keys()

    def is_stale(self) -> bool:
        return self._signatures != _read_signatures(self._signatures)

    def reload(self) -> None:
        self._signatures = _read_signatures(self._signatures)  # before reading, so that a save meanwhile is not missed
        try:
            self._load_source()
        except Exception as error:
            self.reload_error = _format_error(error)

    def render_frame(self, request_json: str) -> tuple[Report, bytes]:
        """Return a report and pixels: RGBA if the report has `exact`, or else a JPEG, and none after an error."""
        report: Report = {"error": self.reload_error}
        with _capture_error(report), _collect_notices(self._notices):
            request = FrameRequest.parse(request_json)
            allowed = self._panel.filter_changes(request.changes)
            report |= {"id": request.id, "rejected": [key for key in request.changes if key not in allowed]}
            if request.panel != (panel := f"{self._version} {self._panel.selection_key}"):
                report["panel"] = self._describe_source() | {"id": panel, "groups": self._panel.serialize_groups()}
            overrides, start = self._get_overrides(request), time.perf_counter()
            frame = self._renderer.show(request.watch, overrides) if request.watch else self._renderer.render(overrides)
            report["milliseconds"] = 1000 * (time.perf_counter() - start)
            if request.camera is None:
                camera = self._renderer.source.document(overrides).scene.camera
                report["orbit"] = compute_orbit(
                    camera, self._renderer.resolve_view(overrides), self._renderer.compute_extent(overrides)
                )
            exact, pixels = _encode_pixels(frame, request.interactive)
            return report | {"size": frame.size, "exact": exact, "interactive": request.interactive}, pixels
        return report, b""

    def describe_frame(self, request_json: str) -> Report:
        """Return the YAML, probe, diagnoses and notices, which are too slow to compute for an interactive frame."""
        request, report = FrameRequest.parse(request_json), dict[str, Any]()
        with _capture_error(report), _collect_notices(self._notices):
            overrides = self._get_overrides(request) | {"output.channels": ["image"]}
            file_overrides = {key: value for key, value in overrides.items() if not key.startswith("output.")}
            report["yaml"] = self._patch.format_yaml(file_overrides)
            width, height = self._renderer.source.document(overrides).output.size
            if request.probe and 0 <= request.probe[0] < width and 0 <= request.probe[1] < height:
                report["probe"] = self._renderer.probe(*request.probe, overrides).as_dict()
            report["diagnoses"] = list(map(str, self._renderer.diagnose(overrides)))
        return report | {"id": request.id, "notices": list(self._notices)}

    def _load_source(self) -> None:
        notices: dict[str, None] = {}
        with _collect_notices(notices):
            renderer = self._open_renderer()
            panel, patch = ControlPanel(renderer), YamlPatchWriter(self._name, renderer)
        self._renderer, self._panel, self._patch, self._notices = renderer, panel, patch, notices
        self._triangle_count = sum(len(mesh.triangles) for mesh in renderer.build_scene().instances.meshes)
        self._version, self.reload_error = self._version + 1, None
        plugins = (plugin for plugin in renderer.registry.plugins if isinstance(plugin, Path))
        signatures = _read_signatures((*renderer.source.files, *renderer.builder.files, *plugins))
        self._signatures = {file: self._signatures.get(file, signature) for file, signature in signatures.items()}

    def _get_overrides(self, request: FrameRequest) -> dict[str, Any]:
        overrides = self._panel.filter_changes(request.changes) | {"output.channels": [request.channel]}
        if request.camera:
            overrides["scene.camera"] = request.camera.model_dump(mode="json", exclude_none=True)
        if request.size and not self._renderer.source.document().scene.camera.opencv:
            overrides["output.size"] = request.size
        return overrides

    def _describe_source(self) -> Report:
        document = self._renderer.source.document()
        return {
            "version": str(self._version),
            "name": Path(self._name).name,
            "description": document.description or "",
            "triangles": self._triangle_count,
            "channels": self._renderer.registry.list_channels(),
            "size": document.output.size,
            "has_explicit_size": "size" in document.output.model_fields_set,
            "calibrated": document.scene.camera.opencv is not None,  # its intrinsics are valid for one size only
            "camera": repr(document.scene.camera),
            "linear": document.output.color_space == "linear",
        }


def _encode_pixels(frame: Frame, interactive: bool) -> tuple[bool, bytes]:
    """Return whether the encoding is lossless, and its bytes. A JPEG is about 50 times smaller, but has no alpha."""
    image = frame.picture()
    if not interactive or (
        ("image" in frame.channels or "color" in frame.channels) and np.asarray(image)[..., 3].min() < 255
    ):
        return True, image.tobytes()
    file = BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=JPEG_QUALITY)
    return False, file.getvalue()


def _read_signatures(files: Iterable[Path]) -> dict[Path, Any]:
    stat_cache = FileStatCache()
    return {file: stat_cache.get_signature(file) for file in files}


def _format_error(error: Exception) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


@contextmanager
def _capture_error(report: Report) -> Iterator[None]:
    """Store any exception in `report`. A plugin that is being edited may raise anything."""
    try:
        yield
    except Exception as error:
        report["error"] = report.get("error") or _format_error(error)


@contextmanager
def _collect_notices(notices: dict[str, None]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        yield
    notices |= dict.fromkeys(str(warning.message) for warning in caught if issubclass(warning.category, Notice))
