"""Passes a vertex function's outputs to a fragment function."""

from collections.abc import Callable
from itertools import count

import numpy as np

import ndotl
from ndotl.shading import Array, vector
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import Value, build_data, cast_array, iterate_leaves, wrap_array
from ndotl_plugins.shaderlab.runtime.semantics import EntryPoint, Slot, pad_to_float4

# Gives a varying's value at the fragment, from the fragment function's slot, the output's index and the leaf's index.
type Interpolator = Callable[[Slot, int, int], Array]


def list_leaves(value: Value) -> list[Array]:
    """Its vectors, as floats."""
    return [cast_array(leaf.data, "float") for leaf in iterate_leaves(value)]


def get_clip_position(entry: EntryPoint, outputs: list[Value]) -> Array:
    index = entry.find_output("POSITION")
    if index is None or not outputs[index].type.is_vector:
        raise ShaderError(entry.function.location, f"`{entry.function.name}` must output a float4 with SV_POSITION")
    return pad_to_float4(outputs[index].data)


def get_color(entry: EntryPoint, outputs: list[Value]) -> Array:
    """A scalar fills every channel, and a missing alpha is 1. Without a colour output, it is black."""
    index = entry.find_output("COLOR")
    if index is None:
        if unmarked := next((slot for slot in entry.outputs if not slot.semantic), None):
            raise ShaderError(unmarked.location, f"the result of `{entry.function.name}` needs the semantic SV_Target")
        return vector(0, 0, 0, 1)
    data_type, data = outputs[index]
    if not data_type.is_vector:
        raise ShaderError(entry.outputs[index].location, f"SV_Target must be a scalar or a vector, got {data_type}")
    return pad_to_float4(vector(data, data, data) if data_type.is_scalar else data)


def is_flat(slot: Slot) -> bool:
    return "nointerpolation" in slot.modifiers or slot.type.base in ("int", "uint", "bool")


def load_varying(vertex_entry: EntryPoint, slot: Slot, interpolate: Interpolator) -> Value | None:
    """None if no output feeds `slot`."""
    index, leaf_indices = vertex_entry.match_output(slot), count()
    if index is None:
        return None
    output = vertex_entry.outputs[index]
    slot = slot._replace(modifiers=slot.modifiers | output.modifiers)

    def load_leaf(leaf_type: Type) -> Array:
        return cast_array(interpolate(slot, index, next(leaf_indices)), leaf_type.base)

    return Value(output.type, build_data(output.type, load_leaf))


def load_system_value(slot: Slot, position: Callable[[], Array], facing: Callable[[], Array]) -> Value | None:
    """None if `slot` has no such semantic."""
    match slot.semantic:
        case "POSITION" | "VPOS" | "WPOS":
            return wrap_array(position())
        case "VFACE" | "FACE" if slot.type.base != "bool":
            return wrap_array(facing())
        case "VFACE" | "FACE" | "SV_ISFRONTFACE":
            return wrap_array(facing() > 0)
    return None


_ATTRIBUTES = {
    "POSITION": "position", "NORMAL": "normal", "TANGENT": "tangent", "COLOR": "color", "TEXCOORD": "uv",
    "SV_VERTEXID": "vertex_id", **{f"TEXCOORD{index}": f"uv{index}" for index in range(1, 8)},
}  # fmt: skip


def load_attribute(vertex: ndotl.MeshVertex, semantic: str) -> Array | None:
    """A mesh's custom attributes `uv2` to `uv7` are TEXCOORD2 to TEXCOORD7."""
    array = getattr(vertex, _ATTRIBUTES[semantic], None) if semantic in _ATTRIBUTES else None
    return None if array is None else array.astype(np.float32)
