"""`sum_lights` and `shade_forward` on a surface that the program made."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import vector
from programs.scenes import WALL, X, Y, make_source, render_rgb
from programs.test_custom_programs import make_program

SHADERS = {
    "sum_lights": lambda surface, inputs: vector(inputs.sum_lights(lambda light: light.radiance, surface), 1),
    "shade_forward": lambda surface, inputs: inputs.shade_forward(surface),
}


def make_moving_program(name, offset):
    return make_program(None, lambda s, inputs: SHADERS[name](s.replace(position=s.position + offset), inputs))


@pytest.mark.parametrize("interpolation", ["phong", "gouraud"])
def test_shade_forward_uses_the_modified_normal_and_albedo(engine, interpolation):
    def shade_fragment(surface, inputs):
        return inputs.shade_forward(surface.replace(normal=vector(0, 0.6, 0.8), albedo=vector(surface.uv, 1)))

    pipeline = {"program": make_program(None, shade_fragment), "interpolation": interpolation}
    color = render_rgb(engine, pipeline, lights=[{"direction": [0, 0, -1]}], ambient=0.1)
    assert_allclose(color, 0.9 * np.dstack([(X + 1) / 2, (Y + 1) / 2, 1 + 0 * X]), atol=1e-5)


def test_light_distance_follows_the_modified_position(engine):
    def shade_fragment(surface, inputs):
        moved = surface.replace(position=surface.position + vector(0, 0, 1))
        return vector(inputs.sum_lights(lambda light: light.distance * vector(1, 1, 1), surface=moved), 1)

    lights = [{"type": "point", "position": [0, 0, 3]}]
    color = render_rgb(engine, {"program": make_program(None, shade_fragment)}, lights=lights)
    assert_allclose(color[..., 0], np.sqrt(X * X + Y * Y + 4), atol=1e-5)


@pytest.mark.parametrize("name", SHADERS)
def test_shadow_follows_the_modified_position(engine, name):
    wall = WALL | {"scale": 4, "pipeline": {"program": make_moving_program(name, vector(0.5, 0, 0))}}
    occluder = {"mesh": "quad", "position": [1, 0, 4], "scale": [2, 4, 1]}  # over x > 0, behind the camera
    camera = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2, "near": 0}
    lights = [{"direction": [0, 0, -1], "shadows": True}]
    color = render_rgb(engine, {"shadow_map": {"resolution": 512}}, [wall, occluder], camera, lights=lights)
    is_clear = np.abs(X + 0.5) > 0.05
    assert_allclose(color[is_clear, 0], X[is_clear] < -0.5, atol=1e-5)


def test_surface_of_another_type_is_a_located_error(engine):
    program = make_program(None, lambda surface, inputs: inputs.shade_forward(surface.normal))
    with pytest.raises(ndotl.Error, match=r"test_modified_surfaces\.py.*surface\.replace"):
        ndotl.render(make_source({"program": program}), engine=engine)
