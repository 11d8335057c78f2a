"""Resolves the arguments of `ndotl plot` to configured stages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ndotl.assets.material import Material
from ndotl.document import DocumentSource, parse_setting
from ndotl.errors import Error, format_suggestion
from ndotl.scene.builder import SceneBuilder
from ndotl.scene.passes import is_unlit
from ndotl.scene.scene import ShaderPass
from ndotl.stages.registry import Registry, find_name
from ndotl.tools.compare.variation import split_items

KINDS = ("lighting", "attenuation", "cone")


@dataclass(frozen=True)
class PlotSubject:
    kind: str
    label: str
    shader_pass: ShaderPass  # holds the stage of that kind
    material: Material
    input_files: tuple[Path, ...]


def parse_subjects(arguments: Sequence[str], registry: Registry, overrides: Mapping[str, Any]) -> list[PlotSubject]:
    """An argument is `[KIND.]NAME[:KEY=VALUE,...]`, or a kind: that of the names after it, or else all its stages."""
    subjects = []
    for kind, name, parameter_text, is_explicit in _parse_arguments(arguments, registry):
        stage, material = {"use": name}, dict[str, Any]()
        fields = getattr(registry.stage(kind, name), "__dataclass_fields__", {})
        for key, value in map(parse_setting, split_items(parameter_text)):
            is_material_key = kind == "lighting" and key not in fields and key in Material.__dataclass_fields__
            (material if is_material_key else stage)[key] = value
        subject_overrides = {**overrides, f"pipeline.{kind}": stage, "scene.objects.0.material": material}
        if shared_material := overrides.get("scene.objects.0.material"):
            subject_overrides["scene.objects.0.material"] = shared_material | material
        source = DocumentSource({"scene": {"objects": [{"mesh": "quad"}]}}, registry, overrides=subject_overrides)
        builder = SceneBuilder(registry)
        (instance,) = builder.build(source.document()).instances.material_instances
        if is_explicit or kind != "lighting" or not is_unlit(instance.passes[0].lighting):
            label = f"{name}: {parameter_text}" if parameter_text else name
            subjects.append(PlotSubject(kind, label, instance.passes[0], instance.material, builder.files))
    return subjects


def _parse_arguments(arguments: Sequence[str], registry: Registry) -> Iterator[tuple[str, str, str, bool]]:
    """Yield each stage's kind, name and parameter text, and whether an argument names it explicitly."""
    current_kind = None
    for argument, next_argument in zip(arguments, [*arguments[1:], None], strict=True):
        if kind := find_name(argument, KINDS):
            current_kind = kind
            if next_argument is None or find_name(next_argument.partition(":")[0].partition(".")[0], KINDS):
                yield from ((kind, name, "", False) for name in registry.stages[kind])
            continue
        stage, _, parameter_text = argument.partition(":")
        prefix, _, name = stage.rpartition(".")
        kind = find_name(prefix, KINDS) if prefix else current_kind or _infer_kind(name, registry)
        if kind is None:
            raise Error(f"cannot plot {prefix} stages; {format_suggestion(prefix, KINDS)}")
        yield kind, registry.name(kind, name), parameter_text, True


def _infer_kind(name: str, registry: Registry) -> str:
    kinds = [kind for kind in KINDS if find_name(name, registry.stages[kind])]
    if len(kinds) > 1:
        raise Error(f"'{name}' could be {' or '.join(f'{kind}.{name}' for kind in kinds)}; write one of those")
    if not kinds:
        names = {*KINDS, *(stage_name for kind in KINDS for stage_name in registry.stages[kind])}
        raise Error(f"no lighting, attenuation or cone stage is named '{name}'; {format_suggestion(name, names)}")
    return kinds[0]
