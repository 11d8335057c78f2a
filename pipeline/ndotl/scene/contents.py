"""Builds the camera-independent part of a scene: its instances, illumination and output settings."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ndotl.assets.mesh import Mesh
from ndotl.document.ambient import SkyboxConfig, has_ambient_source
from ndotl.document.models import BackdropConfig, Document, EnvironmentConfig, StageConfig
from ndotl.errors import Notice
from ndotl.scene.caches import FileStatCache, IdentityMemoizer, InternPool, OverrideCache
from ndotl.scene.environment import EnvironmentLoader, get_occlusion_settings
from ndotl.scene.frame_stages import build_frame_stages, get_frame_stage_inputs
from ndotl.scene.imported import import_model_lights
from ndotl.scene.layout import EMPTY_LAYOUT, SceneLayout, find_changed_indices, update_layout
from ndotl.scene.lights import IlluminationFactory
from ndotl.scene.materials import MaterialFactory
from ndotl.scene.model_loader import ModelLoader
from ndotl.scene.passes import PassFactory
from ndotl.scene.properties import PropertyConverter
from ndotl.scene.prototypes import PrototypeFactory
from ndotl.scene.scene import Illumination, OutputSettings
from ndotl.scene.shader_loader import ShaderLoader
from ndotl.scene.shaders import ShaderFactory
from ndotl.scene.stages import StageFactory
from ndotl.scene.studio import drop_unused_rays
from ndotl.scene.textures import TextureLoader
from ndotl.scene.view import View
from ndotl.stages.channels import Channel, validate_channel
from ndotl.stages.registry import Registry


class SceneContents(NamedTuple):
    document: Document
    layout: SceneLayout
    get_illumination: Callable[[View], Illumination]
    output: OutputSettings


class ContentsBuilder:
    """Holds the previous contents during a build, so that the pools return every unchanged resource."""

    def __init__(self, registry: Registry, allow: Iterable[str | PathLike[str]]) -> None:
        self._registry = registry
        self._file_stats = file_stats = FileStatCache()
        textures = TextureLoader(file_stats)
        self._stages = StageFactory(registry, textures)
        self._textures, properties = textures, PropertyConverter(textures)
        materials = MaterialFactory(textures, properties)
        self.shader_loader = ShaderLoader(registry, allow, file_stats)
        self.shaders = shaders = ShaderFactory(registry, self.shader_loader, properties, materials)
        self._get_frame_stages = IdentityMemoizer(
            partial(build_frame_stages, self._stages, shaders), key=get_frame_stage_inputs
        )
        models, passes = ModelLoader(registry, allow, file_stats), PassFactory(self._stages, file_stats)
        self._prototypes = PrototypeFactory(models, materials, passes, textures, shaders)
        self._environments, self._illumination = EnvironmentLoader(file_stats), IlluminationFactory()
        self._pool, self._overridden = InternPool(), OverrideCache()
        self._specialize_channels = IdentityMemoizer(partial(_specialize_channels, registry))
        self._contents: SceneContents | None = None

    def build(self, document: Document, shader_version: int, time: float) -> SceneContents:
        previous = self._contents
        self._file_stats.clear_signatures()
        layout = update_layout(
            document, previous.layout if previous else EMPTY_LAYOUT, self._prototypes.get_prototype, shader_version
        )
        illumination = self._build_illumination(document, layout)
        output = self._build_output(document, layout, time)
        self._contents = SceneContents(document, layout, illumination, output)
        if previous is not None:
            self._overridden.retain(_find_overridden_nodes(previous, layout))
        return self._contents

    def list_files(self) -> tuple[Path, ...]:
        if (contents := self._contents) is None:
            return ()
        scene, pipeline = contents.document.scene, contents.document.pipeline
        signatures = [each for prototype in dict.fromkeys(contents.layout.prototypes) for each in prototype.files]
        for stage in filter(None, (pipeline.shadow_map, pipeline.occlusion, pipeline.tonemap, *pipeline.effects)):
            if isinstance(stage, StageConfig):
                signatures += self._stages.get_file_signatures(stage)
            else:
                signatures += self._textures.get_file_signatures((stage.properties or {}).values())
        for effect in self._get_frame_stages(contents.document, contents.layout).shader_effects:
            signatures += effect.loaded.files
        images = getattr(scene.ambient, "environment", None), getattr(scene.background, "image", None)
        paths = *(signature[0] for signature in signatures), *(image for image in images if isinstance(image, Path))
        return tuple(dict.fromkeys(paths))

    def _build_illumination(self, document: Document, layout: SceneLayout) -> Callable[[View], Illumination]:
        scene, settings = document.scene, layout.settings
        lights = scene.lights or ()
        if scene.lights_from_model:
            if not (imported := tuple(import_model_lights(document, layout, self._registry))):
                location = document.format_location("scene", "lights_from_model")
                warnings.warn(f"{location}: the scene's model files have no lights", Notice, stacklevel=1)
            lights += imported
        if not lights and scene.lights is None and not has_ambient_source(scene.ambient):
            return partial(self._illumination.get_studio_rig, document.studio.lights)
        with document.locate_errors("scene", "ambient"):
            sky = self._environments.get_sky(scene.ambient, settings.linear, settings.unity)
        return self._illumination.bind_lights(lights, sky, settings)

    def _build_output(self, document: Document, layout: SceneLayout, time: float) -> OutputSettings:
        scene, output, linear = document.scene, document.output, layout.settings.linear
        studio = drop_unused_rays(document.studio, layout.instances)
        with document.locate_errors("scene", "background"):
            config = scene.background or studio.background
            background = self._environments.get_background(config, output.size, linear, time)
        tonemap, effects, shadow_map, _, occlusion = self._get_frame_stages(document, layout)
        values = output.samples, linear, output.channels
        blur = scene.background.blur if isinstance(scene.background, SkyboxConfig) else None
        ground = scene.ground or studio.ground
        ambient = blur, get_occlusion_settings(scene.ambient, studio.ambient), ground if ground.opacity else None
        stages = tonemap, background, shadow_map, occlusion, *effects
        channels = self._registry.channels
        with document.locate_errors("output", "channels"):
            specialized = self._specialize_channels(output.channels, layout.instances.meshes)
        # The result keeps the stages alive.
        key = *values, *ambient, output.alpha_threshold, output.data_offset, *specialized.values(), *map(id, stages)
        return self._pool.get(
            key,
            lambda: OutputSettings(
                *values,
                tonemap,
                background,
                effects,
                shadow_map,
                channels | specialized,
                *ambient,
                occlusion,
                output.alpha_threshold,
                output.data_offset,
            ),
        )


def _specialize_channels(
    registry: Registry, names: tuple[str, ...], meshes: tuple[Mesh, ...]
) -> dict[str, type[Channel]]:
    """The class of each requested channel of the form `name.argument`."""
    channels = {}
    for full_name in names:
        name, _, argument = full_name.partition(".")
        if argument:
            channels[full_name] = registry.channels[name].specialize(argument, tuple(dict.fromkeys(meshes)))
            validate_channel(name, channels[full_name])
    return channels


def _find_overridden_nodes(previous: SceneContents, layout: SceneLayout) -> Iterator[tuple[Any, Any]]:
    """The previous document's nodes that a later frame may restore, each with its built resource."""
    objects, scene = previous.layout.objects, previous.document.scene
    if previous.layout is not layout:
        for index in (*find_changed_indices(objects, layout.objects), *range(len(layout.objects), len(objects))):
            yield objects[index], previous.layout.prototypes[index]
    if isinstance(scene.background, BackdropConfig):
        yield scene.background, previous.output
    if isinstance(scene.ambient, EnvironmentConfig):
        yield scene.ambient, previous.get_illumination
