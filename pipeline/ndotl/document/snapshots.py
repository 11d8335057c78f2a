"""Deep-copies the caller's values, so that later mutation does not affect the document."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Model
from ndotl.document.sections import Section
from ndotl.document.values import FieldError
from ndotl.errors import Error
from ndotl.stages.kinds import Stage
lazy from ndotl.meshes import from_trimesh
lazy from ndotl.meshes.validation import get_valid_model

_SCALAR_TYPES = frozenset((float, int, bool, str, type(None)))


@dataclasses.dataclass(frozen=True, eq=False)
class ModelSnapshot:
    """A caller's geometry as a model. trimesh's own copies lose a file's normals, and need SciPy for face colours."""

    model: Model | None
    error: str = ""  # why `model` is None; validation raises it with its location


def is_geometry(value: Any) -> bool:
    """Whether it is a `Model` or a `Mesh`, or acts like trimesh's mesh, point cloud or scene."""
    if isinstance(value, Model | Mesh):
        return True
    return hasattr(value, "copy") and (hasattr(value, "vertices") or hasattr(value, "graph"))


def snapshot_value(value: Any, memo: dict[int, tuple[Any, Any]], depth: int = 0) -> Any:
    """Plain dicts, lists and arrays. A shared object is copied once and stays shared."""
    value_type = type(value)
    if value_type in _SCALAR_TYPES:
        return value
    if (value_type is list or value_type is tuple) and len(value) <= 4 and _SCALAR_TYPES.issuperset(map(type, value)):
        return list(value)
    if value_type is np.ndarray and value.ndim <= 1 and value.size <= 4:
        return value.tolist()
    if id(value) not in memo:
        if depth > limits.DOCUMENT_NESTING:
            raise FieldError(f"nested deeper than the limit of {limits.DOCUMENT_NESTING}, or it contains itself")
        memo[id(value)] = value, _copy_value(value, memo, depth + 1)
    return memo[id(value)][1]


def _copy_value(value: Any, memo: dict[int, tuple[Any, Any]], depth: int) -> Any:
    if isinstance(value, list | tuple | range):
        return [snapshot_value(item, memo, depth) for item in value]
    if isinstance(value, Section):
        value = value.to_dict()
    if isinstance(value, dict | Mapping):
        return {str(key): snapshot_value(item, memo, depth) for key, item in value.items()}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return Path(value).expanduser().absolute()
    if isinstance(value, Stage):
        return _copy_stage_arrays(value)
    if is_geometry(value):
        try:
            return ModelSnapshot(get_valid_model(value) if isinstance(value, Model | Mesh) else from_trimesh(value))
        except Error as error:
            return ModelSnapshot(None, str(error))
    if hasattr(value, "getbands"):  # a Pillow image, whose array might be a palette's indices
        return np.array(value if value.mode in ("I;16", "F") else value.convert("RGBA"))
    return np.asarray(value).copy() if hasattr(value, "__array__") else value


def _copy_stage_arrays(stage: Any) -> Any:
    fields = dataclasses.fields(stage) if dataclasses.is_dataclass(stage) else ()
    values = {field.name: getattr(stage, field.name) for field in fields if field.init}
    copies = {name: value.copy() for name, value in values.items() if isinstance(value, np.ndarray | list)}
    return dataclasses.replace(stage, **copies) if copies else stage
