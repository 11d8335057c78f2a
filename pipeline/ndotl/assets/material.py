"""Materials and their texture maps."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.material_extensions import EXTENSION_PARAMETERS, get_extension_defaults
from ndotl.assets.texture import Texture
from ndotl.ir import Array

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Map:
    """A texture, with the mesh's UV set and the UV transform that it is sampled with."""

    texture: Texture
    uv_set: int = 0
    transform: Floats | None = None  # (a, b, c, d, e, f): (u, v) becomes (au + bv + c, du + ev + f)

    def sample(self, uv: Array, uv_dx: Array, uv_dy: Array) -> Array:
        """Returns RGBA at the mesh's `uv`, whose screen-space derivatives are `uv_dx` and `uv_dy`."""
        return self.texture.sample(*self.transform_uv(uv, uv_dx, uv_dy))

    def transform_uv(self, uv: Array, uv_dx: Array, uv_dy: Array) -> tuple[Array, Array, Array]:
        """Converts the mesh's `uv` and its derivatives to the texture's."""
        if self.transform is None:
            return uv, uv_dx, uv_dy
        u_column, v_column, offset = (self.transform[column::3] for column in range(3))
        uv, uv_dx, uv_dy = (value[..., :1] * u_column + value[..., 1:] * v_column for value in (uv, uv_dx, uv_dy))
        return uv + offset, uv_dx, uv_dy

    def transform_tangents(self, tangent: Array, bitangent: Array) -> tuple[Array, Array]:
        """Rotates and mirrors a frame that follows the mesh's u and v into one that follows the image's x and y."""
        if self.transform is None:
            return tangent, bitangent
        a, b, _, d, e = (self.transform[index : index + 1] for index in range(5))
        row_length = np.sqrt(d * d + e * e)
        sin = d / np.maximum(row_length, 1e-30)
        cos = np.where(row_length > 0, e / np.maximum(row_length, 1e-30), np.float32(1))
        handedness = np.where(a * e < b * d, np.float32(-1), np.float32(1))
        return handedness * (cos * tangent - sin * bitangent), sin * tangent + cos * bitangent


@dataclass(frozen=True, eq=False)
class Material:
    """Factors are in the working colour space, and each map multiplies its factor."""

    color: Floats = field(default_factory=lambda: np.ones(4, np.float32))  # RGBA
    specular: Floats = field(default_factory=lambda: np.ones(3, np.float32))
    shininess: float = 32.0
    emission: Floats = field(default_factory=lambda: np.zeros(3, np.float32))
    metallic: float = 0.0
    roughness: float = 0.5
    texture: Map | None = None
    specular_map: Map | None = None
    emission_map: Map | None = None
    metallic_map: Map | None = None  # its blue channel
    roughness_map: Map | None = None  # its green channel
    normal_map: Map | None = None  # green points along +v
    normal_scale: float = 1.0
    occlusion_map: Map | None = None  # its red channel
    occlusion_strength: float = 1.0
    height_map: Map | None = None  # its green channel
    height_scale: float = 0.02
    alpha: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    lighting: str | None = None  # the lighting stage that a model file requests
    properties: dict[str, Any] = field(default_factory=dict)  # custom values by name: float32 vectors and maps

    # glTF's extensions, which `pbr` evaluates. One whose factors are all None adds no code to a kernel.
    ior: float | None = None  # 0 means infinite
    specular_factor: float | None = None
    specular_factor_map: Map | None = None
    specular_color: Floats | None = None
    specular_color_map: Map | None = None
    glossiness_map: Map | None = None  # its alpha multiplies 1 − roughness
    clearcoat: float | None = None
    clearcoat_map: Map | None = None
    clearcoat_roughness: float | None = None
    clearcoat_roughness_map: Map | None = None
    clearcoat_normal_map: Map | None = None
    clearcoat_normal_scale: float | None = None
    sheen_color: Floats | None = None
    sheen_color_map: Map | None = None
    sheen_roughness: float | None = None
    sheen_roughness_map: Map | None = None
    iridescence: float | None = None
    iridescence_map: Map | None = None
    iridescence_ior: float | None = None
    iridescence_thickness: float | None = None  # in nanometres
    iridescence_thickness_minimum: float | None = None  # the thickness where the map is 0
    iridescence_thickness_map: Map | None = None  # its green channel
    anisotropy: float | None = None
    anisotropy_rotation: float | None = None  # in degrees, from the tangent towards the bitangent
    anisotropy_map: Map | None = None  # a direction in red and green, and a strength in blue
    transmission: float | None = None
    transmission_map: Map | None = None
    thickness: float | None = None  # in the mesh's units; 0 is a thin wall
    thickness_map: Map | None = None
    attenuation_color: Floats | None = None
    attenuation_distance: float | None = None  # in the scene's units
    dispersion: float | None = None  # 20 / the Abbe number
    diffuse_transmission: float | None = None
    diffuse_transmission_map: Map | None = None
    diffuse_transmission_color: Floats | None = None
    diffuse_transmission_color_map: Map | None = None

    @property
    def transmits_light(self) -> bool:
        return self.transmission is not None or self.diffuse_transmission is not None

    def get_extension_values(self) -> dict[str, Array]:
        """Returns all the parameters of each extension that has one set, with defaults for the unset ones."""
        explicit = {name: value for name in EXTENSION_PARAMETERS if (value := getattr(self, name)) is not None}
        return get_extension_defaults(explicit) | explicit if explicit else {}

    def list_extension_maps(self) -> list[tuple[str, Map, slice]]:
        """Returns the maps that multiply an extension's parameter: its name, the map and the map's channels."""
        return [
            (name, source, parameter.map_channels)
            for name, parameter in EXTENSION_PARAMETERS.items()
            if parameter.map_channels and (source := getattr(self, f"{name}_map")) is not None
        ]

    def compute_anisotropy_direction(self, tangent: Array, bitangent: Array) -> Array:
        """Returns `tangent`, rotated by `anisotropy_rotation` towards `bitangent`."""
        if self.anisotropy_rotation is None:
            return tangent
        angle = self.anisotropy_rotation * np.float32(np.pi / 180)
        return np.cos(angle) * tangent + np.sin(angle) * bitangent

    def get_tangent_map(self) -> Map | None:
        """Returns the map whose UV set defines the tangent frame, if any map is in tangent space."""
        return self.normal_map or self.height_map or self.clearcoat_normal_map or self.anisotropy_map
