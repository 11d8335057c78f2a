"""What stages are given. Every value is a read-only array with its components on the last axis."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ndotl.assets.material_extensions import EXTENSION_PARAMETERS, get_extension_defaults
from ndotl.errors import format_suggestion
from ndotl.ir import Array
from ndotl.shading import ddx, ddy
lazy from ndotl.assets.material import Map
lazy from ndotl.assets.texture import Texture


class StageValues:
    """Named arrays for one batch. A value given as a function is evaluated when first read."""

    def __init__(self, **values: Array) -> None:
        batch = next((value.shape[0] for value in values.values() if getattr(value, "ndim", 0) == 2), None)
        self.__dict__.update(_values=values, _batch=batch, _replaced=frozenset(), _hidden=frozenset())

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._values:
            raise AttributeError(f"{type(self).__name__} has no '{name}'; {format_suggestion(name, self._values)}")
        value = self._values[name]
        value = self.__dict__[name] = self._broadcast_value(value() if callable(value) else value)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"values are read-only; use .replace({name}=...) for a changed copy")

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __dir__(self) -> list[str]:
        return [name for name in self._values if name not in self._hidden]

    def replace(self, **changes: Array | Callable[[], Array]) -> Self:
        """A copy with some values changed or added."""
        copy = self.with_defaults(changes)
        copy.__dict__.update(_replaced=self._replaced | set(changes))
        return copy

    def with_defaults(self, values: dict[str, Any], hidden: bool = False) -> Self:
        """As `replace`, for values that no stage set. `dir` omits `hidden` ones, which are costly to read."""
        copy = type(self)()
        inherited = {name: (lambda name=name: getattr(self, name)) for name in self._values}
        names = self._hidden | set(values) if hidden else self._hidden - set(values)
        copy.__dict__.update(_values=inherited | values, _batch=self._batch, _replaced=self._replaced, _hidden=names)
        return copy

    def _broadcast_value(self, value: Any) -> Any:
        if isinstance(value, tuple) and not np.isscalar(value[0]):
            return tuple(self._broadcast_value(item) for item in value)
        if not hasattr(value, "__array_function__"):
            value = np.asarray(value, np.float32)
        if self._batch is None:
            return value
        return np.broadcast_to(value, (self._batch, value.shape[-1] if value.ndim else 1))


def get_replaced_names(values: StageValues) -> frozenset[str]:
    return values._replaced


def was_replaced(values: StageValues, name: str) -> bool:
    return name in values._replaced


def was_read(values: StageValues, name: str) -> bool:
    return name in vars(values)


class MeshVertex(StageValues):
    """A vertex: in the mesh's own space as a vertex stage gets it, in the world's as it returns it."""

    position: Array
    normal: Array
    tangent: Array  # four components; the last is the bitangent's sign
    uv: Array
    uv1: Array
    color: Array  # RGBA
    vertex_id: Array  # its index in the mesh
    time: Array


class Transform(StageValues):
    """An object's model matrix M."""

    rows: tuple[Array, Array, Array]  # of M without its translation
    normal_rows: tuple[Array, Array, Array]  # of M⁻ᵀ
    translation: Array
    handedness: Array  # −1 where M mirrors, else 1
    size: Array  # the diagonal of the whole object's box, in scene units; it is invariant under rotation

    def point(self, position: Array) -> Array:
        return self.direction(position) + self.translation

    def direction(self, vector: Array) -> Array:
        return _multiply_rows(self.rows, vector)

    def normal(self, normal: Array) -> Array:
        """M⁻ᵀn, not normalised: a uniform scale of 2 halves its length."""
        return _multiply_rows(self.normal_rows, normal)


def _multiply_rows(rows: tuple[Array, ...], vector: Array) -> Array:
    return np.concatenate([np.sum(row * vector, axis=-1, keepdims=True) for row in rows], axis=-1)


class Fragment(StageValues):
    """A triangle at one pixel. Values with three components or items have one for each vertex."""

    pixel: Array  # x and y on the screen
    weights: Array  # perspective-correct
    screen_weights: Array  # linear on the screen
    edge_distance: Array  # in pixels, to the edge opposite each vertex
    positions: tuple[Array, Array, Array]
    normals: tuple[Array, Array, Array]
    face_normal: Array  # the triangle's own, on its front side


