"""Controls for stages, programs and effects, from their declared parameters."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ndotl.document import Document
from ndotl.document.models import PassConfig, PipelineConfig, StageConfig, StageSetConfig
from ndotl.document.values import parse_color
from ndotl.errors import Notice
from ndotl.limits import PASSES
from ndotl.scene.colors import convert_to_working_rgba
from ndotl.scene.scene import Scene
from ndotl.scene.shaders import SCENE_KINDS
from ndotl.stages.description import ParameterDescription, StageDescription, describe_stage
from ndotl.stages.kinds import KINDS
from ndotl.stages.registry import DEFAULT_STAGES, Registry
from ndotl.tools.preview.controls import Control, compute_slider_range, format_hex_color

EFFECTS_KEY = "pipeline.effects"
# Effects are a list, and get their slots from `list_effect_slots`.
KIND_ORDER = tuple(dict.fromkeys(kind for kind in ("program", "lighting", "interpolation", *KINDS) if kind != "effect"))


@dataclass(frozen=True)
class StageSlot:
    """A document key that selects a stage."""

    key: str
    kind: str
    name: str | None  # None if objects differ, or if a pass inherits its stage
    config: StageConfig | None


def list_explicit_slots(prefix: str, stages: StageSetConfig) -> list[StageSlot]:
    """Return the slots that a pass or an object sets itself."""
    configs = {kind: getattr(stages, kind, None) for kind in KIND_ORDER}
    return [StageSlot(f"{prefix}.{kind}", kind, config.name, config) for kind, config in configs.items() if config]


def list_pass_slots(prefix: str, config: PassConfig) -> list[StageSlot]:
    """Return the slots that a pass sets itself, and its program's even if it inherits that."""
    inherited_program = [] if config.program else [StageSlot(f"{prefix}.program", "program", None, None)]
    return list_explicit_slots(prefix, config) + inherited_program


def list_effect_slots(pipeline: PipelineConfig) -> list[StageSlot]:
    """Return a slot for each effect stage, and an empty one after them, with which the page can append an effect."""
    return [
        StageSlot(f"{EFFECTS_KEY}.{index}", "effect", config.name if config else DEFAULT_STAGES["effect"], config)
        for index, config in enumerate((*pipeline.effects, None)[:PASSES])
        if isinstance(config, StageConfig | None)
    ]


def list_pipeline_slots(
    document: Document, scene: Scene, registry: Registry, shader_objects: Collection[int]
) -> list[StageSlot]:
    """Return a slot for each kind that at least one pass inherits from `pipeline`. A shader inherits only some."""
    pipeline, objects = document.pipeline, document.scene.objects
    inheriting = {index for index, config in enumerate(objects) if config.pipeline is None}.difference(shader_objects)
    kinds = KIND_ORDER if inheriting or not shader_objects else (*SCENE_KINDS, "occlusion", "shadow_map", "tonemap")
    return [
        StageSlot(
            f"pipeline.{kind}",
            kind,
            _get_active_stage(kind, document, scene, registry, inheriting),
            getattr(pipeline, kind),
        )
        for kind in kinds
        if _list_inheriting_passes(kind, pipeline)
    ]


def _list_inheriting_passes(kind: str, pipeline: PipelineConfig) -> list[int]:
    return [index for index, config in enumerate(pipeline.passes or [None]) if getattr(config, kind, None) is None]


def _get_active_stage(kind: str, document: Document, scene: Scene, registry: Registry, objects: set[int]) -> str | None:
    """Return the name of the active stage. If the file names none, a model or a material may have selected it."""
    config = getattr(document.pipeline, kind)
    if config and config.has_name:
        return str(config.name)
    if kind in ("tonemap", "occlusion", "shadow_map"):
        classes: set[type] = {type(getattr(scene.output, kind))}
    else:
        parts = zip(scene.instances.material_instances, scene.instances.objects.tolist(), strict=True)
        instances = {instance for instance, index in parts if index in objects}
        classes = {
            type(getattr(instance.passes[pass_index], kind))
            for instance in instances
            for pass_index in _list_inheriting_passes(kind, document.pipeline)
        }
    names = [name for name, stage in registry.stages[kind].items() if stage in classes]
    return None if len(classes) > 1 else next(iter(names), DEFAULT_STAGES[kind])


class StageControlFactory:
    def __init__(self, registry: Registry, linear: bool) -> None:
        self._registry, self._linear, self._get_description = registry, linear, cache(self._create_description)

    def create_controls(self, slot: StageSlot, selected: Mapping[str, Any]) -> Iterator[Control]:
        """Yield the stage menu, then the parameters of the stage that `selected` names, or else of the file's."""
        summaries = {
            name: self._get_description(slot.kind, name).summary for name in sorted(self._registry.stages[slot.kind])
        }
        yield Control(slot.key, slot.kind, "stage", slot.name, KINDS[slot.kind].__doc__ or "", summaries)
        if (name := selected[slot.key] if selected.get(slot.key) in summaries else slot.name) is None:
            return
        values = slot.config.parameters if slot.config and name in (slot.name, slot.config.name) else {}
        implies_stage = not (slot.config and slot.config.has_name) and name != DEFAULT_STAGES[slot.kind]
        for parameter in self._get_description(slot.kind, name).parameters:
            value = values.get(parameter.name, parameter.default)
            if (control := self._create_parameter_control(parameter, value, slot.key, name, implies_stage)) is not None:
                yield control

    def _create_description(self, kind: str, name: str) -> StageDescription:
        try:
            return describe_stage(self._registry.stages[kind][name])
        except NameError as error:  # an annotation names something that was imported only for type checkers
            warnings.warn(f"{kind}.{name} has no controls: {error}", Notice, stacklevel=1)
            return StageDescription(kind, "", "", (), (), ())

    def _create_parameter_control(
        self, parameter: ParameterDescription, value: Any, key: str, stage: str, implies_stage: bool
    ) -> Control | None:
        """Return None for strings and textures, which could name files."""
        name, limits = parameter.name, parameter.range
        create_control = partial(
            Control, f"{key}.{name}", name, doc=parameter.doc, stage=(key, stage), implies_stage=implies_stage
        )
        match parameter.type:
            case "float":
                low, high = limits or (0 if (value or 0) >= 0 else None, None)
                if (name, limits) == ("exposure", (-32, 32)):  # only a few stops are useful
                    low, high = compute_slider_range(max(abs(value), 2.5))
                return create_control("number", value, slider_range=compute_slider_range(value or 0, low, high))
            case "int":
                slider_range = compute_slider_range(max(value or 0, 4), *(limits or (0, None)))
                return create_control("integer", value, slider_range=slider_range)
            case "bool":
                return create_control("switch", bool(value))
            case "color":
                return create_control(
                    "color",
                    format_hex_color(convert_to_working_rgba(parse_color(value or 0, 255), self._linear), self._linear),
                )
            case "choice" if all(isinstance(choice, str) for choice in parameter.choices or ()):
                return create_control("choice", value, options=dict.fromkeys(parameter.choices or (), ""))
        return None
