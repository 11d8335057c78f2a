"""Controls for the properties that shaders declare."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ndotl.document.properties import ShaderConfig
from ndotl.renderer import Renderer
from ndotl.stages.shaders import Shader, ShaderProperty
from ndotl.tools.preview.controls import Control, compute_slider_range, format_hex_color, is_addressable


class ShaderControlFactory:
    def __init__(self, renderer: Renderer) -> None:
        self._builder, self._document = renderer.builder, renderer.source.document()
        self._linear = self._document.output.color_space == "linear"
        instances = renderer.build_scene().instances
        parts = zip(instances.objects.tolist(), instances.material_instances, strict=True)
        self._materials = {index: instance.material for index, instance in reversed(list(parts))}
        # The shader of each object that has one, by index.
        self.shader_objects = {index: shader for index in self._materials if (shader := self._find_shader(index))}

    def create_pipeline_controls(self) -> list[Control]:
        """For `pipeline.shader`. They show the values of the first object that it draws."""
        pipeline = self._document.pipeline
        if indices := [index for index in self.shader_objects if self._inherits_shader(index)]:
            return self._create_controls(
                "pipeline", self.shader_objects[min(indices)], self._materials[min(indices)].properties
            )
        return self.create_effect_controls("pipeline", pipeline)

    def create_effect_controls(self, prefix: str, config: ShaderConfig) -> list[Control]:
        assert config.shader is not None
        values = self._builder.shaders.resolve_values(config, self._linear)
        return self._create_controls(prefix, self._builder.shaders.load_shader(config.shader), values)

    def create_object_controls(self, index: int) -> list[Control]:
        """An object that inherits the pipeline's shader has controls only for the properties that it sets itself."""
        shader, values = self.shader_objects[index], self._materials[index].properties
        if self._inherits_shader(index):
            material = self._document.scene.objects[index].material
            values = {name: values[name] for name in (material and material.properties) or ()}
        return self._create_controls(f"scene.objects.{index}.material", shader, values)

    def _inherits_shader(self, index: int) -> bool:
        config = self._document.scene.objects[index]
        is_inherited = (config.pipeline or self._document.pipeline).shader == self._document.pipeline.shader
        return is_inherited and not (config.material and config.material.shader)

    def _find_shader(self, index: int) -> Shader | None:
        config = self._document.scene.objects[index]
        return self._builder.shaders.find_object_shader(config.material, config.pipeline or self._document.pipeline)

    def _create_controls(self, prefix: str, shader: Shader, values: Mapping[str, Any]) -> list[Control]:
        """Textures get none, since they would name files."""
        return [
            _create_control(f"{prefix}.properties.{name}", name, declaration, values[name], self._linear)
            for name, declaration in shader.properties.items()
            if name in values and is_addressable(name)
            if not declaration.is_hidden and declaration.type not in ("texture", "cube_map")
        ]


def _create_control(key: str, name: str, declaration: ShaderProperty, value: Any, linear: bool) -> Control:
    create_control = partial(Control, key, declaration.label or name)
    numbers = tuple(float(f"{number:.7g}") for number in value)  # without float32's rounding error
    if declaration.type == "color" and max(numbers) <= 1:
        return create_control("color", format_hex_color(numbers, linear))
    if declaration.type == "toggle":
        return create_control("switch", numbers[0] != 0)
    if declaration.choices:
        selected = next((choice for choice, number in declaration.choices.items() if number == numbers[0]), None)
        return create_control("choice", selected, options=dict.fromkeys(declaration.choices, ""))
    is_signed = declaration.type == "vector" or min(numbers) < 0
    slider_range = compute_slider_range(max(map(abs, numbers)), None if is_signed else 0)
    if declaration.range and declaration.range[0] != declaration.range[1]:
        slider_range = min(declaration.range), max(declaration.range)
    if declaration.type == "integer":
        return create_control("integer", int(numbers[0]), slider_range=slider_range)
    if declaration.type == "float":
        return create_control("number", numbers[0], slider_range=slider_range)
    return create_control("vector", numbers, slider_range=slider_range)  # also an HDR colour, which no picker reaches
