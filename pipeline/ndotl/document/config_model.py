"""The base class of the document's models, and its key validation."""

import re
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, WrapValidator, model_validator

from ndotl.document.merging import EXCLUSIVE_KEYS
from ndotl.document.tree import InvalidKey
from ndotl.document.values import FieldError, ValidationContext
from ndotl.errors import format_suggestion

_BUILD_LOCK = Lock()
_set_attribute = object.__setattr__


class ConfigModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, tree: Any) -> Any:
        """Rejects unknown keys, and treats null as unset."""
        if isinstance(tree, dict):
            fields, has_null = cls.__pydantic_fields__, False
            for key, value in tree.items():
                if key not in fields:
                    raise make_unknown_key_error(key, fields, cls)
                has_null = has_null or value is None
            if has_null:
                return {key: value for key, value in tree.items() if value is not None}
        return tree

    @classmethod
    def parse_config(cls, tree: Any, context: ValidationContext) -> Self:
        if not cls.__pydantic_complete__:
            with _BUILD_LOCK:  # pydantic's deferred build is not thread-safe
                cls.model_rebuild()
        return cls.__pydantic_validator__.validate_python(tree, context=context)

    def copy_with(self, changes: dict[str, Any], private: dict[str, Any] | None = None) -> Self:
        """A copy with validated `changes`, in a third of `model_copy`'s time."""
        copy = object.__new__(type(self))
        _set_attribute(copy, "__dict__", self.__dict__ | changes)
        _set_attribute(copy, "__pydantic_fields_set__", self.__pydantic_fields_set__.union(changes))
        _set_attribute(copy, "__pydantic_extra__", None)
        _set_attribute(copy, "__pydantic_private__", private)
        return copy


def make_unknown_key_error(key: str, valid_keys: Iterable[str], model: type[ConfigModel] | None = None) -> FieldError:
    if ":" in key or "\uff1a" in key:
        hint = "a key is followed by a plain colon and a space"
    elif key != key.strip():
        hint = "it starts or ends with a blank that is not a plain space"
    elif re.fullmatch(r"-?[\d.]+\)?", key):
        hint = "the comma before it ends a value: write a list as [0, 1, 3], and a fraction as 0.5"
    elif model and (sections := list(_find_sections_with_key(key, model))):
        hint = f"it belongs under {' or '.join(sections)}"
    else:
        hint = format_suggestion(next((name for name in valid_keys if name.lower() == key.lower()), key), valid_keys)
    return FieldError(f"unknown key {key!r}; {hint}", InvalidKey(key))


def _find_sections_with_key(key: str, model: type[ConfigModel]) -> Iterator[str]:
    """The dotted keys of the sections within `model` that have the field `key`."""
    for name, field in model.__pydantic_fields__.items():
        for inner in _list_nested_models(field.annotation):
            if key in inner.__pydantic_fields__:
                yield name
            else:
                yield from (f"{name}.{section}" for section in _find_sections_with_key(key, inner))


def _list_nested_models(annotation: Any) -> list[type[ConfigModel]]:
    if arguments := get_args(annotation):
        return [model for argument in arguments for model in _list_nested_models(argument)]
    return [annotation] if isinstance(annotation, type) and issubclass(annotation, ConfigModel) else []


def make_memoized_validator(role: Any) -> WrapValidator:
    """Annotates a field whose value many objects may share, so that it is validated once."""

    def validate(tree: Any, handler: Any, info: ValidationInfo) -> Any:
        assert info.context is not None
        return info.context.memoize(role, tree, lambda value, _: handler(value))

    return WrapValidator(validate)


def check_mutually_exclusive(config: ConfigModel, role: str) -> None:
    """Rejects two keys that `EXCLUSIVE_KEYS[role]` lists as alternatives."""
    explicit_keys, conflicts = config.__pydantic_fields_set__, EXCLUSIVE_KEYS[role]
    for key in explicit_keys:
        if key in conflicts and not explicit_keys.isdisjoint(conflicts[key]) and getattr(config, key) is not None:
            others = sorted(other for other in explicit_keys & conflicts[key] if getattr(config, other) is not None)
            if others:
                first, second = sorted((key, others[0]))
                raise FieldError(f"'{first}' and '{second}' are alternatives; keep one", second)
