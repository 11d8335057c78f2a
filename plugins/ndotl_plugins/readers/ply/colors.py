"""The properties in which programs store a PLY element's colors."""

import numpy as np

from ndotl_plugins.readers.colors import normalize_colors
from ndotl_plugins.readers.ply.elements import Element
from ndotl_plugins.readers.text import Array

_RGB_NAMES = (
    "red green blue",
    "r g b",
    "color_r color_g color_b",
    "diffuse_red diffuse_green diffuse_blue",
    "scalar_red scalar_green scalar_blue",  # CloudCompare's scalar fields
    "scalar_r scalar_g scalar_b",
    "ambient_red ambient_green ambient_blue",
)
_SH_BASIS_0 = 0.5 / np.sqrt(np.pi)  # the spherical harmonic of degree 0


def read_colors(element: Element, material: Element | None = None) -> Array | None:
    """Returns RGB or RGBA in [0, 1] for each row: its own, else that of the row of `material` that it references."""
    if (coefficients := element.get_columns("f_dc_0 f_dc_1 f_dc_2")) is not None:
        logits = element.get_columns("opacity")
        splat_rgb = np.clip(0.5 + _SH_BASIS_0 * coefficients, 0, 1)
        return _append_alpha(splat_rgb, None if logits is None else 1 / (1 + np.exp(-logits)))
    if (rgb := element.get_columns(*_RGB_NAMES)) is not None:
        alpha = element.get_columns("alpha", "a", "diffuse_alpha")
        return _append_alpha(normalize_colors(rgb), None if alpha is None else normalize_colors(alpha))
    if (packed := element.get_columns("rgba", "rgb")) is not None:
        return _unpack_colors(packed)
    indices = element.get_columns("material_index")
    if material is None or indices is None or (palette := read_colors(material)) is None:
        return None
    indices = indices.astype(np.intp)
    return np.where((indices >= 0) & (indices < len(palette)), palette.take(indices[:, 0], axis=0, mode="clip"), 1)


def read_corner_colors(face: Element, corner_counts: Array) -> Array | None:
    """Returns MeshLab's wedge colors: a list of RGB values for each face."""
    if not np.array_equal(face.sizes.get("color", ()), 3 * corner_counts):
        return None
    return normalize_colors(face.values["color"].reshape(-1, 3))


def _append_alpha(rgb: Array, alpha: Array | None) -> Array:
    return rgb if alpha is None or not alpha.any() else np.hstack([rgb, alpha])  # an unused alpha is often 0


def _unpack_colors(packed: Array) -> Array:
    """Unpacks PCL's 0xAARRGGBB, as an integer or as the float32 with those bits."""
    # As a float32, an alpha of 0 gives a magnitude below 1, and one of 255 gives NaN or a magnitude above 2¹²⁶.
    is_integer = packed.dtype.kind != "f" or ((packed == np.rint(packed)) & (np.abs(packed) < 2**32)).all()
    bits = packed.astype(np.int64) if is_integer else packed.astype(np.float32, copy=False).view(np.uint32)
    return (bits >> np.array([16, 8, 0], np.uint32) & 255) / np.float32(255)
