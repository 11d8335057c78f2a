"""Serializes the page's changes as a pipeline file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ndotl.document import DocumentSource
from ndotl.document.merging import merge_trees
from ndotl.document.models import Document
from ndotl.document.paths import find_file
from ndotl.document.values import FieldError
from ndotl.renderer import Renderer


class YamlPatchWriter:
    """Writes a file that, saved beside the source, reproduces the page's image without `--set` or `--pipeline`."""

    def __init__(self, name: str, renderer: Renderer) -> None:
        self._name, self._source = name, renderer.source
        self._directory = Path(name).absolute().parent if Path(name).is_file() else Path.cwd()
        original = DocumentSource(name, renderer.registry, allow=renderer.source.allow).document()
        self._is_model = original.is_bare_model
        self._base_tree = {} if self._is_model else original.written
        self._builder = renderer.builder
        tonemap = type(renderer.build_scene().output.tonemap)
        self._tonemap = next(name for name, stage in renderer.registry.stages["tonemap"].items() if stage is tonemap)

    def format_yaml(self, overrides: dict[str, Any]) -> str:
        document = self._source.document(overrides)
        changed = _compute_merge_patch(self._base_tree, document.written)
        if self._is_model:  # a model cannot be extended, so write its scene and its default look
            defaults = {"pipeline": {"tonemap": self._tonemap}, "scene": {"studio": document.studio_name}}
            changed = merge_trees(defaults, changed)
            changed["scene"]["objects"] = list(self._list_oriented_objects(document))
        if not changed:
            return ""
        header = {} if self._is_model else {"extends": Path(self._name).name}
        return yaml.dump(
            header | self._convert_to_yaml(changed), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200
        )

    def _list_oriented_objects(self, document: Document) -> Iterator[dict[str, Any]]:
        """A format's conventional up axis applies only to a bare model, so a pipeline file must state it."""
        prototypes = self._builder.list_prototypes(document)
        for written, prototype in zip(document.written["scene"]["objects"], prototypes, strict=True):
            model = prototype.loaded_model.model
            yield written if model.up or model.bare_up == "y" or written.get("up") else written | {"up": model.bare_up}

    def _convert_to_yaml(self, value: Any) -> Any:
        if isinstance(value, dict):
            converted = {str(key): self._convert_to_yaml(item) for key, item in value.items()}
            return converted["use"] if converted.keys() == {"use"} else converted
        if isinstance(value, list | tuple):
            return list(map(self._convert_to_yaml, value))
        if isinstance(value, str | Path):
            if not Path(value).suffix:
                return str(value)
            try:  # any string may look like a path, and the page must not learn whether an outside file exists
                path = find_file(value, Path.cwd())
            except FieldError:
                return str(value)
            return (path.relative_to(self._directory) if path.is_relative_to(self._directory) else path).as_posix()
        return value


def _compute_merge_patch(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Return the tree that gives `new` when merged over `old`. Lists do not merge, so a changed list is repeated."""
    changed: dict[str, Any] = dict.fromkeys(key for key in old if key not in new)
    for key, value in new.items():
        old_value = old.get(key)
        if old_value == value:
            continue
        is_mergeable = (
            isinstance(old_value, dict) and isinstance(value, dict) and old_value.get("use") == value.get("use")
        )
        changed[key] = _compute_merge_patch(old_value, value) if is_mergeable else value  # type: ignore[arg-type]
    return changed


class _Dumper(yaml.SafeDumper):
    """Uses flow style for vectors, and block style for mappings."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, not any(isinstance(item, dict) for item in sequence))

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)
