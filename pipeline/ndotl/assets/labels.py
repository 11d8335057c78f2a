"""The part and material ids of a model's parts, and their names."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.model import Model

# The vertex attribute that replaces `Part.node_index` in a mesh of several nodes. No file gives a name with "__".
SOURCE_NODE = "source__node"


class ModelLabels(NamedTuple):
    ids: NDArray[np.int32]  # (P, 2) each part's part id and material id
    part_names: tuple[str, ...]  # by id; empty where the file has no name
    material_names: tuple[str, ...]


def compute_labels(model: Model) -> ModelLabels:
    """A part without an index gets the next unused id: in order for parts, and by first use for materials."""
    parts = model.parts
    part_ids, part_names = _complete_ids([each.node_index for each in parts], range(len(parts)), model.node_names)
    material_ids, material_names = _complete_ids(
        [each.material_index for each in parts], [each.material for each in parts], model.material_names
    )
    return ModelLabels(np.array([part_ids, material_ids], np.int32).T, part_names, material_names)


def assign_missing_indices(model: Model) -> Model:
    """Sets every part's indices, so that splitting it or replacing its material keeps its ids."""
    if all(part.node_index is not None and part.material_index is not None for part in model.parts):
        return model
    pairs = zip(model.parts, compute_labels(model).ids.tolist(), strict=True)
    return replace(model, parts=tuple(replace(part, node_index=ids[0], material_index=ids[1]) for part, ids in pairs))


def _complete_ids(
    indices: Sequence[int | None], keys: Sequence[Hashable], names: tuple[str, ...]
) -> tuple[list[int], tuple[str, ...]]:
    count = max([len(names), *(index + 1 for index in indices if index is not None)])
    added: dict[Hashable, int] = {}
    pairs = zip(indices, keys, strict=True)
    ids = [added.setdefault(key, count + len(added)) if index is None else index for index, key in pairs]
    return ids, names + ("",) * (count + len(added) - len(names))
