"""Instantiates the stages that run once per frame rather than once per pass."""

from dataclasses import replace
from typing import Any, NamedTuple

from ndotl.document.models import Document, StageConfig
from ndotl.document.properties import ShaderConfig
from ndotl.scene.layout import SceneLayout
from ndotl.scene.passes import is_unlit
from ndotl.scene.scene import MaterialInstance
from ndotl.scene.shaders import ShaderEffect, ShaderFactory
from ndotl.scene.stages import StageFactory
from ndotl.stages.kinds import Effect, Occlusion, ShadowMap, Tonemap
from ndotl.stages.registry import DEFAULT_STAGES


class FrameStages(NamedTuple):
    tonemap: Tonemap
    effects: tuple[Effect, ...]
    shadow_map: ShadowMap
    shader_effects: tuple[ShaderEffect, ...]  # the origins of those of `effects` that are shaders
    occlusion: Occlusion


def get_frame_stage_inputs(document: Document, layout: SceneLayout) -> tuple[Any, ...]:
    """Everything that `build_frame_stages` depends on. The materials select a bare model's default tonemap."""
    settings = layout.settings
    return document.pipeline, settings.linear, _get_portrait_materials(document, layout), settings.shader_version


def build_frame_stages(
    factory: StageFactory, shaders: ShaderFactory, document: Document, layout: SceneLayout
) -> FrameStages:
    pipeline, linear, materials, _ = get_frame_stage_inputs(document, layout)
    with document.locate_errors("pipeline", "shader"):
        has_effect_shader = pipeline.shader and shaders.load_shader(pipeline.shader).is_effect
    if pipeline.shader and not has_effect_shader:
        materials = ()  # its output is shown unchanged, as in its own engine
    with document.locate_errors("pipeline", "tonemap"):
        tonemap = factory.get_stage(_select_tonemap(factory, pipeline.tonemap, materials), linear)
    effects, shader_effects = list[Effect](), list[ShaderEffect]()
    configs: dict[tuple[Any, ...], Any] = {("effects", index): config for index, config in enumerate(pipeline.effects)}
    if has_effect_shader:
        configs[()] = pipeline
    for keys, config in configs.items():
        with document.locate_errors("pipeline", *keys):
            if isinstance(config, ShaderConfig):
                shader_effects.append(shaders.get_effect(config, linear))
                effects.append(shader_effects[-1].stage)
            else:
                effects.append(factory.get_stage(config, linear))

    def get_stage(kind: str) -> Any:
        with document.locate_errors("pipeline", kind):
            default = factory.get_default_config(kind, DEFAULT_STAGES[kind])
            return factory.get_stage(getattr(pipeline, kind) or default, linear)

    return FrameStages(tonemap, tuple(effects), get_stage("shadow_map"), tuple(shader_effects), get_stage("occlusion"))


def _get_portrait_materials(document: Document, layout: SceneLayout) -> tuple[MaterialInstance, ...]:
    return layout.instances.material_instances if document.is_portrait else ()


def _select_tonemap(
    factory: StageFactory, config: StageConfig | None, materials: tuple[MaterialInstance, ...]
) -> StageConfig:
    lightings = [shader_pass.lighting for material in dict.fromkeys(materials) for shader_pass in material.passes]
    is_lit = not all(map(is_unlit, lightings))
    default = factory.get_default_config("tonemap", "pbr_neutral" if is_lit else DEFAULT_STAGES["tonemap"])
    if is_lit and not all(isinstance(each, factory.get_default_config("lighting", "pbr").stage) for each in lightings):
        # Only `pbr` adds the Fresnel reflection that the curve subtracts. Elsewhere that would crush dark colours.
        default = replace(default, parameters={"reflectance": 0.0})
    if config is None or config.has_name:
        return config or default
    return replace(default, parameters=default.parameters | config.parameters)  # an exposure alone keeps the curve
