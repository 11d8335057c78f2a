"""Resolves a source to a tree, following `extends`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ndotl import limits
from ndotl.assets.confinement import Confinement
from ndotl.document.config_model import make_unknown_key_error
from ndotl.document.merging import merge_trees
from ndotl.document.models import Document
from ndotl.document.paths import find_file
from ndotl.document.properties import check_shader_format
from ndotl.document.sections import expand_section
from ndotl.document.snapshots import is_geometry, snapshot_value
from ndotl.document.tree import InvalidKey, format_location
from ndotl.document.values import FieldError, format_value
from ndotl.document.yaml_text import load_yaml_file
from ndotl.errors import Error, format_suggestion
from ndotl.stages.registry import Registry, find_name
lazy from ndotl.document.shader_scene import build_shader_scene

_PIPELINE_SUFFIXES = (".yaml", ".yml", ".json")


class DocumentReader:
    """Reads sources into trees, and lists the pipeline files that it opened.

    Each pipeline file is confined to its own directory and `shared_directories`. A bundled pipeline and the files that
    it extends are not: they belong to a plugin, which already runs code.
    """

    def __init__(self, registry: Registry, shared_directories: Iterable[Path]) -> None:
        self.registry, self._shared_directories = registry, tuple(shared_directories)
        self.files: list[Path] = []

    def read(self, source: Any) -> tuple[dict[str, Any], bool]:
        """The tree with everything that it extends, and whether the source is a bare model."""
        source = expand_section(source)
        try:
            if isinstance(source, Mapping):
                return self._resolve_extends(snapshot_value(source, {}), ()), False
            if is_geometry(source):
                return {"scene": {"objects": [{"mesh": snapshot_value(source, {})}]}}, True
            path = self._find_source(source)
        except FieldError as error:
            raise Error(str(error)) from None
        if path.suffix.lower() in self.registry.readers:
            return {"scene": {"objects": [{"mesh": path.absolute()}]}}, True
        return self._read_file(path, ()), False

    def read_pipeline_section(self, source: Any) -> Any:
        """What `--pipeline` applies. A dict may also be the section itself."""
        tree, is_model = self.read(source)
        if is_model:
            raise Error(f"{source}: expected a pipeline, but this is a model")
        for key in tree.keys() - Document.model_fields.keys():
            if isinstance(source, Mapping):
                return tree
            raise Error(
                f"{format_location(tree, [InvalidKey(key)])}: {make_unknown_key_error(key, Document.model_fields)}"
            )
        return tree.get("pipeline")

    def _find_source(self, name: Any) -> Path:
        if not isinstance(name, str | os.PathLike):
            raise FieldError(f"expected a file or a bundled pipeline's name, not {format_value(name)}")
        text, pipelines = os.fspath(name), self.registry.pipelines
        file_suffixes = *self.registry.readers, *self.registry.shader_loaders
        try:
            path = find_file(text, Path())
        except FieldError as error:
            if bundled := find_name(text, pipelines):
                return pipelines[bundled]
            if Path(text).name != text or Path(text).suffix.lower() in file_suffixes or not pipelines:
                raise FieldError(f"{error}{self.registry.format_plugin_errors()}") from None
            choices = format_suggestion(Path(text).stem, pipelines)
            raise FieldError(
                f"{error}. Nor is it a bundled pipeline; {choices}{self.registry.format_plugin_errors()}"
            ) from None
        if path.suffix.lower() in (*_PIPELINE_SUFFIXES, *file_suffixes):
            return path
        if bundled := find_name(text, pipelines):
            return pipelines[bundled]
        check_shader_format(Path(text))
        raise FieldError(
            f"'{text}': unsupported format; pipeline files end in {', '.join(_PIPELINE_SUFFIXES)}, "
            f"shaders in {', '.join(sorted(self.registry.shader_loaders))}, "
            f"and models in {', '.join(sorted(self.registry.readers))}{self.registry.format_plugin_errors()}"
        )

    def _read_file(self, path: Path, chain: tuple[Path, ...], is_bundled: bool = False) -> dict[str, Any]:
        if path.suffix.lower() in self.registry.shader_loaders:
            return build_shader_scene(path.absolute())
        self.files.append(path.absolute())
        display_path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        # Compared without resolving: a symlink to a bundled pipeline has another directory, and stays confined.
        is_bundled = is_bundled or path.absolute() in map(Path.absolute, self.registry.pipelines.values())
        tree = load_yaml_file(
            display_path, None if is_bundled else Confinement((path.parent, *self._shared_directories))
        )
        if not isinstance(tree, dict | None):
            raise Error(f"{display_path}:1:1: expected keys such as 'pipeline:' and 'scene:', not {format_value(tree)}")
        return self._resolve_extends(tree or {}, (*chain, path.resolve()), is_bundled)

    def _resolve_extends(
        self, tree: dict[str, Any], chain: tuple[Path, ...], is_bundled: bool = False
    ) -> dict[str, Any]:
        location, name = format_location(tree, ["extends"]), tree.pop("extends", None)
        if name is None:
            return tree
        try:
            path = self._find_source(name)
        except FieldError as error:
            raise Error(f"{location}: {error}") from None
        if path.suffix.lower() in self.registry.readers:
            raise Error(f"{location}: '{name}' is a model; name it as a mesh in scene.objects")
        if path.resolve() in chain:
            cycle = " -> ".join(each.name for each in (*chain[chain.index(path.resolve()) :], path))
            raise Error(f"{location}: these files extend each other in a cycle: {cycle}")
        if len(chain) >= limits.EXTENDS_DEPTH:
            raise Error(f"{location}: past the limit of {limits.EXTENDS_DEPTH} files that extend one another")
        return merge_trees(self._read_file(path, chain, is_bundled), tree)
