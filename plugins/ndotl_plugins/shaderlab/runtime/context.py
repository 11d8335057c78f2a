"""The host of one invocation of a shader: it supplies uniforms, textures, lights and natives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

import ndotl
from ndotl.shading import DIRECTIONAL, Array, vector
from ndotl_plugins.shaderlab.hlsl.syntax import Variable
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.runtime.material import get_material_value
from ndotl_plugins.shaderlab.runtime.natives import find_native
from ndotl_plugins.shaderlab.runtime.variables import VARIABLES

_DEFAULT_DIRECTION = vector(0, 0, 1)
_BLACK_LIGHT = ndotl.Light(
    type=DIRECTIONAL, position=(0, 0, 0), range=1, distance=0, direction=_DEFAULT_DIRECTION, forward=(0, 0, -1),
    cos_inner=1, cos_outer=1, color=(0, 0, 0), distance_attenuation=1, shadow_attenuation=1,
)  # fmt: skip


@dataclass
class ShaderContext:
    """Natives get it as their first argument."""

    light_mode: str
    model: ndotl.Transform
    position: Array  # in world space
    get_properties: Callable[[], Mapping[str, Any]]
    inputs: ndotl.FragmentInputs | None = None  # None where there are no lights: in effects and in the vertex stage
    is_vertex: bool = False
    overrides: Mapping[str, Callable[[], Any]] = frozendict()  # uniforms and textures, by name
    uniforms: ndotl.Uniforms = field(default_factory=ndotl.get_uniforms)

    def get_global(self, variable: Variable, type: Type) -> Any:
        if variable.name in self.overrides or variable.name in VARIABLES:
            return self.get_variable(variable.name)
        return get_material_value(self, variable, type)

    def get_variable(self, name: str) -> Any:
        return self.overrides[name]() if name in self.overrides else VARIABLES[name](self)

    def get_native(self, name: str) -> Callable[..., Any] | None:
        native = find_native(name)
        return native and partial(native, self)

    def get_light(self, index: Array, position: Array) -> ndotl.Light:
        """By its index among the pass's lights. A vertex has no shadows."""
        if self.inputs is None:
            return _BLACK_LIGHT
        light = self.inputs.get_light(index, position)
        return light.replace(shadow_attenuation=1.0) if self.is_vertex else light

    def get_pass_light(self, position: Array) -> ndotl.Light:
        """The draw's light in a ForwardAdd pass. Otherwise the main light, which is black if there is none."""
        light = self.get_light(0, position)
        if self.inputs is None or self.light_mode == "forwardadd":
            return light
        # Everything but the shadow is the same at every position, which lets the compiler hoist it.
        is_main = self._has_main_light
        return light.replace(
            type=DIRECTIONAL,
            direction=lambda: np.where(is_main, -light.forward, _DEFAULT_DIRECTION),
            color=lambda: np.where(is_main, light.color, np.float32(0)),
            distance_attenuation=1.0,
            shadow_attenuation=lambda: np.where(is_main, light.shadow_attenuation, np.float32(1)),
        )

    @cached_property
    def pass_light(self) -> ndotl.Light:
        return self.get_pass_light(self.position)

    @property
    def first_additional_light(self) -> Array:
        """The index of the first light after the main one."""
        return np.zeros(1, np.int32) if self.inputs is None else self._has_main_light.astype(np.int32)

    @cached_property
    def _has_main_light(self) -> Array:
        assert self.inputs is not None
        return (self.inputs.get_light(0).type == DIRECTIONAL) & (self.inputs.light_count > 0)

    def sample_ambient(self, normal: Array) -> Array:
        return vector(0, 0, 0) if self.inputs is None else self.inputs.environment.diffuse(normal)

    def sample_reflection(self, direction: Array, roughness: Array) -> Array:
        return vector(0, 0, 0) if self.inputs is None else self.inputs.environment.specular(direction, roughness)
