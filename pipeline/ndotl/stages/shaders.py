"""The interface of a shader file, which a front end compiles to passes or to an effect."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

lazy from ndotl.assets.cube_map import CubeMap
lazy from ndotl.assets.material import Map
lazy from ndotl.stages.kinds import Effect


class ShaderProperty(NamedTuple):
    """A value that a material may set."""

    label: str
    type: Literal["float", "integer", "toggle", "color", "vector", "texture", "cube_map"]
    default: tuple[float, ...]  # for a texture or cube map, the RGBA that it has when none is given
    range: tuple[float, float] | None = None
    choices: Mapping[str, float] = frozendict()  # the values of an enumeration, by name
    is_srgb: bool = False  # a colour's default, or a texture, is decoded in the linear colour space
    is_hidden: bool = False
    material_field: str | None = None  # the field of `Material`, such as "texture", that supplies it where that is set
    texture: Map | CubeMap | None = None  # a default that replaces the RGBA in `default`
    keywords: frozenset[str] = frozenset()  # those that its value enables or disables


class Shader(ABC):
    """What a loader from `ndotl_shader_loaders` returns."""

    properties: Mapping[str, ShaderProperty]
    is_effect: bool  # whether it is for `pipeline.effects`, and not for a material
    uniform_names: Collection[str] = ()  # what it reads beyond `properties`, so that none is taken for a misspelling
    uses_tangents = True  # they are then generated for meshes that have none

    @abstractmethod
    def build_pipeline(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> Mapping[str, Any]:
        """The keys of `pipeline` that draw a material, such as `passes`, with stage instances for stages.

        `values` has every property, as `Material.properties` does. Only render state and keywords may depend on it:
        programs read `get_uniforms().properties`, so that a new value compiles nothing.
        """

    @abstractmethod
    def build_effect(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> Effect:
        """The shader as a post-processing effect."""

    def build_material(self, values: Mapping[str, Any], keywords: frozenset[str]) -> Mapping[str, Any]:
        """Arguments for a `Material` that replaces the object's, if the passes use stages such as `pbr`."""
        return {}
