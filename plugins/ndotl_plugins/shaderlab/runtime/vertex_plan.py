"""Divides a vertex function's outputs between the renderer's vertex and fragment stages."""

from dataclasses import fields
from typing import NamedTuple

from ndotl_plugins.shaderlab.hlsl.module import Module
from ndotl_plugins.shaderlab.hlsl.syntax import Node
from ndotl_plugins.shaderlab.runtime.dataflow import Label, is_independent, label_outputs
from ndotl_plugins.shaderlab.runtime.light_variables import LIGHT_VARIABLES
from ndotl_plugins.shaderlab.runtime.natives import LIGHT_NATIVES
from ndotl_plugins.shaderlab.runtime.semantics import EntryPoint
from ndotl_plugins.shaderlab.runtime.variables import CAMERA_VARIABLES
lazy from ndotl_plugins.shaderlab.runtime.variants import Variant

_LIGHT_NAMES = frozenset([*LIGHT_VARIABLES, *LIGHT_NATIVES, "unity_FogColor"])


class VertexPlan(NamedTuple):
    """The vertex stage has no lights, and is cached between frames if it does not read the camera.

    For the outputs that it cannot give, it stores the function's inputs, and the fragment stage runs the function again
    for the triangle's three vertices.
    """

    is_world_space: bool  # the vertex stage gives a world-space position, and does not read the camera
    stored_outputs: frozenset[int]  # indices of the varyings that the vertex stage gives
    stores_inputs: bool


def plan_vertex_stage(module: Module, vertex: EntryPoint, fragment: EntryPoint, light_mode: str) -> VertexPlan:
    screen_names = {name for name in vertex.referenced_names if name.endswith("_TexelSize")}  # may be a grab texture's
    # A shadow caster biases z and clamps it to the light's near plane; the renderer's shadow maps need neither.
    dependent_names, is_caster = _LIGHT_NAMES.union(CAMERA_VARIABLES, screen_names), light_mode == "shadowcaster"
    labels = label_outputs(module, vertex, dependent_names, ignores_clip_z=is_caster)
    position_index = vertex.find_output("POSITION")
    is_world_space = position_index is not None and labels[position_index] == Label.PROJECTED_POINT
    matches = (vertex.match_output(slot) for slot in fragment.inputs if slot.semantic != "POSITION")
    used = stored = frozenset(index for index in matches if index is not None)
    if is_world_space or not _LIGHT_NAMES.isdisjoint(vertex.referenced_names):
        stored = frozenset(index for index in used if is_independent(labels[index]))
    return VertexPlan(is_world_space, stored, stored != used)


def can_share_vertices(base: Variant, additive: Variant) -> bool:
    """Whether a ForwardAdd pass has the same fragments as the pass before, so that one rasterization serves both."""
    variants = base, additive
    if not all(each.plan.is_world_space and each.fragment.find_output("DEPTH") is None for each in variants):
        return False
    if "discard" in base.fragment.referenced_names and "discard" not in additive.fragment.referenced_names:
        return False
    return _describe_vertex_function(base) == _describe_vertex_function(additive)


def has_same_varyings(first: Variant, second: Variant) -> bool:
    """Whether the vertex stage of either variant stores what the other's fragment function reads."""
    first_description, second_description = (
        (each.plan, [slot[:4] for slot in each.vertex.outputs], _describe_vertex_function(each))
        for each in (first, second)
    )
    return first_description == second_description


def _describe_vertex_function(variant: Variant) -> object:
    module, entry = variant.module, variant.vertex
    names = [entry.function.name, *sorted(entry.referenced_names)]
    declarations = [(module.functions.get(name), module.globals.get(name)) for name in names]
    return [slot[:3] for slot in entry.inputs], _remove_locations(declarations)


def _remove_locations(item: object) -> object:
    if isinstance(item, Node):
        return type(item), [
            _remove_locations(getattr(item, each.name)) for each in fields(item) if each.name != "location"
        ]
    return list(map(_remove_locations, item)) if isinstance(item, list | tuple) else (type(item), item)
