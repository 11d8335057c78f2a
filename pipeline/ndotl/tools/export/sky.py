"""The scene's sky as uniforms and functions traced from `ndotl.Sky`, for an engine that supplies none."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ndotl.assets.panorama import Panorama
from ndotl.assets.texture import Texture
from ndotl.ir import Array, create_input, take
from ndotl.shading import vector
from ndotl.tools.export.context import ExportContext
from ndotl.tools.export.uniforms import Uniform, trace_external_call

_HARMONIC_BASIS = "1", "y", "z", "x", "xy", "yz", "3zz - 1", "zx", "xx - yy"


@dataclass(frozen=True, eq=False)
class _AtlasPanorama(Panorama):
    def _sample_level(self, uv: Array, level: Array) -> Array:
        return trace_external_call("sky_level", 3, (uv, 2), (level, 1))


def define_scene_sky(context: ExportContext) -> None:
    """Defines `sky_color`, `sky_diffuse` and `sky_reflection`."""
    sky = context.object.get_illumination().sky
    changes: dict[str, Any] = {"color": _declare_floats(context, "sky_color", sky.color, "the ambient colour")}
    if sky.harmonics is not None:
        changes["harmonics"] = declare_harmonics(context, "sky_harmonic", sky.harmonics, "ambient light")
    if sky.rotation_rows is not None:
        rows = zip("xyz", sky.rotation_rows.reshape(3, 3), strict=True)
        axes = (_declare_floats(context, f"sky_{axis}", row, f"the sky's {axis} axis") for axis, row in rows)
        changes["rotation_rows"] = vector(*axes)
    if sky.panorama is not None:
        _define_atlas(context, sky.panorama)
        changes["panorama"] = _AtlasPanorama(None, None)
        changes["intensity"] = _declare_floats(context, "sky_intensity", sky.intensity, "scales its reflections")
    sky = replace(sky, **changes)
    context.define_function("sky_diffuse", "The sky's light on a white Lambert surface.", sky.diffuse, normal=3)
    comment = "The sky's radiance from a direction, filtered for a roughness."
    context.define_function("sky_reflection", comment, sky.reflection, direction=3, roughness=1)


def declare_harmonics(context: ExportContext, prefix: str, values: Any, description: str) -> Array:
    """Declares nine RGB uniforms, `prefix_0` to `prefix_8`, and returns their 27 components."""
    terms = [
        _declare_floats(context, f"{prefix}_{index}", rgb, f"{description}: the term in {_HARMONIC_BASIS[index]}")
        for index, rgb in enumerate(values.reshape(9, 3))
    ]
    return vector(*terms)


def _declare_floats(context: ExportContext, name: str, value: Any, description: str) -> Array:
    uniform = Uniform(name, name, "float", np.ravel(value).astype(np.float32), description)
    return create_input(context.uniforms.declare(name, uniform), np.shape(value))


def _define_atlas(context: ExportContext, panorama: Panorama) -> None:
    """Stacks the panorama's levels, each with its border of one texel, into the texture `sky_levels`."""
    atlas_width, levels, regions = panorama.levels[:, 1].max() + 2, list[Any](), []
    for start, width, height, _ in panorama.levels:
        regions.append((width, height, 1, sum(map(len, levels)) + 1))
        level = panorama.texels[start : start + (width + 2) * (height + 2), :3].reshape(height + 2, width + 2, 3)
        levels.append(np.pad(level, ((0, 0), (0, atlas_width - width - 2), (0, 0))))
    atlas = Texture.from_pixels(np.concatenate(levels), wrap=("clamp", "clamp"), mipmaps=None)
    texture = context.uniforms.bind_value(Uniform("sky_levels", "sky levels", "texture", atlas), "sky", "levels")
    table = np.array(regions, np.float32)

    def sample_level(uv: Array, level: Array) -> Array:
        region = take(table, level.astype(np.int32))
        position = (uv * region[..., :2] + region[..., 2:]) / vector(*map(float, atlas.pixels.shape[1::-1]))
        return texture.sample_level(vector(position[..., :1], 1 - position[..., 1:]), 0)[..., :3]

    comment = "The table has each level's size and origin in the atlas, in texels."
    context.define_function("sky_level", comment, sample_level, uv=2, level=1)
