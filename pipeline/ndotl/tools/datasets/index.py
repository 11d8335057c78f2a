"""Writes each model's index files as its last view arrives, while the batch still locks the directory."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ndotl.errors import Error
from ndotl.output.atomic_write import translate_write_errors, write_files
from ndotl.tools.batch import Result
from ndotl.tools.datasets.writer import ANNOTATION, Annotation, DatasetWriter


class DatasetModel(NamedTuple):
    name: str
    path: Path
    location: str  # its path as the user typed it
    directory: str  # relative to the output directory


class DatasetIndex:
    """Receives `view_count` results for each of `models`, in order."""

    def __init__(self, root: Path, writer: DatasetWriter, models: Sequence[DatasetModel], view_count: int) -> None:
        self._root, self._writer, self._models, self._view_count = root, writer, models, view_count
        self._result_count = 0
        self._views: dict[str, Annotation] = {}  # of the current model
        self._has_removed_index = False
        self._summaries: dict[str, Annotation] = {}  # by each finished model's directory

    def add_result(self, result: Result) -> None:
        model = self._models[self._result_count // self._view_count]
        paths = [self._root / model.directory / name for name in self._writer.index_files]
        self._result_count += 1
        if result.error is None and result.name is not None:
            self._views[PurePosixPath(result.name).name] = self._read_annotation(result.name)
            if not result.skipped and not self._has_removed_index:
                for path in paths:  # after an interruption, it would describe views that have been replaced
                    with translate_write_errors(path):
                        path.unlink(missing_ok=True)
                self._has_removed_index = True
        if self._result_count % self._view_count:
            return
        if self._views:
            contents = self._writer.encode_index(model.name, model.directory, self._views)
            write_files(dict(zip(paths, contents, strict=True)))
            self._summaries[model.directory] = self._writer.summarize_model(model.name, self._views)
        self._views, self._has_removed_index = {}, False
        if model is self._models[-1] and self._summaries:
            files = self._writer.encode_summary(self._summaries)
            write_files({self._root / name: content for name, content in files.items()})

    def _read_annotation(self, name: str) -> Annotation:
        path = self._root / self._writer.get_paths(name)[ANNOTATION]
        try:
            annotation: Annotation = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise Error(f"{path}: cannot read it: {error}; delete it to render that view again") from error
        return annotation
