"""The page's controls, in groups. They are also the allowlist of keys that it may override."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ndotl.document.ambient import has_ambient_source
from ndotl.document.models import PipelineConfig
from ndotl.document.properties import ShaderConfig
from ndotl.renderer import Renderer
from ndotl.stages.registry import DEFAULT_STAGES
from ndotl.tools.preview.controls import Control
from ndotl.tools.preview.scene_controls import (
    create_environment_controls,
    create_light_controls,
    create_material_controls,
    create_property_controls,
    create_time_control,
)
from ndotl.tools.preview.shader_controls import ShaderControlFactory
from ndotl.tools.preview.stage_controls import (
    EFFECTS_KEY,
    StageControlFactory,
    StageSlot,
    list_effect_slots,
    list_explicit_slots,
    list_pass_slots,
    list_pipeline_slots,
)

MAX_LISTED_ITEMS = 100  # applies to lights and to objects


@dataclass(frozen=True)
class ControlGroup:
    tab: str
    title: str
    subtitle: str = ""
    controls: list[Control] = field(default_factory=list)
    slots: list[StageSlot] = field(default_factory=list)  # their controls depend on the selected stages
    note: str = ""


class ControlPanel:
    """The controls for a renderer's source."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._document = renderer, renderer.source.document()
        self._linear = self._document.output.color_space == "linear"
        self._stage_controls = StageControlFactory(renderer.registry, self._linear)
        self._shader_controls = ShaderControlFactory(renderer)
        self._groups = [*self._create_pipeline_groups(), *self._create_light_groups(), *self._create_object_groups()]
        self._slot_keys = [slot.key for group in self._groups for slot in group.slots]
        self._selected: dict[str, Any] | None = None
        self.select_stages({})

    def select_stages(self, changes: Mapping[str, Any]) -> None:
        """Rebuild the controls for the stages that `changes` select."""
        selected = {key: changes[key] for key in self._slot_keys if key in changes}
        if selected != self._selected:
            self._rows = [list(self._list_controls(group, selected)) for group in self._groups]
            self._selected, self.selection_key = selected, repr(selected)
            self._controls = {control.key: control for rows in self._rows for control in rows}

    def filter_changes(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `changes` that a control accepts as overrides, with each stage before its parameters."""
        self.select_stages(changes)
        overrides: dict[str, Any] = {}
        for key, control in self._controls.items():
            if key in changes and control.accepts_value(changes[key]):
                if control.stage and control.implies_stage:
                    overrides[control.stage[0]] = control.stage[1]
                overrides[key] = list(changes[key]) if control.type == "vector" else changes[key]
        effects = (self._document.written.get("pipeline") or {}).get("effects") or []
        if f"{EFFECTS_KEY}.{len(effects)}" in overrides:  # an override can only replace an existing item
            return {EFFECTS_KEY: [*effects, DEFAULT_STAGES["effect"]]} | overrides
        return overrides

    def serialize_groups(self) -> list[dict[str, Any]]:
        return [
            {name: getattr(group, name) for name in ("tab", "title", "subtitle", "note")}
            | {"controls": list(map(asdict, rows))}
            for group, rows in zip(self._groups, self._rows, strict=True)
        ]

    def _list_controls(self, group: ControlGroup, selected: Mapping[str, Any]) -> Iterator[Control]:
        yield from group.controls
        for slot in group.slots:
            yield from self._stage_controls.create_controls(slot, selected)

    def _create_pipeline_groups(self) -> Iterator[ControlGroup]:
        shaders, scene = self._shader_controls, self._renderer.build_scene()
        slots = list_pipeline_slots(self._document, scene, self._renderer.registry, shaders.shader_objects)
        if shader := self._document.pipeline.shader:
            yield ControlGroup("Pipeline", "Shader", shader.name, shaders.create_pipeline_controls())
        yield ControlGroup("Pipeline", "Scene", controls=[create_time_control(self._document.scene)])
        yield ControlGroup("Pipeline", "Stages", slots=slots)
        yield from _create_pass_groups("Pipeline", "", "pipeline", self._document.pipeline)
        yield ControlGroup("Pipeline", "Effects", slots=list_effect_slots(self._document.pipeline))
        for index, config in enumerate(self._document.pipeline.effects):
            if isinstance(config, ShaderConfig) and config.shader:
                controls = shaders.create_effect_controls(f"{EFFECTS_KEY}.{index}", config)
                yield ControlGroup("Pipeline", f"Effect {index}", config.shader.name, controls)

    def _create_light_groups(self) -> Iterator[ControlGroup]:
        scene, extent = self._document.scene, self._renderer.compute_extent()
        scene_radius, lights = float(np.abs([extent.low, extent.high]).max()), scene.lights or ()
        for index, light in enumerate(lights[:MAX_LISTED_ITEMS]):
            controls = create_light_controls(
                f"scene.lights.{index}", light, self._linear, scene.coordinates == "unity", scene_radius
            )
            yield ControlGroup("Lights", light.name or f"Light {index}", light.type, list(controls))
        uses_studio_rig = scene.lights is None and not has_ambient_source(scene.ambient) and not scene.lights_from_model
        note = "A studio rig lights this scene, and turns with the camera. Write `lights` in a file to use your own."
        controls = create_environment_controls(self._document, self._linear)
        yield ControlGroup("Lights", "Environment", controls=list(controls), note=note if uses_studio_rig else "")
        yield from _create_overflow_group("Lights", len(lights))

    def _create_object_groups(self) -> Iterator[ControlGroup]:
        instances = self._renderer.build_scene().instances
        parts = zip(instances.objects.tolist(), (item.material for item in instances.material_instances), strict=True)
        materials = dict(reversed(distinct := list(dict.fromkeys(parts))))
        material_counts = Counter(index for index, _ in distinct)
        objects = self._document.scene.objects
        for index, config in enumerate(objects[:MAX_LISTED_ITEMS]):
            prefix, title = f"scene.objects.{index}", config.name or f"Object {index}"
            mesh = config.mesh if isinstance(config.mesh, str) else getattr(config.mesh, "name", "arrays")
            material_count, controls = material_counts[index], list[Control]()
            if index in self._shader_controls.shader_objects:
                controls += self._shader_controls.create_object_controls(index)
            elif material_count:
                controls += create_material_controls(f"{prefix}.material", materials[index], self._linear)
                controls += create_property_controls(f"{prefix}.material", config.material, self._linear)
            explicit_pipeline = self._get_explicit_pipeline(index)
            slots = list_explicit_slots(f"{prefix}.pipeline", explicit_pipeline)
            note = f"A change applies to all {material_count} of its materials." if material_count > 1 else ""
            yield ControlGroup("Objects", title, mesh, controls, slots, note)
            yield from _create_pass_groups("Objects", title, f"{prefix}.pipeline", explicit_pipeline)
        yield from _create_overflow_group("Objects", len(objects))

    def _get_explicit_pipeline(self, index: int) -> PipelineConfig:
        """Return the keys of object `index`'s pipeline that it sets itself, and does not inherit."""
        merged = self._document.scene.objects[index].pipeline
        keys = self._document.written["scene"]["objects"][index].get("pipeline") or {}
        return PipelineConfig.model_construct(**{key: getattr(merged, key) for key in keys})


def _create_pass_groups(tab: str, owner: str, prefix: str, pipeline: PipelineConfig) -> Iterator[ControlGroup]:
    for index, config in enumerate(pipeline.passes or ()):
        slots = list_pass_slots(f"{prefix}.passes.{index}", config)
        yield ControlGroup(tab, f"Pass {config.name or index}", owner and f"of {owner}", slots=slots)


def _create_overflow_group(tab: str, count: int) -> Iterator[ControlGroup]:
    if count > MAX_LISTED_ITEMS:
        yield ControlGroup(
            tab, f"{count - MAX_LISTED_ITEMS:,} more", note=f"Only the first {MAX_LISTED_ITEMS} have controls."
        )
