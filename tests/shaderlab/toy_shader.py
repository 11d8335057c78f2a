"""A shader language from outside the package: a JSON file of declarations, whose colour is its `tint` times `map`."""

import json
from dataclasses import dataclass

import numpy as np

import ndotl

PROPERTIES = {
    "tint": ndotl.ShaderProperty("Tint", "color", (0.5, 0.5, 0.5, 1), is_srgb=True, material_field="color"),
    "gain": ndotl.ShaderProperty("Gain", "float", (1,), range=(0, 2)),
    "inverted": ndotl.ShaderProperty("Inverted", "toggle", (0,)),
    "side": ndotl.ShaderProperty("Side", "float", (2,), choices={"Off": 0, "Front": 1, "Back": 2}),
    "offset": ndotl.ShaderProperty("Offset", "vector", (0, 0, 0, 0)),
    "map": ndotl.ShaderProperty("Map", "texture", (1, 1, 1, 1), is_srgb=True, material_field="texture"),
    "sky": ndotl.ShaderProperty("Sky", "cube_map", (0, 0, 0, 0)),
}


@dataclass(frozen=True)
class Tinted(ndotl.Lighting):
    scale: float = 1.0

    def indirect(self, surface, environment):
        values = ndotl.get_uniforms().properties
        texel = surface.sample_map(values["map"]) if isinstance(values["map"], ndotl.Map) else values["map"]
        color = (values["tint"] * texel)[..., :3] * values["gain"] * self.scale
        return np.where(values["inverted"] > 0, 1 - color, color) + 0 * surface.position


@dataclass(frozen=True)
class Gain(ndotl.Effect):
    gain: float = 1.0

    def shade_pixel(self, pixel, inputs):
        color = inputs.color.sample(pixel.uv)
        return ndotl.shading.vector(color[..., :3] * self.gain, color[..., 3:])


class ToyShader(ndotl.Shader):
    properties = PROPERTIES

    def __init__(self, path, directory):
        source = json.loads(path.read_text())
        if "include" in source:
            source |= json.loads(directory.find(source["include"]).read_text())
        if "error" in source:
            error = ndotl.Error(f"{path.name}:3:7: {source['error']}")
            error.has_location = True
            raise error
        self.is_effect, self.scale = source.get("effect", False), source.get("scale", 1)

    def build_pipeline(self, values, keywords, linear):
        cull = ("none", "front", "back")[int(values["side"][0])]
        return {"passes": [{"lighting": Tinted(self.scale / (1 + ("HALF" in keywords))), "raster": {"cull": cull}}]}

    def build_effect(self, values, keywords, linear):
        return Gain(float(values["gain"][0]) * self.scale)


@ndotl.hookimpl
def ndotl_shader_loaders():
    return {".toy": ToyShader}
