"""Converts the host's plain data to typed values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import Value, assemble_value, convert_value, create_zero, wrap_array


def import_value(data: Any, target: Type) -> Value:
    """Whatever `data` lacks is zero, and its excess is dropped. A flat vector fills a matrix or an array row by row."""
    if data is None or target.base == "void":
        return create_zero(target)
    if target.base == "object":
        return Value(target, data)
    if isinstance(data, Mapping):
        return Value(target, {name: import_value(data.get(name), field).data for name, field in target.fields})
    if not target.is_vector and (isinstance(data, list | tuple) or np.ndim(data) > 1):
        pairs = enumerate(target.children)
        return Value(target, [import_value(data[i] if i < len(data) else None, child).data for i, child in pairs])
    array = data if hasattr(data, "shape") else np.asarray(data)
    value = wrap_array(array if array.shape else array.reshape(1))
    if target.is_matrix and value.type.size == 16:
        value = assemble_value(Type(target.base, 4, 4), [value])
    if value.type.is_matrix or (value.type.is_scalar and target.is_numeric):
        return convert_value(value, target)
    return assemble_value(target, [value, create_zero(target)])
