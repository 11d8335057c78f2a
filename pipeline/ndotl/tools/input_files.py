"""Lists the files that a command reads. The functions are generators, so an unused list costs nothing."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from ndotl.renderer import Renderer
from ndotl.stages.registry import Registry
lazy from ndotl.imports import find_imported_files


def list_plugin_files(registry: Registry) -> Iterator[Path]:
    """Yield the files of the plugins that the caller passed, and of the modules that they import."""
    for plugin in registry.plugins:
        if isinstance(plugin, Path):
            yield from (plugin, *find_imported_files(plugin).values())
        elif isinstance(plugin, ModuleType) and (file := getattr(plugin, "__file__", None)):
            yield from (Path(file), *find_imported_files(Path(file), plugin.__name__).values())


def list_input_files(renderer: Renderer, frame_overrides: Iterable[Mapping[str, Any] | None]) -> Iterator[Path]:
    """Yield the plugin, pipeline, model and image files of each frame. This builds the scenes but renders nothing."""
    yield from list_plugin_files(renderer.registry)
    yield from renderer.source.files
    for overrides in frame_overrides:
        renderer.build_scene(overrides)
        yield from renderer.builder.files
