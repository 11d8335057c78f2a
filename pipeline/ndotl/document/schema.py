"""JSON Schema for pipeline files, with the installed plugins' parameters."""

import dataclasses
import inspect
import json
from typing import Any

from pydantic import PydanticUserError
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from ndotl.document import models
from ndotl.document.ambient import SkyboxConfig, UniformConfig
from ndotl.document.maps import MAP_SCHEMA
from ndotl.document.properties import ShaderConfig
from ndotl.document.stage_config import ParameterSpec, get_parameter_specs
from ndotl.document.studio import GroundConfig
from ndotl.document.values import COLOR_SCHEMA
from ndotl.stages.kinds import KIND_SPECS, KINDS, Stage
from ndotl.stages.registry import DEFAULT_STAGES, Registry

_NULL = {"type": "null"}
_ROOT_MODELS = (
    models.Document,
    models.ArrayMeshConfig,
    models.MapConfig,
    ShaderConfig,
    UniformConfig,
    SkyboxConfig,
    GroundConfig,
    models.GradientConfig,
    models.EnvironmentConfig,
    models.BackdropConfig,
)


class _SchemaGenerator(GenerateJsonSchema):
    """Names definitions as users know them, without the models' suffix."""

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix("Config")


def build_json_schema(registry: Registry) -> dict[str, Any]:
    """The schema of a pipeline file, with every name in its registered spelling."""
    for section in (models.PipelineConfig, models.SceneConfig, models.CameraConfig, models.OutputConfig):
        section.model_rebuild()  # they are defaults, which pydantic cannot serialize until their classes are built
    definitions = models_json_schema(
        [(definition, "validation") for definition in _ROOT_MODELS], schema_generator=_SchemaGenerator
    )[1]["$defs"]

    def define_property(definition: str, key: str, *choices: dict[str, Any]) -> None:
        definitions[definition]["properties"][key] = {"anyOf": list(choices)}

    for kind, spec in KIND_SPECS.items():
        definitions[kind] = _build_kind_schema(kind, registry)
        value = {"type": "array", "items": _make_reference(kind)} if spec.is_list else _make_reference(kind)
        for definition in ("Pipeline",) if spec.frame_key else ("Pipeline", "Pass"):
            define_property(definition, spec.frame_key or kind, value)
    shader_file = {"type": "string", "pattern": r"\.[A-Za-z]\w*$"}
    definitions["effect"]["anyOf"] += [shader_file, _make_reference("Shader")]
    with_argument = {"type": "string", "pattern": rf"^({'|'.join(registry.list_channel_prefixes())})\.\w+$"}
    channels = {"enum": registry.list_channels()}, with_argument
    define_property(
        "Output", "channels", *channels, {"type": "array", "items": {"anyOf": list(channels)}, "minItems": 1}
    )
    define_property("Document", "extends", {"enum": sorted(registry.pipelines)}, {"type": "string"})
    define_property(
        "Object", "mesh", {"enum": list(registry.primitives)}, {"type": "string"}, _make_reference("ArrayMesh")
    )
    define_property("Object", "pipeline", _make_reference("Pipeline"))
    define_property("Camera", "from_model", {"type": "boolean"}, {"type": "integer", "minimum": 0})
    define_property("Scene", "ambient", COLOR_SCHEMA, *map(_make_reference, ("Uniform", "Gradient", "Environment")))
    define_property(
        "Scene", "background", COLOR_SCHEMA, {"const": "environment"}, *map(_make_reference, ("Backdrop", "Skybox"))
    )
    define_property("Scene", "ground", {"type": "boolean"}, _make_reference("Ground"))
    for name, definition in definitions.items():
        definition["title"] = name
        definition.pop("required", None)  # `extends` may supply any key
        for key, schema in definition.get("properties", {}).items():
            default = {"default": schema["default"]} if not isinstance(schema.get("default"), dict | None) else {}
            choices = schema.get("anyOf") or [{k: v for k, v in schema.items() if k not in ("title", "default")}]
            definition["properties"][key] = {"anyOf": [*(each for each in choices if each != _NULL), _NULL], **default}
    document = definitions.pop("Document") | {"title": "ndotl pipeline", "$defs": definitions}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_expand_map_schemas(document)}


def _make_reference(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}


def _expand_map_schemas(schema: Any) -> Any:
    """The schema, where every texture may also be a mapping with sampler state."""
    if isinstance(schema, list):
        return list(map(_expand_map_schemas, schema))
    if not isinstance(schema, dict):
        return schema
    if schema.get("format") == MAP_SCHEMA["format"]:
        return {"anyOf": [{"type": MAP_SCHEMA["type"]}, _make_reference("Map")]}
    return {key: _expand_map_schemas(value) for key, value in schema.items()}


def _build_kind_schema(kind: str, registry: Registry) -> dict[str, Any]:
    choices: list[dict[str, Any]] = []
    for name, stage in sorted(registry.stages[kind].items()):
        name_schema = {"const": name, "description": _get_summary(stage)}
        parameters = {key: _build_parameter_schema(parameter) for key, parameter in get_parameter_specs(stage).items()}
        choices += [
            name_schema,
            {"type": "object", "properties": {"use": name_schema, **parameters}, "additionalProperties": False},
        ]
    return {"description": _get_summary(KINDS[kind]), "default": DEFAULT_STAGES[kind], "anyOf": choices or [_NULL]}


def _get_summary(stage: type[Stage]) -> str:
    return (inspect.getdoc(stage) or "").partition("\n\n")[0]


def _build_parameter_schema(parameter: ParameterSpec) -> dict[str, Any]:
    try:
        tuple_schema = parameter.adapter.json_schema()
        schema = {} if "$defs" in tuple_schema else {"anyOf": [tuple_schema["prefixItems"][0], _NULL]}
    except PydanticUserError:  # a type with no JSON representation
        schema = {}
    if parameter.default is not dataclasses.MISSING:
        schema["default"] = json.loads(json.dumps(parameter.default, default=_convert_to_json))
    return schema


def _convert_to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else None
