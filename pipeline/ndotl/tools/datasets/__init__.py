"""Renders normalized models from many viewpoints, as a NeRF, COLMAP or BOP dataset."""

import math
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Unpack, get_args

import numpy as np

from ndotl import limits
from ndotl.document.models import Document
from ndotl.document.sections import expand_section
from ndotl.errors import Error, Notice, format_suggestion
from ndotl.output.camera import FrameCamera
from ndotl.renderer import Renderer
from ndotl.scene.cameras import CameraResolver
from ndotl.scene.view import ORIGIN, SceneBounds
from ndotl.tools.batch import BatchOptions, Report, Result
from ndotl.tools.batch.driver import generate_results
from ndotl.tools.batch.jobs import LocatedJob
from ndotl.tools.batch.model_files import list_model_jobs
from ndotl.tools.datasets.bop import BopWriter
from ndotl.tools.datasets.colmap import ColmapWriter
from ndotl.tools.datasets.index import DatasetIndex, DatasetModel
from ndotl.tools.datasets.nerf import NerfWriter
from ndotl.tools.datasets.viewpoints import (
    Layout,
    compute_fitting_distance,
    compute_viewpoints,
    resolve_elevation_range,
)
from ndotl.tools.datasets.writer import DatasetWriter

__all__ = ["render_views"]

Format = Literal["nerf", "colmap", "bop"]

_WRITERS: dict[str, type[DatasetWriter]] = {"nerf": NerfWriter, "colmap": ColmapWriter, "bop": BopWriter}
_DEFAULTS = {"scene.studio": "plain", "scene.objects.0.fit": 1, "scene.camera.fov": 40}
# The studio rig turns with the camera, so a point's colour would differ between views.
_FIXED_LIGHTS = {
    "scene.ambient": {"sky": 0.8, "equator": 0.5, "ground": 0.3},
    "scene.lights": [{"direction": [-1, -3, -2], "intensity": 0.5}],
}


def render_views(
    models: str | PathLike[str] | Sequence[str | PathLike[str]],
    output_directory: str | PathLike[str],
    *,
    count: int = 100,
    layout: Layout = "sphere",
    format: Format = "nerf",
    elevation: float | tuple[float, float] | None = None,
    distance: float | None = None,
    seed: int = 0,
    on_result: Callable[[Result], object] | None = None,
    **options: Unpack[BatchOptions],
) -> Report:
    """Render `count` views of each model file among or below `models`, and write them in `format`.

    Each model is centred and scaled to a longest side of 1. `elevation` is in degrees: a ring's, or the minimum and
    maximum for the other layouts. `distance` defaults to the least at which no view crops a model. Views that are up to
    date are skipped. `on_result` and the other options are those of `render_many`.
    """
    for name, value, choices in ("layout", layout, get_args(Layout)), ("format", format, _WRITERS):
        if value not in choices:
            raise Error(f"unknown {name} '{value}'; {format_suggestion(value, choices)}")
    if not 1 <= count <= limits.FRAMES or seed < 0:
        raise Error(f"count must be from 1 to {limits.FRAMES:,} and seed at least 0, not {count} and {seed}")
    elevation_range, directory = resolve_elevation_range(layout, elevation), Path(output_directory)

    defaults = _DEFAULTS | {"scene.background": _WRITERS[format].background}
    overrides = _append_overrides(defaults, expand_section(options.get("overrides")) or {})
    if distance is not None:
        overrides = _append_overrides(overrides, {"scene.camera.distance": distance})
    plugins, allow = options.get("plugins", ()), options.get("allow", ())
    renderer = Renderer({"scene": {"objects": [{}]}}, overrides, plugins=plugins, allow=allow, engine="numpy")
    document = renderer.source.document()
    data_channels = tuple(name for name in document.output.channels if name != "image")
    writer = _WRITERS[format](data_channels, options.get("compress", False))
    options["overrides"] = _append_overrides(overrides, _complete_overrides(document, writer))

    paths = list(map(Path, [models] if isinstance(models, str | PathLike) else models))
    dataset_models = _list_models(paths, renderer.registry.readers, directory, writer)
    jobs = _ViewJobs(dataset_models, count, layout, elevation_range, seed)
    report, index, last_failure = Report(), DatasetIndex(directory, writer, dataset_models, count), None
    with closing(generate_results(jobs, directory, encoder=writer, **options)) as results:
        for result in results:
            index.add_result(result)
            report.add_result(result)
            if on_result is not None:
                on_result(result)
            elif result.error is not None and last_failure != (last_failure := (result.place, result.error)):
                warnings.warn(str(result), Notice, stacklevel=2)
    return report


