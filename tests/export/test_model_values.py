"""`model`'s values, against closed forms, in both engines and in exported GLSL."""

from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from export.gl_host import render_with_opengl
from ndotl.shading import normalize, vector

NORMAL = np.array([0.36, 0.48, 0.8], np.float32)


@dataclass(frozen=True)
class ModelValue(ndotl.Vertex):
    """Draws the mesh untransformed, with a value of `model` as its colour."""

    name: str = "normal"

    def transform(self, vertex, model):
        value = {
            "normal": model.normal(NORMAL),
            "unit_normal": normalize(model.normal(NORMAL)),
            "direction": model.direction(NORMAL),
            "point": model.point(NORMAL),
            "translation": model.translation,
            "handedness": model.handedness * np.ones(3, np.float32),
        }[self.name]
        return vertex.replace(color=vector(value, 1))


def render_value(name, scale, engine):
    document = {
        "pipeline": {"vertex": ModelValue(name), "lighting": "unlit", "raster": {"use": "triangles", "cull": "none"}},
        "scene": {
            "camera": {"position": [0, 0, 3], "near": 1, "far": 5},
            "objects": [{"mesh": "cube", "scale": scale, "rotation": [0, 0, 90], "position": [1, 2, 3]}],
        },
        "output": {"size": [9, 9], "samples": 1, "channels": ["color"]},
    }
    color = render_with_opengl(document, {})[0] if engine == "glsl" else ndotl.render(document, engine=engine).color
    return color[4, 4, :3]


@pytest.mark.parametrize("engine", ["numpy", "compiled", "glsl"])
@pytest.mark.parametrize(
    ("name", "scale", "expected"),
    [
        ("normal", 0.5, [-0.96, 0.72, 1.6]),
        ("normal", 2, [-0.24, 0.18, 0.4]),
        ("normal", [2, -4, 0.5], [0.12, 0.18, 1.6]),
        ("normal", [2, 3, 0], [0, 0, 0.8 * 3**0.5]),  # singular: the cofactors, with a root mean square row length of 1
        ("direction", [2, -4, 0.5], [1.92, 0.72, 0.4]),
        ("point", [2, -4, 0.5], [2.92, 2.72, 3.4]),
        ("translation", 2, [1, 2, 3]),
        ("handedness", [2, -4, 0.5], [-1, -1, -1]),
    ],
)
def test_model_value_matches_closed_form(name, scale, expected, engine):
    np.testing.assert_allclose(render_value(name, scale, engine), expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1e-25, 1e-9, 1e9, 1e25])
def test_normal_can_be_normalized_at_extreme_scales(scale):
    np.testing.assert_allclose(render_value("unit_normal", scale, "numpy"), [-0.48, 0.36, 0.8], atol=1e-5)
