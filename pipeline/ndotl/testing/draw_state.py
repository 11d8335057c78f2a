"""What a draw supplies besides a stage's arguments: uniforms, custom attributes and screen-space derivatives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ndotl.assets.material import Map
from ndotl.assets.render_texture import RenderTexture
from ndotl.errors import format_suggestion
from ndotl.ir import Symbol
from ndotl.ir.derivatives import run_with_helper_lanes, trace_derivatives
from ndotl.programs.camera import CameraUniforms
from ndotl.shading import Array, dot, normalize, vector
from ndotl.stages.kinds import Stage, get_sampled_targets
from ndotl.stages.uniforms import OPAQUE_TARGETS, Uniforms, use_uniforms
from ndotl.testing import fixtures
from ndotl.testing.errors import MalformedStageError
from ndotl.testing.input_domains import StageArrays

type ValueType = int | Literal["map"]  # a component count, or a material map

_PIXEL_SIZE = 1 / 16  # in scene units
_CURVATURE = 0.25  # of the surface, in radians per scene unit
_ATTRIBUTE_SOURCES = {"surface": "surface.object_position", "vertex": "vertex.position"}
_RAMPED_ARRAYS = "distance", "cos_angle", "fraction", "source", "fragment.edge_distance"


@dataclass(frozen=True)
class DrawState:
    """The inputs that are the same for a whole batch."""

    time: float = 0.0
    attribute_widths: frozendict[str, int] = frozendict()
    property_types: frozendict[str, ValueType] = frozendict()
    plugins: tuple[Any, ...] = ()  # that may define the data channels of an effect's input frame
    derives_view: bool = False  # a program's `view`, `depth` and `pixel` come from the camera, not from the case

    def bind_stage(self, stage: Stage, has_derivatives: bool) -> DrawBindings:
        targets = sorted(get_sampled_targets(stage))
        for name in targets:
            if name not in OPAQUE_TARGETS:
                raise MalformedStageError(f"`reads` names '{name}'; {format_suggestion(name, OPAQUE_TARGETS)}")
        return DrawBindings(
            fixtures.make_camera(self.time),
            {name: _generate_property(value_type) for name, value_type in self.property_types.items()},
            {name: fixtures.make_opaque_targets()[name] for name in targets},
            dict(self.attribute_widths),
            has_derivatives,
        )

    def format_assumptions(self) -> str:
        """Names each generated attribute and property with its type. Empty if there is none."""
        groups = ("attribute or varying", self.attribute_widths), ("material property", self.property_types)
        return ", ".join(
            f"{role} `{name}` ({'a map' if value_type == 'map' else f'float{value_type}'})"
            for role, value_types in groups
            for name, value_type in value_types.items()
        )


@dataclass(frozen=True, eq=False)
class DrawBindings:
    """A `DrawState` as the values that a kernel is given."""

    camera: CameraUniforms
    properties: dict[str, Any]
    textures: dict[str, RenderTexture]
    attribute_widths: dict[str, int]
    has_derivatives: bool
    dependencies: set[str] = field(default_factory=set)  # the union of `Uniforms.dependencies` so far

    def evaluate(self, function: Callable[[StageArrays], Array], arrays: StageArrays) -> Array:
        """Calls `function(arrays)` as the renderer calls a stage, on real or symbolic arrays."""
        uniforms = Uniforms(self.camera.get_frame_parameters, self.properties, self.textures)
        uniforms.dependencies = self.dependencies

        def run_lanes(steps: Array | None) -> list[Array]:
            lanes = arrays
            if steps is not None:
                lanes = {name: np.tile(array, (3, 1)) for name, array in arrays.items()}
                lanes |= _shift_arrays(lanes, steps)
            return [function(lanes | self._generate_attributes(lanes))]

        def get_interpolants(step: Array | None) -> list[Symbol]:
            shifted = _shift_arrays(arrays, np.zeros(2, np.float32) if step is None else step)
            return [arrays[name] for name in shifted] if step is None else list(shifted.values())

        first_array = next(iter(arrays.values()))
        with use_uniforms(uniforms):
            if not self.has_derivatives:
                return run_lanes(None)[0]
            if not isinstance(first_array, Symbol):
                return run_with_helper_lanes(run_lanes, len(first_array))[0]
            with trace_derivatives(get_interpolants):
                return run_lanes(None)[0]

    def _generate_attributes(self, arrays: StageArrays) -> StageArrays:
        return {
            f"{argument}.{name}": _generate_attribute(arrays[source], width)
            for argument, source in _ATTRIBUTE_SOURCES.items()
            if source in arrays
            for name, width in self.attribute_widths.items()
        }


def _generate_property(value_type: ValueType) -> Any:
    if value_type == "map":
        return Map(fixtures.make_texture())
    return fixtures.make_read_only(_generate_attribute(np.zeros(3, np.float32), value_type))


def _generate_attribute(position: Array, width: int) -> Array:
    """Components that increase within (0, 1). Three have length 1, so they are valid as a colour or a direction."""
    ramp = dot(position, vector(0.3, 0.2, 0.1))
    value = np.linspace(0.3, 0.7, width, dtype=np.float32) + 0.2 * ramp / (1 + np.abs(ramp))
    return normalize(value) if width == 3 else value


def _shift_arrays(arrays: StageArrays, step: Array) -> StageArrays:
    """Returns the arrays that vary over the screen, `step` pixels away. Screen x and y are tangent and −bitangent."""
    x, y = step[..., :1], step[..., 1:]
    offsets = dict.fromkeys(_RAMPED_ARRAYS, (x + y / 2) / 128)
    offsets |= dict.fromkeys(("surface.pixel", "fragment.pixel"), step)
    offsets |= dict.fromkeys(("fragment.weights", "fragment.screen_weights"), vector(x, y, -x - y) / 16)
    rotations = {}
    if "surface.position" in arrays:
        object_offset = vector(x, -y, 0) * _PIXEL_SIZE
        world_offset = (arrays["surface.tangent"] * x - arrays["surface.bitangent"] * y) * _PIXEL_SIZE
        offsets |= {"surface.position": world_offset, "surface.object_position": object_offset}
        offsets["surface.depth"] = (x + y / 2) * _PIXEL_SIZE
        for name in "surface.uv", "surface.uv1":
            offsets[name] = arrays[f"{name}_dx"] * x + arrays[f"{name}_dy"] * y
        rotations = {"surface.normal": world_offset, "surface.object_normal": object_offset}
    shifted = {name: arrays[name] + offset for name, offset in offsets.items() if name in arrays}
    return shifted | {name: normalize(arrays[name] + _CURVATURE * offset) for name, offset in rotations.items()}
