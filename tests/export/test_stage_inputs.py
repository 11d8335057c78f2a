"""Each value of `surface` and `light` is the same in the renderer and in exported GLSL."""

from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from export.gl_host import render_with_opengl
from ndotl.shading import vector
from ndotl.tools.export.context import STRUCT_FIELDS


@dataclass(frozen=True)
class InputColor(ndotl.Lighting):
    """Outputs one input value as RGB, padded with zeros."""

    struct: str = "surface"
    name: str = "normal"

    def direct(self, surface, light):
        value = getattr({"surface": surface, "light": light}[self.struct], self.name)
        return vector(value, 0, 0)[..., :3]

    def indirect(self, surface, environment):
        return np.zeros_like(surface.albedo)


@pytest.mark.parametrize(
    ("struct", "name"), [(each, name) for each in ("surface", "light") for name in STRUCT_FIELDS[each]]
)
def test_input_matches_exported_glsl(struct, name):
    """Two double-sided quads, one mirrored and seen from behind, under a directional and a spot light."""
    material = {"color": [0.2, 0.4, 0.6], "emission": 0.3, "metallic": 0.7, "double_sided": True}
    quads = [
        {"position": [-0.6, 0, 0], "rotation": [10, 20, 30], "scale": [0.8, 1.2, 2]},
        {"position": [0.6, 0, 0], "rotation": [10, 160, 0], "scale": [-1, 1.2, 2]},
    ]
    document = {
        "pipeline": {"lighting": InputColor(struct, name)},
        "scene": {
            "camera": {"position": [0, 0, 3], "fov": 45},
            "lights": [
                {"direction": [1, -1, -2], "color": [0.5, 0.25, 1]},
                {"type": "spot", "position": [0.2, 0.5, 3], "angle": 90, "inner_angle": 10, "range": 8},
            ],
            "objects": [{"mesh": "quad", "material": material, **quad} for quad in quads],
        },
        "output": {"size": [48, 48], "samples": 1, "channels": ["color", "object_id"]},
    }
    actual, frame = render_with_opengl(document, {})[0], ndotl.render(document, engine="numpy")
    centers = np.s_[22:26, [12, 13, 34, 35]]
    assert set(frame.object_id[centers].ravel()) == {1, 2}
    np.testing.assert_allclose(actual[centers], frame.color[centers], rtol=2e-3, atol=2e-3)
