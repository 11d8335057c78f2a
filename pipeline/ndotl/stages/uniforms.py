"""The values that are the same for a whole draw, which any stage can read."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ndotl.errors import Error
from ndotl.ir import Array
from ndotl.shading import dot, vector
lazy from ndotl.assets.render_texture import RenderTexture

OPAQUE_TARGETS = "opaque_color", "opaque_depth"


class FrameParameters(NamedTuple):
    """A frame's time and camera. Each is a vector, and lengths on the screen are in pixels."""

    time: Array
    eye: Array
    right: Array
    up: Array
    forward: Array
    focal_length: Array  # x and y
    skew: Array
    principal_point: Array
    screen_size: Array
    near: Array
    far: Array
    orthographic: bool


def _get_default_parameters() -> FrameParameters:
    """A 90° camera at the origin, for stages that are called outside a frame."""
    values = [0], [0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1], [256, 256], [0], [256, 256], [512, 512], [0.1], [100]
    return FrameParameters._make([*(np.array(value, np.float32) for value in values), False])


class MissingPropertyError(KeyError):
    """Its only argument is the name, as for any failed look-up."""

    def __str__(self) -> str:
        return f"the object's `material.properties` has no '{self.args[0]}'"


class _MaterialProperties(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise MissingPropertyError(name)


class Uniforms:
    """What `ndotl.get_uniforms()` returns. View space looks down −Z, and clip space has reversed Z, from w to 0."""

    def __init__(
        self,
        get_parameters: Callable[[], FrameParameters] = _get_default_parameters,
        properties: Mapping[str, Any] = frozendict(),
        textures: Mapping[str, RenderTexture] = frozendict(),
    ) -> None:
        self._get_parameters, self._properties, self._textures = get_parameters, properties, textures
        self.dependencies: set[str] = set()  # which of "time", "camera" and "properties" have been read

    @cached_property
    def _parameters(self) -> FrameParameters:
        return self._get_parameters()

    @property
    def _camera(self) -> FrameParameters:
        self.dependencies.add("camera")
        return self._parameters

    @property
    def time(self) -> Array:
        """`scene.time`, in seconds."""
        self.dependencies.add("time")
        return self._parameters.time

    @property
    def properties(self) -> Mapping[str, Any]:
        """The material's custom properties by name."""
        self.dependencies.add("properties")
        return _MaterialProperties(self._properties)

    @property
    def screen_size(self) -> Array:
        return self._camera.screen_size

    @property
    def camera_position(self) -> Array:
        return self._camera.eye

    @property
    def camera_axes(self) -> tuple[Array, Array, Array]:
        """The camera's right, up and forward directions in the world."""
        return self._camera.right, self._camera.up, self._camera.forward

    @property
    def near(self) -> Array:
        return self._camera.near

    @property
    def far(self) -> Array:
        return self._camera.far

    @property
    def is_orthographic(self) -> bool:
        return self._camera.orthographic

    @property
    def view_matrix(self) -> Array:
        right, up, forward = self.camera_axes
        rows = [vector(axis, -dot(axis, self.camera_position)) for axis in (right, up, -forward)]
        return np.stack([*rows, vector(0, 0, 0, 1)])

    @property
    def projection_matrix(self) -> Array:
        return np.stack(self._projection_rows)

    @property
    def opaque_color(self) -> RenderTexture:
        """The opaque scene's `color`, for a stage that lists "opaque_color" in `reads`."""
        return self._get_texture("opaque_color")

    @property
    def opaque_depth(self) -> RenderTexture:
        """The opaque scene's `depth`, for a stage that lists "opaque_depth" in `reads`."""
        return self._get_texture("opaque_depth")

    def to_view_direction(self, direction: Array) -> Array:
        right, up, forward = self.camera_axes
        return vector(dot(direction, right), dot(direction, up), -dot(direction, forward))

    def to_view(self, position: Array) -> Array:
        """A world-space position in view space."""
        return self.to_view_direction(position - self.camera_position)

    def to_clip(self, position: Array) -> Array:
        """A world-space position in clip space."""
        homogeneous = vector(self.to_view(position), 1)
        return vector(*(dot(homogeneous, row) for row in self._projection_rows))

    def to_screen_uv(self, pixel: Array) -> Array:
        """`surface.pixel` as the UV at which screen-sized textures are sampled."""
        return pixel / self.screen_size * vector(1, -1) + vector(0, 1)

    @property
    def _projection_rows(self) -> list[Array]:
        camera = self._camera
        scale, skew = 2 * camera.focal_length / camera.screen_size, 2 * camera.skew / camera.screen_size[:1]
        shift = (2 * camera.principal_point / camera.screen_size - 1) * vector(1, -1)
        slope = 1 / (camera.far - camera.near)
        if camera.orthographic:
            x, y = vector(scale[:1], -skew, 0, shift[:1]), vector(0, scale[1:], 0, shift[1:])
            return [x, y, vector(0, 0, slope, camera.far * slope), vector(0, 0, 0, 1)]
        x, y = vector(scale[:1], -skew, -shift[:1], 0), vector(0, scale[1:], -shift[1:], 0)
        return [x, y, vector(0, 0, camera.near * slope, camera.near * (camera.far * slope)), vector(0, 0, -1, 0)]

    def _get_texture(self, name: str) -> RenderTexture:
        if name not in self._textures:
            raise Error(
                f"`{name}` is not bound: give the stage the class attribute reads = ('{name}',)"
                f" or, in an effect, read `inputs.{name.removeprefix('opaque_')}`"
            )
        return self._textures[name]


_current_uniforms: ContextVar[Uniforms | None] = ContextVar("uniforms", default=None)


def get_uniforms() -> Uniforms:
    """The time, camera, screen size and material properties of the draw that is calling this stage."""
    return _current_uniforms.get() or Uniforms()


@contextmanager
def use_uniforms(uniforms: Uniforms) -> Iterator[Uniforms]:
    token = _current_uniforms.set(uniforms)
    try:
        yield uniforms
    finally:
        _current_uniforms.reset(token)
