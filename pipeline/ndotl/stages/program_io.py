"""What programs and effects are given and return, besides the values that every stage shares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ndotl.errors import Error, format_suggestion
from ndotl.ir import Array
from ndotl.shading import lerp, saturate, vector
from ndotl.stages.values import Environment, Light, StageValues, SurfacePoint, Transform, was_replaced
lazy from ndotl.assets.material import Material
lazy from ndotl.assets.render_texture import RenderTexture
lazy from ndotl.stages.kinds import Effect


class FragmentOutput(NamedTuple):
    """A fragment's result, for a program that discards or writes depth."""

    color: Array  # RGBA, with straight alpha
    discard: Array | None = None  # true where the fragment is not drawn
    depth: Array | None = None  # distance along the view axis, in place of the triangle's


class DrawInputs:
    """The source of the values in `FragmentInputs` that exported shaders lack. This base class has none of them."""

    def get_model(self) -> Transform:
        raise Error("`inputs.model` cannot be exported")

    def get_vertices(self) -> tuple[SurfacePoint, ...]:
        raise Error("`inputs.vertices` cannot be exported")

    def interpolate(self, values: list[Array], perspective: bool) -> Array:
        raise Error("`inputs.interpolate` cannot be exported")

    def get_light_count(self) -> Array:
        raise Error("`inputs.light_count` cannot be exported; use `inputs.sum_lights`")

    def get_light_type(self) -> int | None:
        raise Error("`inputs.light_type` cannot be exported")

    def get_light(self, index: Array, position: Array | None) -> Light:
        raise Error("`inputs.get_light` cannot be exported; use `inputs.sum_lights`")

    def get_fog(self) -> tuple[Array, Array]:
        """The fog stage's colour and visibility."""
        raise Error("`inputs.apply_fog` and `inputs.fog_color` cannot be exported")


@dataclass(frozen=True)
class FragmentInputs:
    """The material and the pass's lights, for `Program.shade_fragment`."""

    material: Material
    environment: Environment
    _sum_lights: Callable[[Callable[[Light], Array], SurfacePoint | None], Array]
    _shade_forward: Callable[[SurfacePoint | None], Array]
    _draw: DrawInputs = field(default_factory=DrawInputs)

    @property
    def model(self) -> Transform:
        """The object's model matrix."""
        return self._draw.get_model()

    @property
    def vertices(self) -> tuple[SurfacePoint, ...]:
        """The surface at each of the triangle's three vertices, with its varyings, before the surface stage."""
        return self._draw.get_vertices()

    def interpolate(self, values: Sequence[Array], perspective: bool = True) -> Array:
        """The fragment's value, from one for each of `vertices`. Those are computed once per triangle if possible."""
        if len(values) != 3:
            raise ValueError(f"`values` must have one item for each of 3 vertices, got {len(values)}")
        return self._draw.interpolate([vector(value).astype(np.float32) for value in values], perspective)

    @property
    def light_count(self) -> Array:
        """The number of the pass's lights for this object, as int32."""
        return self._draw.get_light_count()

    @property
    def light_type(self) -> int | None:
        """In a `per_light` program, the type of this draw's light, as a Python constant."""
        return self._draw.get_light_type()

    def get_light(self, index: Array = 0, position: Array | None = None) -> Light:
        """One light at `position`, by default the fragment's. Directional lights come first, from the brightest."""
        return self._draw.get_light(vector(index).astype(np.int32), position)

    @property
    def fog_color(self) -> Array:
        return self._draw.get_fog()[0]

    def apply_fog(self, color: Array, fog_color: Array | None = None) -> Array:
        """An RGB after the pass's fog stage, which fades it to `fog_color`, by default its own."""
        default_color, visibility = self._draw.get_fog()
        faded = lerp(default_color if fog_color is None else fog_color, color, saturate(visibility))
        return np.where(visibility == 1, color, faded)

    def sum_lights(self, function: Callable[[Light], Array], surface: SurfacePoint | None = None) -> Array:
        """The sum of `function(light)`, an RGB, over the lights that reach `surface`, by default the fragment's."""
        return self._sum_lights(function, _prepare_surface(surface))

    def shade_forward(self, surface: SurfacePoint | None = None) -> Array:
        """The RGBA that the pass's lighting stage gives `surface`, by default the fragment's, before fog."""
        return self._shade_forward(_prepare_surface(surface))


def _prepare_surface(surface: SurfacePoint | None) -> SurfacePoint | None:
    """A moved point has left the triangle's plane, so shadow look-ups take the plane of its `normal`."""
    if surface is None:
        return None
    if not isinstance(surface, SurfacePoint):
        raise TypeError(f"`surface` must be made with `surface.replace(...)`, got {type(surface).__name__}")
    if was_replaced(surface, "position") and not was_replaced(surface, "face_normal"):
        return surface.replace(face_normal=lambda: surface.normal)
    return surface


class Pixel(StageValues):
    """The pixel that an effect shades."""

    uv: Array  # its centre, with (0, 0) at the bottom left
    position: Array  # x and y in pixels of the target, from its top left
    time: Array


class EffectInputs:
    """Textures by attribute: `color`, any data channel, and the targets that earlier passes wrote."""

    def __init__(self, textures: Mapping[str, RenderTexture]) -> None:
        self._textures = textures

    def __getattr__(self, name: str) -> RenderTexture:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._textures:
            raise AttributeError(f"no channel or earlier target '{name}'; {format_suggestion(name, self._textures)}")
        return self._textures[name]


class EffectPass(NamedTuple):
    """One full-screen pass of an effect."""

    effect: Effect
    writes: str = "color"  # the target's name
    downscale: int = 1  # the frame's size over the target's; `color` has the frame's size
    aliases: Mapping[str, str] = frozendict()  # the target that each of these names in `inputs` stands for
