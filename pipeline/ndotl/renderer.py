"""The Python entry points: `Renderer` and `render`."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from threading import RLock
from typing import Any
from weakref import WeakSet

from ndotl.backends import check_backend_options, create_backend
from ndotl.document import DocumentSource
from ndotl.document.sections import Section
from ndotl.output.camera import FramePoses
from ndotl.output.frame import Frame
from ndotl.scene.builder import SceneBuilder
from ndotl.scene.layout import list_object_ids
from ndotl.scene.scene import Scene
from ndotl.scene.view import SceneBounds, View
from ndotl.stages.registry import Registry, coerce_to_tuple
lazy from ndotl.debug.capture import FrameCapture, RecordingBackend
lazy from ndotl.debug.diagnosis import Finding, diagnose_frame, render_with_diagnosis
lazy from ndotl.debug.probe import Probe, probe_pixel
lazy from ndotl.debug.watch_image import render_watch
lazy from ndotl.render_graph.annotations import ObjectAnnotation
lazy from ndotl.render_graph.frame_graph import FrameGraph

Overrides = Mapping[str, Any] | Section | None


class Renderer:
    """Renders one source repeatedly, caching its meshes, textures and kernels between frames.

    `source` is a pipeline file, a model file, a bundled pipeline's name, a dict, a `config.Document` or a `Model`, and
    `overrides` apply to every frame. `pipeline` applies another source's `pipeline` section. `plugins` are modules or
    `.py` files. `threads` defaults to every core that the process may use. `allow` lists more directories that pipeline
    files and model files may read from.

    A lock serializes calls from several threads. A renderer can be pickled, and works in a forked process.
    """

    def __init__(
        self,
        source: Any,
        overrides: Overrides = None,
        *,
        pipeline: Any = None,
        plugins: Iterable[Any] = (),
        threads: int | None = None,
        engine: str = "compiled",
        allow: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        registry = Registry(plugins=plugins)
        allowed_directories = tuple(Path(directory).expanduser().absolute() for directory in coerce_to_tuple(allow))
        source = DocumentSource(source, registry, pipeline, overrides, allow=allowed_directories)
        self._initialize(source, SceneBuilder(registry, allowed_directories), engine, threads)

    def render(self, overrides: Overrides = None, *, flow_to: Overrides = None) -> Frame:
        """Renders a frame. `overrides`, by dotted key, apply to this frame only.

        With `flow_to`, the channel `flow` leads to the frame that those overrides give instead, not to a later time.
        """
        with self._lock:
            document = self.source.document(overrides)
            scene = self.builder.build(document)
            if flow_to is not None:
                target = self.source.document(flow_to).model_copy(update={"output": document.output})
                scene = replace(scene, build_flow_target=partial(self.builder.build, target))
            channels = self.frame_graph.render_frame(scene)
            assert self.frame_graph.context is not None
            poses = FramePoses(self.frame_graph.context.view, *scene.placements)
            return Frame(channels, scene.output.linear, document.output.depth_scale, scene.output.formats, poses)

    def annotate_objects(self, overrides: Overrides = None) -> list[ObjectAnnotation]:
        """Returns each object's visible and amodal masks, their boxes and its visible fraction. Nothing is shaded."""
        with self._lock:
            document = self.source.document(overrides)
            return self.frame_graph.annotate_objects(self.builder.build(document), list_object_ids(document))

    def probe(self, x: int, y: int, overrides: Overrides = None) -> Probe:
        """Reports how pixel (`x`, `y`) is shaded. Print the result, or call its `as_dict()`."""
        with self._lock:
            return probe_pixel(self._create_capture(overrides), x, y)

    def show(self, name: str, overrides: Overrides = None) -> Frame:
        """Renders the value that stages pass to `ndotl.shading.watch` as `name`. `color` holds it unclamped."""
        with self._lock:
            return render_watch(self._create_capture(overrides), name)

    def diagnose(self, overrides: Overrides = None) -> list[Finding]:
        """Returns the causes of a blank or black frame and the origin of its NaNs, or an empty list."""
        with self._lock:
            return diagnose_frame(self._create_capture(overrides))

    def render_and_diagnose(self, overrides: Overrides = None) -> tuple[Frame, list[Finding]]:
        """Returns the results of `render` and `diagnose`, rendering the frame once if it has no findings."""
        with self._lock:
            return render_with_diagnosis(self._create_capture(overrides))

    def build_scene(self, overrides: Overrides = None) -> Scene:
        with self._lock:
            return self.builder.build(self.source.document(overrides))

    def compute_extent(self, overrides: Overrides = None) -> SceneBounds:
        """The scene's bounds after its vertex stages. Their `points` are valid until the next frame."""
        with self._lock:
            return self.frame_graph.update_geometry(self.build_scene(overrides)).extent.exclude_outliers()

    def resolve_view(self, overrides: Overrides = None) -> View:
        """The camera that a frame is rendered with, after any automatic framing."""
        with self._lock:
            scene = self.build_scene(overrides)
            return scene.view(self.frame_graph.update_geometry(scene).extent)

    @cached_property
    def frame_graph(self) -> FrameGraph:
        """Created on first use, so that the backend's imports can overlap the decoding of a scene's textures."""
        return FrameGraph(self._recording_backend)

    @cached_property
    def _recording_backend(self) -> RecordingBackend:
        return RecordingBackend(create_backend(self._engine, self._threads))

    def _create_capture(self, overrides: Overrides) -> FrameCapture:
        document = self.source.document(overrides)
        return FrameCapture(
            document, self.builder.build(document), self.registry, self.frame_graph, self._recording_backend
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self.source, self.builder, self._engine, self._threads

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._initialize(*state)

    def _initialize(self, source: DocumentSource, builder: SceneBuilder, engine: str, threads: int | None) -> None:
        check_backend_options(engine, threads)
        self.source, self.builder, self.registry = source, builder, source.registry
        self._engine, self._threads = engine, threads
        self._lock = RLock()
        _renderers.add(self)


def render(source: Any, overrides: Overrides = None, **options: Any) -> Frame:
    """Renders one frame. Takes the same keywords as `Renderer`."""
    return Renderer(source, overrides, **options).render()


_renderers: WeakSet[Renderer] = WeakSet()


def _reset_locked_renderers() -> None:
    """Reinitializes each renderer whose lock was held at the fork, since its frame will never complete in the child."""
    for renderer in list(_renderers):
        if renderer._lock.acquire(blocking=False):
            renderer._lock.release()
        else:
            for name in "frame_graph", "_recording_backend":
                vars(renderer).pop(name, None)
            renderer._initialize(renderer.source, copy(renderer.builder), renderer._engine, renderer._threads)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_locked_renderers)
