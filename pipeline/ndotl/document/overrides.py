"""Applies overrides with dotted keys, such as `scene.lights.sun.intensity`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.document.merging import (
    CHILD_ROLES,
    NO_CHILD_ROLES,
    drop_conflicting_keys,
    is_map,
    is_shader_effect,
    merge_trees,
)
from ndotl.document.sections import expand_section
from ndotl.document.snapshots import snapshot_value
from ndotl.document.tree import MarkedDict, MarkedList
from ndotl.document.values import FieldError, format_value
from ndotl.errors import Error, format_suggestion
from ndotl.stages.kinds import KINDS

# The lists that these overrides have already copied, by id, each with its items' indices by name once one is needed.
type CopiedLists = dict[int, tuple[MarkedList, dict[str, list[int]]]]
_ORIENTATION_DEFAULTS: dict[str, Any] = {"rotation": [0, 0, 0], "look_at": [0, 0, 0]}
# By role, the defaults of unset lists whose items an override may set.
_INDEXABLE_DEFAULTS: dict[str, dict[str, Any]] = {
    "camera": _ORIENTATION_DEFAULTS,
    "light": {**_ORIENTATION_DEFAULTS, "position": [0, 0, 0]},
    "object": {"position": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1]},
    "pipeline": {"passes": [{}], "depth_offset": [0, 0]},
}


def apply_overrides(tree: dict[str, Any], overrides: Any) -> dict[str, Any]:
    """A tree with each value merged in at its key. It shares every unchanged subtree."""
    if not isinstance(overrides, dict) and not isinstance(overrides := expand_section(overrides), Mapping):
        raise Error(f"overrides are a dict such as {{'output.size': [64, 64]}}, not {format_value(overrides)}")
    snapshots: dict[int, Any] = {}
    copied_lists: CopiedLists = {}
    for key, value in overrides.items():
        try:
            if key == "extends":
                raise FieldError("cannot be overridden; write it in the file")
            tree = _override_node(tree, str(key).split("."), snapshot_value(value, snapshots), "document", copied_lists)
        except FieldError as error:
            raise Error(f"{key}: {error}") from None
    return tree


def _override_node(node: Any, keys: list[str], value: Any, role: str, copied_lists: CopiedLists) -> Any:
    key, roles = keys[0], CHILD_ROLES.get(role, NO_CHILD_ROLES)
    if not isinstance(node, dict):
        if int in roles or key.removeprefix("-").isdecimal():
            return _override_item(node, keys, value, roles.get(int, ""), copied_lists)
        if role == "mesh" and node is not None:
            raise FieldError("only a mesh that was given as arrays has parts to set")
        implicit_key = "use" if role in KINDS else "image" if is_map(role, [key]) else None
        implicit_key = "shader" if role == "effect" and is_shader_effect(node) else implicit_key
        implicit_key = "color" if role == "sky" else implicit_key
        implicit_key = "base" if isinstance(node, Material) else implicit_key
        node = {implicit_key: node} if implicit_key and node is not None else {}
    child = node.get(key)
    if len(keys) == 1 or (value is None and child is None):
        return merge_trees(node, {key: value}, role)
    if child is None:
        child = _INDEXABLE_DEFAULTS.get(role, {}).get(key)
    changed = _override_node(child, keys[1:], value, roles.get(key, ""), copied_lists)
    result = drop_conflicting_keys(node, {key: changed if value is not None else None}, role)
    result[key] = changed
    if type(node) is MarkedDict:
        result = MarkedDict(result)
        result.marks = node.marks
    return result


def _override_item(node: Any, keys: list[str], value: Any, role: str, copied_lists: CopiedLists) -> MarkedList:
    if id(node) not in copied_lists:
        sequence = node.tolist() if isinstance(node, np.ndarray) else node
        if not isinstance(sequence, list) or not sequence:
            raise FieldError(f"there is no list here with an item '{keys[0]}'; set the whole value")
        marks, node = getattr(node, "marks", {}), MarkedList(sequence)
        node.marks = marks
        copied_lists[id(node)] = node, {}
    items, names = copied_lists[id(node)]
    index, remaining_keys = _find_item(items, names, keys, role)
    if remaining_keys:
        items[index] = _override_node(items[index], remaining_keys, value, role, copied_lists)
    elif value is None:
        raise FieldError("an item of a list has no default to restore; set the whole list without it")
    else:
        items[index] = merge_trees(items[index], value, role)
        items.marks = {key: mark for key, mark in items.marks.items() if key != index}
    if remaining_keys in ([], ["name"], ["use"]):
        names.clear()
    return items


def _find_item(items: list[Any], names: dict[str, list[int]], keys: list[str], role: str) -> tuple[int, list[str]]:
    """The index that the keys start with, and the keys after it. A name may itself hold dots."""
    is_index = keys[0].removeprefix("-").isdecimal() and len(keys[0]) < 20
    if is_index and -len(items) <= int(keys[0]) < len(items):
        return int(keys[0]) % len(items), keys[1:]
    if not names:
        for index, item in enumerate(items):
            if (item_name := _get_item_name(item, role)) is not None:
                names.setdefault(item_name, []).append(index)
    for length in range(len(keys), 0, -1):
        if indices := names.get(name := ".".join(keys[:length])):
            if len(indices) > 1:
                raise FieldError(f"{len(indices)} items are named '{name}'; use an index")
            return indices[0], keys[length:]
    if is_index or not names:
        raise FieldError(f"there is no item '{keys[0]}'; indices run from 0 to {len(items) - 1}")
    raise FieldError(f"no item is named '{keys[0]}'; {format_suggestion(keys[0], list(names)[:50])}")


def _get_item_name(item: Any, role: str) -> str | None:
    """An item's `name`, or in a list of stages, the stage's name or the shader file's stem."""
    if role == "effect" and is_shader_effect(item):
        return Path(str(item["shader"] if isinstance(item, dict) else item)).stem
    if role in KINDS:
        name = item.get("use") if isinstance(item, dict) else item
        return name if isinstance(name, str) else None
    return str(item["name"]) if isinstance(item, dict) and item.get("name") is not None else None