class SurfacePoint(StageValues):
    """The point being lit, in world space."""

    position: Array
    normal: Array
    face_normal: Array
    tangent: Array
    bitangent: Array
    view: Array  # to the camera
    depth: Array  # along the view axis
    pixel: Array
    uv: Array
    uv_dx: Array  # the change in `uv` from one pixel to the next
    uv_dy: Array
    uv1: Array
    uv1_dx: Array
    uv1_dy: Array
    albedo: Array
    alpha: Array
    specular: Array
    shininess: Array
    emission: Array
    metallic: Array
    roughness: Array
    occlusion: Array
    facing: Array  # −1 on a back face, else 1
    time: Array
    object_position: Array  # in the mesh's own space, before the vertex stage
    object_normal: Array

    # Only where the material has the extension, which `"clearcoat" in surface` tests.
    ior: Array
    specular_factor: Array
    specular_color: Array
    clearcoat: Array
    clearcoat_roughness: Array
    clearcoat_normal: Array
    sheen_color: Array
    sheen_roughness: Array
    iridescence: Array
    iridescence_ior: Array
    iridescence_thickness: Array
    anisotropy: Array
    anisotropy_direction: Array  # along which the highlight stretches
    transmission: Array
    thickness: Array  # in the scene's units
    attenuation_color: Array
    attenuation_distance: Array
    dispersion: Array
    diffuse_transmission: Array
    diffuse_transmission_color: Array

    def replace(self, **changes: Array | Callable[[], Array]) -> Self:
        """A copy with some values changed or added. A new `uv` or `uv1` gets its own derivatives, unless given."""
        copy = super().replace(**changes)
        derivatives = {
            f"{name}_{suffix}": lambda name=name, derive=derive: derive(getattr(copy, name))
            for name in ("uv", "uv1")
            for suffix, derive in (("dx", ddx), ("dy", ddy))
            if name in changes and f"{name}_{suffix}" not in changes
        }
        return copy.with_defaults(derivatives) if derivatives else copy

    def with_defaults(self, values: dict[str, Any], hidden: bool = False) -> Self:
        """One value of a material extension also adds the defaults of those that the surface lacks."""
        if not EXTENSION_PARAMETERS.keys().isdisjoint(values):
            defaults = get_extension_defaults(values)
            if "clearcoat" in defaults:
                defaults["clearcoat_normal"] = lambda: self.normal
            if "anisotropy" in defaults:
                defaults["anisotropy_direction"] = lambda: self.tangent
            values = {name: value for name, value in defaults.items() if name not in self} | values
        return super().with_defaults(values, hidden)

    def sample(self, texture: Texture, uv: Array | None = None) -> Array:
        """A texture's RGBA here, or at `uv`, filtered for this pixel's footprint."""
        return texture.sample(self.uv, self.uv_dx, self.uv_dy) if uv is None else texture.sample(uv)

    def sample_map(self, map: Map) -> Array:
        """The RGBA of one of the material's maps, with its own UV set and transform."""
        if map.uv_set == 1:
            return map.sample(self.uv1, self.uv1_dx, self.uv1_dy)
        return map.sample(self.uv, self.uv_dx, self.uv_dy)


class Light(StageValues):
    """One light as it arrives at the surface."""

    type: Array  # ndotl.shading.DIRECTIONAL, POINT or SPOT
    position: Array
    range: Array
    distance: Array  # 0 for a directional light
    direction: Array  # to the light
    color: Array  # with intensity
    distance_attenuation: Array  # with the cone
    shadow_attenuation: Array
    radiance: Array
    forward: Array  # only from `inputs.get_light`: the light's own axis
    cos_inner: Array  # only from `inputs.get_light`: the cosine of half a spot light's inner angle
    cos_outer: Array  # only from `inputs.get_light`: the cosine of half a spot light's angle


class Environment:
    """The light that arrives from all around, for `Lighting.indirect`."""

    def __init__(
        self,
        diffuse: Callable[[Array], Array],
        specular: Callable[[Array, Array], Array],
        transmitted: Callable[[SurfacePoint], Array] | None = None,
        *,
        get_visibility: Callable[[], Array] | None = None,
    ) -> None:
        self._get_visibility = get_visibility
        self._diffuse, self._specular, self._transmitted = diffuse, specular, transmitted

    @property
    def visibility(self) -> Array:
        """The RGB fraction of the sky's diffuse light that geometry lets through, which `diffuse` already includes."""
        return np.ones(3, np.float32) if self._get_visibility is None else self._get_visibility()

    def diffuse(self, normal: Array) -> Array:
        """What a white Lambert surface with this normal would show."""
        return self._diffuse(normal)

    def specular(self, direction: Array, roughness: Array) -> Array:
        """The light from a direction, blurred for a roughness from 0 to 1."""
        return self._specular(direction, roughness)

    def transmitted(self, surface: SurfacePoint) -> Array:
        """The light that reaches the eye through `surface`, after absorption in its volume and before its tint."""
        if self._transmitted is not None:
            return self._transmitted(surface)
        # A slab's two refractions cancel, so without geometry the ray keeps its direction.
        light = self.specular(-surface.view, surface.roughness)
        if "attenuation_color" not in surface:
            return light
        return light * np.maximum(surface.attenuation_color, 1e-30) ** (
            surface.thickness / surface.attenuation_distance
        )


class ShadowTexels:
    """A light's depth map around the surface, for a shadow stage to filter."""

    def __init__(self, fraction: Array, lit: Callable[[int, int], Array]) -> None:
        self.fraction = fraction  # x and y of the surface between texels (0, 0) and (1, 1)
        self._lit = lit

    def lit(self, x: int, y: int) -> Array:
        """1 where the texel at this offset lets light reach the surface, else 0."""
        return self._lit(x, y)
