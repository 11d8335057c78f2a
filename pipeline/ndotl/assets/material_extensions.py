"""The optional parameters of a material, grouped as in glTF's material extensions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

RED, GREEN, ALPHA, RGB = slice(0, 1), slice(1, 2), slice(3, 4), slice(0, 3)


class ExtensionParameter(NamedTuple):
    """A field of `Material`, and the surface value of the same name."""

    extension: str
    default: float | tuple[float, float, float]  # applies when another parameter of the extension is set
    map_channels: slice | None = None  # those of `<name>_map` that multiply it; RGB maps are sRGB-encoded


EXTENSION_PARAMETERS = frozendict(
    ior=ExtensionParameter("ior", 1.5),
    specular_factor=ExtensionParameter("specular", 1.0, ALPHA),
    specular_color=ExtensionParameter("specular", (1.0, 1.0, 1.0), RGB),
    clearcoat=ExtensionParameter("clearcoat", 0.0, RED),
    clearcoat_roughness=ExtensionParameter("clearcoat", 0.0, GREEN),
    sheen_color=ExtensionParameter("sheen", (0.0, 0.0, 0.0), RGB),
    sheen_roughness=ExtensionParameter("sheen", 0.0, ALPHA),
    iridescence=ExtensionParameter("iridescence", 0.0, RED),
    iridescence_ior=ExtensionParameter("iridescence", 1.3),
    iridescence_thickness=ExtensionParameter("iridescence", 400.0),
    anisotropy=ExtensionParameter("anisotropy", 0.0),
    transmission=ExtensionParameter("transmission", 0.0, RED),
    thickness=ExtensionParameter("volume", 0.0, GREEN),
    attenuation_color=ExtensionParameter("volume", (1.0, 1.0, 1.0)),
    attenuation_distance=ExtensionParameter("volume", 1e30),  # finite, since shaders have no literal for infinity
    dispersion=ExtensionParameter("dispersion", 0.0),
    diffuse_transmission=ExtensionParameter("diffuse_transmission", 0.0, ALPHA),
    diffuse_transmission_color=ExtensionParameter("diffuse_transmission", (1.0, 1.0, 1.0), RGB),
)


def get_extension_defaults(names: Iterable[str]) -> dict[str, Any]:
    """Returns the default of every parameter of the extensions that have a parameter in `names`."""
    extensions = {EXTENSION_PARAMETERS[name].extension for name in names if name in EXTENSION_PARAMETERS}
    if "transmission" in extensions:
        extensions.add("ior")
    return {name: each.default for name, each in EXTENSION_PARAMETERS.items() if each.extension in extensions}
