"""A source of documents: read and validated once, then overridden for each frame."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ndotl.document.merging import merge_trees
from ndotl.document.models import Document
from ndotl.document.overrides import apply_overrides
from ndotl.document.paths import has_escaped_file
from ndotl.document.reader import DocumentReader
from ndotl.document.sections import Section
from ndotl.document.tree import format_location
from ndotl.document.validation import validate_changes
from ndotl.document.values import FieldError, ValidationContext
from ndotl.errors import Error
from ndotl.stages.registry import Registry

_CURRENT_DIRECTORY = Path()


@contextmanager
def _pause_gc() -> Iterator[None]:
    """A large document allocates many long-lived objects and no garbage; collections would double its load time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class DocumentSource:
    """A pipeline file, model file, bundled pipeline's name or dict.

    `pipeline` names another, whose `pipeline` section replaces this one's. `overrides` hold for every frame.
    A pipeline file may read below its own directory, `allow` and `working_directory`, by default the current one.
    """

    @_pause_gc()
    def __init__(
        self,
        source: Any,
        registry: Registry,
        pipeline: Any = None,
        overrides: Mapping[str, Any] | Section | None = None,
        *,
        allow: Iterable[Path] = (),
        working_directory: Path | None = None,
    ) -> None:
        self.allow = tuple(allow)
        reader = DocumentReader(registry, (working_directory or Path.cwd(), *self.allow))
        tree, is_bare_model = reader.read(source)
        if pipeline is not None:
            tree = merge_trees(
                merge_trees(tree, {"pipeline": None}), {"pipeline": reader.read_pipeline_section(pipeline)}
            )
        self.registry = registry
        self.files = tuple(dict.fromkeys(reader.files))  # the pipeline files that were read
        self._tree = tree if overrides is None else apply_overrides(tree, overrides)
        self._directory, self._bare_model = Path.cwd(), is_bare_model
        self._validate()

    def document(self, overrides: Mapping[str, Any] | Section | None = None) -> Document:
        """This frame's document. Every node that the overrides do not change is the same object in each frame."""
        if self._confined_files and has_escaped_file(self._confined_files):
            self._validate()  # raises the error with its location
        if overrides is None or (isinstance(overrides, dict) and not overrides):
            return self._document
        tree = apply_overrides(self._tree, overrides)
        context = ValidationContext(self.registry, _CURRENT_DIRECTORY, tree.get("pipeline"), self._cached_results, {})
        return self._update_document(self._document, self._tree, tree, context)

    def _validate(self) -> None:
        context = ValidationContext(self.registry, self._directory, self._tree.get("pipeline"), {}, {})
        self._document = self._update_document(Document.model_construct(), {}, self._tree, context)
        self._cached_results, self._confined_files = context.new_results, context.confined_files

    def _update_document(
        self, document: Document, old: dict[str, Any], new: dict[str, Any], context: ValidationContext
    ) -> Document:
        try:
            changes = validate_changes(document, old, new, context)
        except FieldError as error:
            raise Error(f"{format_location(new, error.keys)}: {error}") from None
        return document.copy_with(changes, {"_written": new, "_bare_model": self._bare_model})

    def __getstate__(self) -> dict[str, Any]:
        # The registry comes first, so that a plugin file's classes exist by the time the tree names them.
        return {key: vars(self)[key] for key in ("registry", "allow", "files", "_tree", "_directory", "_bare_model")}

    @_pause_gc()
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._validate()
