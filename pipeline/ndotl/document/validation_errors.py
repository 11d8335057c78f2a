"""Converts pydantic's errors to `FieldError`s."""

from typing import Any

from pydantic import ValidationError

from ndotl.document.tree import get_child
from ndotl.document.values import MAX_FLOAT, FieldError, format_value

type Keys = tuple[str | int, ...]

_TYPE_DESCRIPTIONS = {
    "float": "a number", "int": "an integer", "bool": "true or false", "string": "text", "tuple": "a list",
    "list": "a list", "model": "keys with values", "dict": "keys with values", "finite": "a finite number",
}  # fmt: skip
_BOUND_DESCRIPTIONS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def convert_validation_error(error: ValidationError, tree: Any) -> FieldError:
    """The first error, with its keys in `tree`."""
    keys, message = _describe_first_error(error, tree)
    return FieldError(message, *keys)


def _describe_first_error(error: ValidationError, tree: Any) -> tuple[Keys, str]:
    first_error = error.errors(include_url=False)[0]
    kind, keys, value, details = (
        first_error["type"],
        first_error["loc"],
        first_error["input"],
        first_error.get("ctx", {}),
    )
    if isinstance(cause := details.get("error"), ValueError):
        return (*_trim_keys(keys, tree), *(cause.keys if isinstance(cause, FieldError) else ())), str(cause)
    if kind == "missing":
        if isinstance(keys[-1], int):
            return keys[:-1], f"too few items in {format_value(value)}"
        return keys[:-1], f"'{keys[-1]}' is missing"
    keys = _trim_keys(keys, tree)
    if kind == "too_long":
        return keys, f"expected at most {details['max_length']} items, not {len(value)}"
    if kind == "too_short":
        return keys, "must not be empty"
    for bound, relation in _BOUND_DESCRIPTIONS.items():
        if bound in details:
            if not abs(value) <= MAX_FLOAT:
                return keys, f"expected a finite number, within ±{MAX_FLOAT:g}, not {format_value(value)}"
            return keys, f"must be {relation} {details[bound]:g}, not {format_value(value)}"
    if kind == "model_type" and isinstance(value, str) and ":" in value:
        return keys, f"{format_value(value)} is read as text: a key is followed by a colon and a plain space"
    if expected := _TYPE_DESCRIPTIONS.get(kind.split("_")[0]):
        return keys, f"expected {expected}, not {'nothing' if value is None else format_value(value)}"
    return keys, first_error["msg"]


def _trim_keys(keys: Keys, tree: Any) -> Keys:
    """The prefix of `keys` that exists in `tree`. Pydantic adds keys for union members and broadcast scalars."""
    for depth, key in enumerate(keys):
        if not isinstance(tree, dict) and not (isinstance(key, int) and hasattr(tree, "__len__")):
            return keys[:depth]
        tree = get_child(tree, key)
    return keys