def _list_models(
    paths: Sequence[Path], extensions: Collection[str], output_directory: Path, writer: DatasetWriter
) -> list[DatasetModel]:
    """A dataset may hold model files, so the output directory is not searched."""
    if not paths:
        raise Error("models is empty; give a model file or a directory")
    root, named_files = output_directory.resolve(), {path.resolve() for path in paths}
    for path in paths:
        if path.is_dir() and path.resolve().is_relative_to(root):
            raise Error(
                f"{output_directory}: the output directory must not be, or hold, the directory of models {path}"
            )
    jobs = [
        job
        for job in list_model_jobs(paths, extensions, None)
        if (file := job["source"].resolve()) in named_files or not file.is_relative_to(root)
    ]
    if not jobs:
        raise Error(f"{paths[0]}: found no model files outside the output directory")
    is_only_model = len(paths) == 1 and not paths[0].is_dir()
    return [
        DatasetModel(job["name"], job["source"], job.location, writer.get_directory(index, job["name"], is_only_model))
        for index, job in enumerate(jobs)
    ]


@dataclass(frozen=True)
class _ViewJobs:
    """Generated as the batch reads them, with a length for its progress bar."""

    models: Sequence[DatasetModel]
    count: int
    layout: Layout
    elevation_range: tuple[float, float]
    seed: int

    def __len__(self) -> int:
        return len(self.models) * self.count

    def __iter__(self) -> Iterator[LocatedJob]:
        for model in self.models:
            viewpoints = compute_viewpoints(self.layout, self.count, self.elevation_range, self.seed, model.name)
            for number, (azimuth, elevation) in enumerate(viewpoints):
                name = str(PurePosixPath(model.directory, f"{number:06}"))
                pose = {"scene.camera.azimuth": azimuth, "scene.camera.elevation": elevation}
                yield LocatedJob(model.location, name=name, source=model.path, set=pose)


def _append_overrides(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Overrides apply in order, so a repeated key must move to its later position."""
    return {key: value for key, value in first.items() if key not in second} | dict(second)


def _complete_overrides(document: Document, writer: DatasetWriter) -> dict[str, Any]:
    """The lights, camera distance and channels that `document`, which has the user's overrides, still needs."""
    scene = document.scene
    if scene.coordinates == "unity":
        raise Error("scene.coordinates: the dataset formats are right-handed, so they cannot hold Unity's coordinates")
    bounds = SceneBounds.from_points(np.zeros((1, 3)))
    view = CameraResolver().get_view(
        scene.camera.copy_with({"from_model": None}), False, ORIGIN, bounds, size=document.output.size
    )
    if min(view.fx, view.fy) < 0:
        raise Error("scene.camera.projection: the dataset formats cannot hold a mirrored projection")
    writer.check_camera(FrameCamera.from_view(view))
    radius = (scene.objects[0].fit or 1) * math.sqrt(3) / 2
    has_lights = scene.lights is not None or scene.ambient is not None or document.studio_name != "plain"
    return {
        **({} if has_lights else _FIXED_LIGHTS),
        "scene.camera.look_at": scene.camera.look_at or ORIGIN,
        "scene.camera.distance": scene.camera.distance or compute_fitting_distance(view, radius),
        "output.channels": list(dict.fromkeys(["image", "depth", *writer.data_channels])),
    }
