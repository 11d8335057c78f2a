"""Binds a shader to a document's values, giving a material and its pipeline, or an effect."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from ndotl.assets.material import Material
from ndotl.document.models import MaterialConfig, PipelineConfig
from ndotl.document.properties import ShaderConfig
from ndotl.document.validation_errors import convert_validation_error
from ndotl.document.values import ValidationContext
from ndotl.errors import Error
from ndotl.scene.caches import InternPool
from ndotl.scene.materials import MaterialFactory
from ndotl.scene.properties import PropertyConverter, PropertyValue, convert_to_arrays
from ndotl.scene.shader_loader import LoadedShader, ShaderLoader
from ndotl.stages.kinds import Effect
from ndotl.stages.registry import Registry
from ndotl.stages.shaders import Shader

# The kinds that describe the scene and not the material, so that they apply under a shader too.
SCENE_KINDS = "attenuation", "cone", "ambient", "shadow", "fog"
_DEFAULT_MATERIAL = Material()


class ShaderBinding(NamedTuple):
    """An object's shader, with the values that the document gives it."""

    loaded: LoadedShader
    values: dict[str, PropertyValue]
    keywords: frozenset[str]


@dataclass(frozen=True, eq=False)
class ShaderEffect:
    loaded: LoadedShader
    stage: Effect


class ShaderFactory:
    def __init__(
        self, registry: Registry, loader: ShaderLoader, properties: PropertyConverter, materials: MaterialFactory
    ) -> None:
        self._registry, self._loader, self._properties, self._materials = registry, loader, properties, materials
        self._pool = InternPool()

    def bind_shader(
        self, material: MaterialConfig | None, pipeline: PipelineConfig, linear: bool
    ) -> ShaderBinding | None:
        sections: dict[str, ShaderConfig] = {"material": material} if material else {}
        if (loaded := self._load_object_shader(material, pipeline)) is None:
            return None
        if not (material and material.shader):
            sections = {"pipeline": pipeline, **sections}
        values: dict[str, PropertyValue] = {}
        for key, section in sections.items():
            values |= self._properties.convert(section.properties, loaded.shader, linear, key)
        keywords = frozenset(keyword for section in sections.values() for keyword in section.keywords or ())
        return ShaderBinding(loaded, values, keywords)

    def get_material(
        self, binding: ShaderBinding, base: Material, config: MaterialConfig | None, linear: bool
    ) -> Material:
        """The part's material with every property: the document's value, else the part's, else the default."""
        shader = binding.loaded.shader
        fields = self._materials.get_fields(base, config, linear)
        values = fields["properties"] | self._properties.get_defaults(shader, linear)
        for name, declaration in shader.properties.items():
            if declaration.material_field and _is_field_set(declaration.material_field, fields, base, config):
                value = fields[declaration.material_field]
                if declaration.type == "color":
                    value = (*value, 1.0)[:4]
                values |= {name: (value,) if isinstance(value, float) else value}
        values |= binding.values
        with binding.loaded.locate_errors():
            if shader_fields := shader.build_material(convert_to_arrays(values), binding.keywords):
                fields = self._materials.get_fields(Material(**shader_fields), None, linear)
            else:
                fields["alpha"] = "opaque"  # the shader alone decides transparency
        return self._materials.intern(fields | {"properties": values})

    def build_pipeline(
        self, binding: ShaderBinding, material: Material, pipeline: PipelineConfig, linear: bool
    ) -> PipelineConfig:
        context = ValidationContext(self._registry, Path(), None, {}, {})
        with binding.loaded.locate_errors():
            tree = _convert_to_tree(binding.loaded.shader.build_pipeline(material.properties, binding.keywords, linear))
            try:
                config = PipelineConfig.parse_config(tree, context)
            except ValidationError as error:
                cause = convert_validation_error(error, tree)
                raise Error(f"{'.'.join(map(str, cause.keys))}: {cause}") from None
        return config.copy_with({kind: getattr(config, kind) or getattr(pipeline, kind) for kind in SCENE_KINDS})

    def find_object_shader(self, material: MaterialConfig | None, pipeline: PipelineConfig) -> Shader | None:
        return loaded.shader if (loaded := self._load_object_shader(material, pipeline)) else None

    def resolve_values(self, config: ShaderConfig, linear: bool) -> dict[str, PropertyValue]:
        """Every property of `config.shader`."""
        assert config.shader is not None
        shader = self.load_shader(config.shader)
        return self._properties.get_defaults(shader, linear) | self._properties.convert(
            config.properties, shader, linear
        )

    def load_shader(self, path: Path) -> Shader:
        return self._loader.load(path).shader

    def get_effect(self, config: ShaderConfig, linear: bool) -> ShaderEffect:
        assert config.shader is not None
        loaded, keywords = self._loader.load(config.shader), frozenset(config.keywords or ())
        values = self.resolve_values(config, linear)

        def build_effect() -> ShaderEffect:
            with loaded.locate_errors():
                return ShaderEffect(loaded, loaded.shader.build_effect(convert_to_arrays(values), keywords, linear))

        return self._pool.get((loaded, frozendict(values), keywords, linear), build_effect)

    def _load_object_shader(self, material: MaterialConfig | None, pipeline: PipelineConfig) -> LoadedShader | None:
        """The material's shader, or else the pipeline's unless that is an effect."""
        if material and material.shader:
            return self._loader.load(material.shader)
        loaded = self._loader.load(pipeline.shader) if pipeline.shader else None
        return None if loaded is None or loaded.shader.is_effect else loaded


def _is_field_set(name: str, fields: dict[str, Any], base: Material, config: MaterialConfig | None) -> bool:
    """Whether the document or the model file gives the field. A model's texture comes with its colour, even white."""
    if config and getattr(config, name, None) is not None:
        return True
    default = getattr(_DEFAULT_MATERIAL, name)
    if name == "color" and base.texture is not None:
        return True
    return bool(fields[name] != (tuple(default) if isinstance(fields[name], tuple) else default))


def _convert_to_tree(value: Any) -> Any:
    """Mappings as dicts, which validation requires."""
    if isinstance(value, Mapping):
        return {key: _convert_to_tree(item) for key, item in value.items()}
    return list(map(_convert_to_tree, value)) if type(value) in (list, tuple) else value
