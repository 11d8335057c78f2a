"""Imports a texture as the settings in its `.meta` file say."""

from pathlib import Path
from typing import Any

import numpy as np

import ndotl
from ndotl_plugins.shaderlab.materials.serialization import get_mapping, get_text, read_document

_WRAP_MODES = {"1": "clamp", "2": "mirror", "3": "mirror"}  # 3 is Mirror Once; any other value is Repeat
_NORMAL_MAP_TYPE, _POINT_FILTER, _TRILINEAR_FILTER = "1", "0", "2"
_NO_ALPHA, _GRAYSCALE_ALPHA = "0", "2"
_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])


def import_texture(path: Path, meta_file: Path) -> ndotl.Texture:
    importer = _read_importer(meta_file)
    settings = get_mapping(importer, "textureSettings")
    filter_mode = get_text(settings, "filterMode")
    texel_filter = "nearest" if filter_mode == _POINT_FILTER else "linear"
    level_filter = "linear" if filter_mode == _TRILINEAR_FILTER else "nearest"
    wrap_modes = (get_text(settings, key) or get_text(settings, "wrapMode") for key in ("wrapU", "wrapV"))
    sampling: dict[str, Any] = {
        "srgb": _is_srgb(importer),
        "wrap": tuple(_WRAP_MODES.get(mode, "repeat") for mode in wrap_modes),
        "magnify": texel_filter,
        "minify": texel_filter,
        "mipmaps": None if get_mapping(importer, "mipmaps").get("enableMipMap") == "0" else level_filter,
    }
    is_normal_map = importer.get("textureType") == _NORMAL_MAP_TYPE
    if is_normal_map and get_mapping(importer, "bumpmap").get("convertToNormalMap") == "1":
        raise ndotl.Error(f"{path.name} is a normal map that Unity creates from grayscale, which is not supported")
    texture = ndotl.Texture.from_file(path, **sampling)
    is_opaque = is_normal_map or importer.get("alphaUsage") == _NO_ALPHA
    if is_opaque or importer.get("alphaUsage") == _GRAYSCALE_ALPHA or importer.get("grayScaleToAlpha") == "1":
        pixels = texture.pixels[..., :3]
        if not is_opaque:
            luma = pixels @ _LUMA_WEIGHTS
            pixels = np.dstack([pixels, (luma if pixels.dtype.kind == "f" else np.rint(luma)).astype(pixels.dtype)])
        return ndotl.Texture.from_pixels(pixels, texture.name, **sampling)
    return texture.as_coverage() if importer.get("alphaIsTransparency") == "1" else texture


def import_cube_map(path: Path, meta_file: Path) -> ndotl.CubeMap:
    return ndotl.CubeMap.from_file(path, srgb=_is_srgb(_read_importer(meta_file)))


def _read_importer(meta_file: Path) -> dict[str, Any]:
    return get_mapping(read_document(meta_file, "guid"), "TextureImporter")


def _is_srgb(importer: dict[str, Any]) -> bool:
    mipmaps = get_mapping(importer, "mipmaps")
    is_srgb = mipmaps["sRGBTexture"] != "0" if "sRGBTexture" in mipmaps else mipmaps.get("linearTexture") != "1"
    return is_srgb and importer.get("textureType") != _NORMAL_MAP_TYPE
