"""Selects the object whose passes and material are exported."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ndotl.assets.mesh import Mesh
from ndotl.codegen.text.identifiers import join_ascii_words, sanitize_comment, to_snake_case
from ndotl.errors import Error, Notice, format_suggestion
from ndotl.renderer import Renderer
from ndotl.scene.scene import Illumination, MaterialInstance, OutputSettings
from ndotl.stages.kinds import Stage
from ndotl.stages.registry import Registry


@dataclass(frozen=True, eq=False)
class ExportedObject:
    name: str  # of the shader; safe in a file name and in a string literal
    description: str  # identifies the object; safe in a comment
    material_instance: MaterialInstance
    meshes: tuple[Mesh, ...]
    size: float  # the diagonal of its bounding box
    output: OutputSettings
    is_left_handed: bool
    get_illumination: Callable[[], Illumination]
    registry: Registry

    @property
    def sampled_targets(self) -> frozenset[str]:
        """Which of `opaque_color` and `opaque_depth` its passes read."""
        return frozenset(name for shader_pass in self.material_instance.passes for name in shader_pass.reads)

    def get_stage_name(self, stage: Stage) -> str:
        names = (name for name, cls in self.registry.stages[stage.kind].items() if cls is type(stage))
        return to_snake_case(next(names, type(stage).__name__)) or "custom"

    def list_effect_names(self) -> list[str]:
        return [name for name in map(self.get_stage_name, self.output.effects) if name != "none"]


def select_exported_object(
    renderer: Renderer, name: str, object_key: str | int | None, material_index: int | None
) -> ExportedObject:
    """`object_key` is an object's name or index."""
    overrides = None if renderer.source.document().scene.objects else {"scene.objects": [{"mesh": "sphere"}]}
    document, scene = renderer.source.document(overrides), renderer.build_scene(overrides)
    objects, instances = document.scene.objects, scene.instances
    names = [config.name for config in objects]
    if object_key is None:
        index = next((index for index, config in enumerate(objects) if config.pipeline is None), 0)
    elif object_key in names:
        index = names.index(object_key)
    elif str(object_key) in map(str, range(len(objects))):
        index = int(object_key)
    else:
        choices = [name or str(index) for index, name in enumerate(names)]
        raise Error(f"no object '{object_key}'; {format_suggestion(str(object_key), choices)}")
    description, parts = f"object {sanitize_comment(names[index] or index)}", np.flatnonzero(instances.objects == index)
    materials = list(dict.fromkeys(instances.material_instances[part] for part in parts))
    if not materials:
        raise Error(f"{description} has nothing to draw")
    if not 0 <= (material_index or 0) < len(materials):
        raise Error(f"{description} has no material {material_index}; choose from 0 to {len(materials) - 1}")
    if len(materials) > 1:
        description += f", material {material_index or 0}"
        if material_index is None:
            message = f"exporting {description}; choose another, up to {len(materials) - 1}, with --material"
            warnings.warn(message, Notice, stacklevel=1)
    material = materials[material_index or 0]
    shader = renderer.builder.shaders.find_object_shader(
        objects[index].material, objects[index].pipeline or document.pipeline
    )
    if shader and any(shader_pass.has_fragment_program for shader_pass in material.passes):
        raise Error(
            f"{description} is drawn by a shader file; only stages are exported, and shaders are not translated"
        )
    return ExportedObject(
        join_ascii_words(name) or "shader",
        description,
        material,
        tuple(instances.meshes[part] for part in parts if instances.material_instances[part] is material),
        float(instances.sizes[parts[0]].item()),
        scene.output,
        document.scene.coordinates == "unity",
        lambda: scene.illumination(renderer.resolve_view(overrides)),
        renderer.registry,
    )
