"""Validates only the subtrees that differ from an already validated tree."""

from collections.abc import Callable
from functools import cache
from itertools import compress
from operator import is_not
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from ndotl.document.config_model import ConfigModel, make_unknown_key_error
from ndotl.document.models import Document, LightConfig, ObjectConfig
from ndotl.document.validation_errors import convert_validation_error
from ndotl.document.values import FieldError, ValidationContext, format_value

_LIST_ITEM_MODELS: dict[str, type[ConfigModel]] = {"lights": LightConfig, "objects": ObjectConfig}


def validate_changes(
    document: Document, old: dict[str, Any], new: dict[str, Any], context: ValidationContext
) -> dict[str, Any]:
    """The fields that differ between `document`, which was made from `old`, and the document that `new` gives."""
    changes = _validate_section(document, old, new, context)
    if "pipeline" in changes:  # objects' own pipelines are merged over the file's
        scene = changes.get("scene", document.scene)
        if stale := [index for index, item in enumerate(scene.objects) if item.pipeline is not None]:
            try:
                objects = _validate_items(ObjectConfig, scene.objects, new["scene"]["objects"], stale, context)
            except FieldError as error:
                raise error.with_key_prefix("scene", "objects") from None
            changes["scene"] = scene.copy_with({"objects": objects})
    return changes


def _validate_section(
    section: ConfigModel, old: dict[str, Any], new: dict[str, Any], context: ValidationContext
) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    model, current = type(section), vars(section)
    for key in new if new.keys() >= old.keys() else {**old, **new}:
        if key not in current:
            raise make_unknown_key_error(key, [*current, "extends"] if model is Document else current, model)
        old_value, new_value = old.get(key), new.get(key)
        if old_value is new_value:
            continue
        try:
            if new_value is None:
                changes[key] = model.model_fields[key].default
            elif key == "scene":
                if not isinstance(new_value, dict):
                    raise FieldError(f"expected keys with values, not {format_value(new_value)}")
                changes[key] = current[key].copy_with(
                    _validate_section(current[key], old_value or {}, new_value, context)
                )
            elif key in _LIST_ITEM_MODELS:
                changes[key] = _validate_list(_LIST_ITEM_MODELS[key], current[key], old_value, new_value, context)
            else:
                changes[key] = _get_field_validator(model, key)(new_value, context)
        except ValidationError as error:
            raise convert_validation_error(error, new_value).with_key_prefix(key) from None
        except FieldError as error:
            raise error.with_key_prefix(key) from None
    return changes


def _validate_list(
    model: type[ConfigModel], current: Any, old: Any, new: Any, context: ValidationContext
) -> tuple[Any, ...]:
    if not isinstance(new, list):
        raise FieldError(f"expected a list, with '- ' before each item, not {format_value(new)}")
    if old is None or len(old) != len(new):
        return _validate_items(model, [None] * len(new), new, range(len(new)), context)
    return _validate_items(model, current, new, compress(range(len(new)), map(is_not, old, new, strict=False)), context)


def _validate_items(
    model: type[ConfigModel], current: Any, source: list[Any], indices: Any, context: ValidationContext
) -> tuple[Any, ...]:
    items = list(current)
    for index in indices:
        try:
            items[index] = model.parse_config(source[index], context)
        except ValidationError as error:
            raise convert_validation_error(error, source[index]).with_key_prefix(index) from None
    return tuple(items)


@cache
def _get_field_validator(section: type[ConfigModel], key: str) -> Callable[[Any, ValidationContext], Any]:
    field = section.model_fields[key]
    annotation: Any = Annotated[(field.annotation, *field.metadata)] if field.metadata else field.annotation
    if isinstance(annotation, type) and issubclass(annotation, ConfigModel):
        return annotation.parse_config
    adapter = TypeAdapter(annotation)
    return lambda source, context: adapter.validate_python(source, context=context)
