"""Data channels: the per-pixel outputs other than colour, which plugins define."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, get_args

import numpy as np

from ndotl.errors import Error, format_suggestion
from ndotl.ir import Array
from ndotl.ir.uniforms import Parameterised
from ndotl.stages.values import SurfacePoint
lazy from ndotl.assets.material import Material
lazy from ndotl.assets.mesh import Mesh

Display = Literal["raw", "color", "direction", "range", "distance", "periodic", "id", "flow"]
Resource = Literal["ambient_occlusion", "labels", "object_position", "motion"]

COLOR_CHANNELS = "image", "color"
# The render graph's own targets, then the attributes of a Frame.
_RESERVED_NAMES = (
    *COLOR_CHANNELS, "transmittance", "shadow_maps", "opaque_color", "opaque_depth", "ambient_visibility",
    "camera", "channels", "depth_scale", "formats", "get_format", "linear", "object_matrices", "picture", "poses",
    "material_names", "part_names", "save", "size",
)  # fmt: skip


class ChannelInputs(Protocol):
    """The nearest surface at a pixel's centre. Each value is computed only if it is read."""

    @property
    def geometry(self) -> SurfacePoint:
        """The interpolated vertex values, before the surface stage."""

    @property
    def surface(self) -> SurfacePoint:
        """The point after the surface stage, with the material's maps."""

    @property
    def material(self) -> Material: ...

    @property
    def depth(self) -> Array:
        """Distance along the view axis, or a program's depth output."""

    @property
    def position(self) -> Array:
        """The point at `depth`, in the scene's coordinates and not relative to the floating origin."""

    @property
    def ambient_occlusion(self) -> Array:
        """From 0 to 1 where nothing nearby blocks the hemisphere. The channel must list it in `reads`."""

    @property
    def barycentric(self) -> Array: ...

    @property
    def object_id(self) -> Array: ...

    @property
    def triangle_id(self) -> Array: ...

    @property
    def part_id(self) -> Array:
        """It needs "labels" in `reads`, as does `material_id`."""

    @property
    def material_id(self) -> Array: ...

    @property
    def object_position(self) -> Array:
        """In the model file's space, where `geometry`'s is in the mesh's. The channel must list it in `reads`."""

    @property
    def pixel_motion(self) -> Array:
        """From this pixel to the point's in the second state. It needs "motion" in `reads`, as does the next."""

    @property
    def target_position(self) -> Array:
        """The point's `position` in the second state."""

    def fetch_attribute(self, name: str) -> Sequence[Array] | None:
        """A vertex attribute or varying at the triangle's three vertices, or None if its mesh lacks it."""

    @property
    def camera_axes(self) -> tuple[Array, Array, Array]:
        """The camera's right, up and Z axes. Z points at the viewer, or away in Unity's left-handed coordinates."""


class ChannelFormat(NamedTuple):
    """What encoders need of a Channel. It is plain data, so a Frame unpickles without its plugins."""

    clear_value: float = 0
    display: Display = "raw"
    components: str = ""


class Channel(Parameterised, ABC):
    """A data channel. Register a subclass with `ndotl_channels`."""

    kind: ClassVar[str] = "channel"
    width: ClassVar[int] = 1  # the number of components; 1 gives an H×W array
    dtype: ClassVar[Any] = np.float32  # or np.int32
    clear_value: ClassVar[float] = 0  # of every component, where nothing is drawn
    display: ClassVar[Display] = "raw"  # how its values map to an image's colours
    components: ClassVar[str] = ""  # a letter for each, in an EXR layer; by default XYZW, or indices
    reads: ClassVar[tuple[str, ...]] = ()  # the `Resource`s that its inputs need; a frame builds no others

    @abstractmethod
    def evaluate(self, inputs: ChannelInputs) -> Array:
        """`width` components for each fragment."""

    @classmethod
    def specialize(cls, argument: str, meshes: Sequence[Mesh]) -> type[Channel]:
        """A class that overrides this is requested as `name.argument`. Equal arguments should give one class."""
        return cls

    @classmethod
    def takes_argument(cls) -> bool:
        return any("specialize" in vars(base) for base in cls.__mro__ if base is not Channel)

    @classmethod
    def get_format(cls) -> ChannelFormat:
        return ChannelFormat(cls.clear_value, cls.display, cls.components)

    @classmethod
    def get_clear_texel(cls) -> Any:
        return np.full(cls.width, cls.clear_value, cls.dtype)


def validate_channel(name: str, channel: Any) -> None:
    """Raises an Error unless `channel` can be registered as `name`."""
    if not (isinstance(channel, type) and issubclass(channel, Channel)):
        raise Error(f"channel '{name}' must be a subclass of ndotl.Channel, got {channel!r}")
    if channel.evaluate is Channel.evaluate:
        raise Error(f"channel '{name}' lacks the method evaluate")
    if not name.isidentifier() or name.startswith("_"):
        raise Error(f"channel '{name}': expected a name that starts with a letter and is a Python identifier")
    if name in _RESERVED_NAMES:
        raise Error(f"channel '{name}': the name is reserved")
    if not isinstance(channel.width, int) or channel.width < 1:
        raise Error(f"channel '{name}': expected a positive integer `width`, got {channel.width!r}")
    if channel.dtype not in (np.float32, np.int32):
        raise Error(f"channel '{name}': expected the `dtype` np.float32 or np.int32, got {channel.dtype!r}")
    if not isinstance(channel.clear_value, int | np.integer if channel.dtype == np.int32 else int | float | np.number):
        dtype = np.dtype(channel.dtype)
        raise Error(f"channel '{name}': expected one {dtype} as `clear_value`, got {channel.clear_value!r}")
    if channel.display not in get_args(Display):
        suggestion = format_suggestion(str(channel.display), get_args(Display))
        raise Error(f"channel '{name}': unknown `display` {channel.display!r}; {suggestion}")
    if unknown := [each for each in channel.reads if each not in get_args(Resource)]:
        raise Error(f"channel '{name}': `reads` may list {', '.join(get_args(Resource))}, got {unknown[0]!r}")
    if channel.components and not len(channel.components) == len(set(channel.components)) == channel.width:
        raise Error(f"channel '{name}': expected {channel.width} distinct `components`, got {channel.components!r}")
