"""Flattens a document's objects into `Instances`, recomputing only what differs from the previous frame."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from operator import attrgetter, is_, is_not
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl import limits
from ndotl.document.models import Document, ObjectConfig, PipelineConfig
from ndotl.document.values import FieldError
from ndotl.errors import Error
from ndotl.scene.prototypes import Prototype
from ndotl.scene.scene import Instances
from ndotl.scene.settings import SceneSettings, get_scene_settings
from ndotl.scene.transforms import compose_transforms

type PrototypeGetter = Callable[[ObjectConfig, PipelineConfig, SceneSettings], Prototype]

_get_pose = attrgetter("position", "rotation", "scale", "matrix")
_get_labels = attrgetter("id", "layers")


@dataclass(frozen=True, eq=False)
class SceneLayout:
    """The O objects and their I instances."""

    objects: tuple[ObjectConfig, ...]
    pipeline: PipelineConfig | None
    settings: SceneSettings
    prototypes: list[Prototype]
    object_matrices: NDArray[np.float64]  # (O, 4, 4)
    part_matrices: NDArray[np.float64]  # (I, 4, 4) from each instance's space to its object's
    instances: Instances


_NO_INDICES, _NO_MATRICES = np.empty(0, np.int32), np.empty((0, 4, 4))
_NO_INSTANCES = Instances((), (), _NO_MATRICES, _NO_INDICES, _NO_INDICES, _NO_INDICES, _NO_INDICES)
EMPTY_LAYOUT = SceneLayout((), None, SceneSettings(True, False, False), [], _NO_MATRICES, _NO_MATRICES, _NO_INSTANCES)


def find_changed_indices(previous: Sequence[Any], current: Sequence[Any]) -> list[int]:
    """The indices, within the shorter sequence, at which the items are not identical."""
    return list(compress(range(len(current)), map(is_not, previous, current, strict=False)))


def update_layout(
    document: Document, previous: SceneLayout, get_prototype: PrototypeGetter, shader_version: int
) -> SceneLayout:
    """Every array or tuple whose values are unchanged is the same object as in `previous`."""
    objects, settings, old = document.scene.objects, get_scene_settings(document, shader_version), previous.instances
    are_prototypes_stale = document.pipeline is not previous.pipeline or settings != previous.settings
    if objects is previous.objects and not are_prototypes_stale:
        return previous
    is_resized = len(objects) != len(previous.objects)
    changed = range(len(objects)) if is_resized else find_changed_indices(previous.objects, objects)

    def filter_changed(key: Callable[[ObjectConfig], Any]) -> Sequence[int]:
        return changed if is_resized else [i for i in changed if key(objects[i]) != key(previous.objects[i])]

    stale = range(len(objects)) if are_prototypes_stale else changed
    prototypes = _update_prototypes(document, settings, previous.prototypes, stale, get_prototype)
    meshes, materials, part_matrices = old.meshes, old.material_instances, previous.part_matrices
    owners, first_ids = old.objects, old.first_triangle_ids
    if prototypes is not previous.prototypes:
        meshes = _reuse_tuple(meshes, chain.from_iterable(each.meshes for each in prototypes))
        materials = _reuse_tuple(materials, chain.from_iterable(each.material_instances for each in prototypes))
        part_counts = np.array([len(each.meshes) for each in prototypes], np.intp)
        owners = _reuse_array(owners, np.repeat(np.arange(len(prototypes), dtype=np.int32), part_counts))
        new_first_ids = chain.from_iterable(each.loaded_model.first_triangle_ids for each in prototypes)
        first_ids = _reuse_array(first_ids, np.fromiter(new_first_ids, np.int32))
        new_part_matrices = np.concatenate([_NO_MATRICES, *(each.matrices for each in prototypes)])
        part_matrices = _reuse_array(part_matrices, new_part_matrices)
    is_regrouped = is_resized or owners is not old.objects

    object_matrices, matrices = previous.object_matrices, old.matrices
    if (moved := filter_changed(_get_pose)) or is_resized:
        object_matrices = np.empty((len(objects), 4, 4)) if is_resized else object_matrices.copy()
        object_matrices[list(moved)] = _compute_object_matrices([objects[i] for i in moved])
    if is_regrouped or part_matrices is not previous.part_matrices:
        matrices = _reuse_array(matrices, object_matrices[owners] @ part_matrices)
    elif moved:
        rows = np.isin(owners, moved, kind="table")
        matrices = matrices.copy()
        matrices[rows] = object_matrices[owners[rows]] @ part_matrices[rows]

    ids, layers = old.ids, old.layers
    if is_regrouped or filter_changed(_get_labels):
        ids = _reuse_array(ids, np.array(list_object_ids(document), np.int32)[owners])
        layers = _reuse_array(layers, np.array([pack_layer_mask(item.layers) for item in objects], np.int32)[owners])

    fields: Any = meshes, materials, matrices, owners, ids, layers, first_ids
    instances = old if all(map(is_, fields, vars(old).values(), strict=False)) else Instances(*fields)
    return SceneLayout(objects, document.pipeline, settings, prototypes, object_matrices, part_matrices, instances)


def list_object_ids(document: Document) -> list[int]:
    return [number if item.id is None else item.id for number, item in enumerate(document.scene.objects, 1)]


@lru_cache(maxsize=256)
def pack_layer_mask(layers: tuple[int, ...] | None) -> int:
    """Layer numbers as the bits of an int32. None is every layer."""
    return -1 if layers is None else sum(-(2**31) if layer == 31 else 1 << layer for layer in set(layers))


def _update_prototypes(
    document: Document,
    settings: SceneSettings,
    previous: list[Prototype],
    stale_indices: Iterable[int],
    get_prototype: PrototypeGetter,
) -> list[Prototype]:
    """Returns `previous` itself if no prototype changed."""
    objects, updated, primitive_count = document.scene.objects, {}, 0
    for index in stale_indices:
        try:
            updated[index] = prototype = get_prototype(objects[index], document.pipeline, settings)
        except FieldError as error:
            is_inherited = error.keys[0] == "pipeline" and objects[index].pipeline is None
            keys = error.keys if is_inherited else ("scene", "objects", index, *error.keys)
            raise Error(f"{document.format_location(*keys)}: {error}") from None
        except Error as error:
            if document.is_bare_model or error.has_location:
                raise
            raise Error(f"{document.format_location('scene', 'objects', index)}: {error}") from error
        primitive_count += prototype.loaded_model.primitive_count
        _check_triangle_count(document, primitive_count)
    if len(previous) == len(objects) and all(previous[index] is prototype for index, prototype in updated.items()):
        return previous
    prototypes = [updated.get(index) or previous[index] for index in range(len(objects))]
    _check_triangle_count(document, sum(prototype.loaded_model.primitive_count for prototype in prototypes))
    return prototypes


def _check_triangle_count(document: Document, count: int) -> None:
    if count > limits.TRIANGLES:
        raise Error(
            f"{document.format_location('scene', 'objects')}: {count:,} triangles or more, "
            f"counting every instance, are past the limit of {limits.TRIANGLES:,}"
        )


def _compute_object_matrices(objects: list[ObjectConfig]) -> NDArray[np.float64]:
    matrices = compose_transforms(
        *([getattr(item, key) for item in objects] for key in ("position", "rotation", "scale"))
    )
    if explicit := [index for index, item in enumerate(objects) if item.matrix is not None]:
        matrices[explicit, :3] = np.array([objects[index].matrix for index in explicit])[:, :3]
    return matrices


def _reuse_array(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
    return old if np.array_equal(old, new) else new


def _reuse_tuple[T](old: tuple[T, ...], items: Iterable[T]) -> tuple[T, ...]:
    new = tuple(items)
    return old if old == new else new  # meshes and material instances compare by identity
