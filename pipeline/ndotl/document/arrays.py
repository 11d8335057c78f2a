"""Validates a document's arrays. Each result is contiguous, read-only and owned by the document."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import WithJsonSchema

from ndotl import limits
from ndotl.document.paths import parse_file
from ndotl.document.values import FieldError, ValidationContext, format_value, make_parser_schema
lazy from ndotl.meshes import near_origin


def parse_numeric_array(value: Any) -> NDArray[Any]:
    """Converts `value` to an array of any numeric dtype."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise FieldError("its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise FieldError(f"expected an array of numbers, not {format_value(value)}")
    return array


def freeze_array(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, dtype)
    array.flags.writeable = False
    return array


def _parse_rows(value: Any, *widths: int) -> NDArray[Any]:
    array = parse_numeric_array(value)
    if array.size == 0:
        return array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        raise FieldError(f"expected rows of {' or '.join(map(str, widths))} numbers, not the shape {array.shape}")
    return array


def _validate_indices(array: NDArray[Any]) -> NDArray[np.int32]:
    if len(array) > limits.TRIANGLES:
        raise FieldError(f"{len(array):,} rows are past the limit of {limits.TRIANGLES:,}")
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise FieldError("indices must be integers")
    if array.size and not (array.min() >= 0 and array.max() < 2**31):
        row = int(np.argwhere((array < 0) | (array >= 2**31))[0, 0])
        raise FieldError(f"an index in {array[row].tolist()} is out of range; vertices count from 0", row)
    return freeze_array(array, np.int32)


def _parse_positions(value: Any, _: ValidationContext) -> NDArray[Any]:
    """Survey coordinates keep their precision until the mesh has been moved to the origin."""
    array = _parse_rows(value, 3)
    is_distant = array.dtype.itemsize == 8 and near_origin(array)[0] is not array
    return freeze_array(array, np.float64 if is_distant else np.float32)


def _parse_attribute(value: Any, _: ValidationContext) -> NDArray[np.float32]:
    array = parse_numeric_array(value)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise FieldError(f"expected a number or a row of numbers for each vertex, not an array of shape {array.shape}")
    return freeze_array(array[:, None] if array.ndim == 1 else array, np.float32)


def _parse_tangents(value: Any, _: ValidationContext) -> NDArray[np.float32]:
    return freeze_array(_pad_fourth_column(_parse_rows(value, 4, 3)), np.float32)


def _parse_colors(value: Any, _: ValidationContext) -> NDArray[Any]:
    array = _parse_rows(value, 4, 3)
    if array.dtype == np.uint8:
        return freeze_array(_pad_fourth_column(array, 255), np.uint8)
    if array.dtype.kind in "iu" and array.max(initial=0) > 4:
        raise FieldError("these look like colours from 0 to 255; divide them by 255, or give a uint8 array")
    return freeze_array(_pad_fourth_column(array), np.float32)


def _pad_fourth_column(array: NDArray[Any], fill_value: int = 1) -> NDArray[Any]:
    return np.pad(array, ((0, 0), (0, 1)), constant_values=fill_value) if array.shape[1] == 3 else array


def parse_image(value: Any, context: ValidationContext) -> Path | NDArray[Any]:
    """A file, or H×W×3 or 4 pixels: uint8, uint16 or float32."""
    if isinstance(value, str | Path):
        return parse_file(value, context)
    array = parse_numeric_array(value)
    if array.ndim == 2 or array.shape[2:] == (1,):
        array = np.dstack([array] * 3)
    if array.ndim != 3 or array.shape[2] not in (3, 4) or not array.size:
        raise FieldError(f"expected a file or an H×W×3 or H×W×4 array, not the shape {array.shape}")
    if max(array.shape) > limits.TEXTURE_SIDE:
        raise FieldError(f"{array.shape[1]}×{array.shape[0]} is past the limit of {limits.TEXTURE_SIDE} a side")
    if array.dtype in (np.uint8, np.uint16):
        return freeze_array(array, array.dtype)
    if array.dtype.kind in "iu" and array.max() > 1:
        if array.min() < 0 or array.max() > 255:
            raise FieldError("integer pixels must be in [0, 255]; use floats or a uint16 array for a wider range")
        return freeze_array(array, np.uint8)
    array = freeze_array(array, np.float32)
    if not np.isfinite(array).all():
        raise FieldError("its pixels must be finite")
    return array


_ROWS_SCHEMA = WithJsonSchema({"type": "array", "items": {"type": "array", "items": {"type": "number"}}})
_ATTRIBUTE_SCHEMA = WithJsonSchema({"type": ["array", "null"], "items": {"type": ["number", "array"]}})
Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
Vectors = Annotated[
    Floats, make_parser_schema(lambda value, _: freeze_array(_parse_rows(value, 3), np.float32)), _ROWS_SCHEMA
]
Uvs = Annotated[
    Floats, make_parser_schema(lambda value, _: freeze_array(_parse_rows(value, 2), np.float32)), _ROWS_SCHEMA
]
Positions = Annotated[NDArray[Any], make_parser_schema(_parse_positions), _ROWS_SCHEMA]
Attribute = Annotated[Floats, make_parser_schema(_parse_attribute), _ATTRIBUTE_SCHEMA]
Tangents = Annotated[Floats, make_parser_schema(_parse_tangents), _ROWS_SCHEMA]
Colors = Annotated[NDArray[Any], make_parser_schema(_parse_colors), _ROWS_SCHEMA]
Triangles = Annotated[
    Indices, make_parser_schema(lambda value, _: _validate_indices(_parse_rows(value, 3))), _ROWS_SCHEMA
]
Lines = Annotated[Indices, make_parser_schema(lambda value, _: _validate_indices(_parse_rows(value, 2))), _ROWS_SCHEMA]
Points = Annotated[
    Indices,
    make_parser_schema(lambda value, _: _validate_indices(parse_numeric_array(value).ravel())),
    WithJsonSchema({"type": "array", "items": {"type": "integer"}}),
]
Image = Annotated[Path | NDArray[Any], make_parser_schema(parse_image), WithJsonSchema({"type": ["string", "array"]})]
