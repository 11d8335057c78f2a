import sys
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from programs.scenes import FRONT, WALL, X, Y, make_source, render_rgb

PLUGINS = [sys.modules[__name__]]
CAMERA = FRONT | {"near": 0.1}
# The occluder is behind the camera, and shadows the band |y| < 0.5 of the wall.
OBJECTS = [WALL, {"mesh": "quad", "position": [0, 0, 4], "scale": [4, 1, 1]}]
SUN = {"direction": [0, 0, -1], "shadows": True}
IN_BAND = abs(Y) < 0.5
DOWN = 0, 0, -1


def make_view(x, half_width, **changes):
    return ndotl.ShadowView((x, 0, 5), DOWN, half_width, 0, 6, 256, orthographic=True)._replace(**changes)


def make_stage(function):
    @dataclass(frozen=True)
    class Custom(ndotl.ShadowMap):
        def select_views(self, lamps, scene):
            return function(lamps, scene)

    return Custom()


@dataclass(frozen=True)
class AroundCamera(ndotl.ShadowMap):
    half_width: float = 0.25

    def select_views(self, lamps, scene):
        uniforms = ndotl.get_uniforms()
        return {0: [make_view(uniforms.camera_position[0] + uniforms.time[0], self.half_width)]}


@ndotl.hookimpl
def ndotl_stages():
    return {"around_camera": AroundCamera}


def render_red(engine, function, lights=(SUN,), **pipeline):
    return render_rgb(engine, {"shadow_map": make_stage(function), **pipeline}, OBJECTS, CAMERA, lights=list(lights))[
        ..., 0
    ]


def assert_shadow(actual, expected):
    np.testing.assert_array_equal(actual < 0.01, expected)
    assert (actual[~expected] > 0.1).all()


def test_registered_stage_follows_parameters_camera_and_time(engine):
    source = make_source({"shadow_map": "around_camera"}, OBJECTS, CAMERA, lights=[SUN])
    renderer = ndotl.Renderer(source, plugins=PLUGINS, engine=engine)
    moved = {"scene.camera.position.0": 0.25, "scene.camera.look_at.0": 0.25}
    wide = {"pipeline.shadow_map.half_width": 0.75}
    for overrides, x, half_width in ({}, 0, 0.25), ({"scene.time": 0.5}, 0.5, 0.25), (moved, 0, 0.25), (wide, 0, 0.75):
        expected = IN_BAND & (np.maximum(abs(X - x), abs(Y)) < half_width)
        assert_shadow(renderer.render(overrides).color[:, :28, 0], expected[:, :28])


def test_point_uses_the_first_cascade_that_covers_it(engine):
    """The first view starts behind the occluder, so it shows no shadow."""
    views = [make_view(0, 0.25, near=2), make_view(-0.5, 0.5), make_view(0.25, 0.5)]
    expected = IN_BAND & (np.maximum(abs(X), abs(Y)) > 0.25) & (X < 0.75)
    assert_shadow(render_red(engine, lambda lamps, scene: {0: views}), expected)


def test_cube_and_cascades_share_the_atlas(engine):
    bulb = {"type": "point", "position": [0, 0, 8], "range": 20, "shadows": True}
    views = {1: ndotl.ShadowCube((0, 0, 8), 0.1, 20, 256), 0: [make_view(-0.5, 0.5), make_view(9, 1)]}
    actual = render_red(engine, lambda lamps, scene: views, [SUN, bulb], attenuation="none")
    is_inner = abs(Y) < 0.8  # the bulb's shadow reaches |y| = 1
    assert_shadow(actual[is_inner], (IN_BAND & (X < 0))[is_inner])


def test_light_without_shadows_ignores_its_views(engine):
    actual = render_red(
        engine, lambda lamps, scene: {1: [make_view(0, 2)]}, [SUN | {"intensity": 0}, {"direction": DOWN}]
    )
    assert actual.min() > 0.1


def test_scene_describes_the_meshes():
    scenes = []
    objects = [WALL | {"scale": [-2, 2, 2], "cast_shadows": False}, OBJECTS[1] | {"material": {"double_sided": True}}]
    stage = make_stage(lambda lamps, scene: scenes.append(scene) or {})
    renderer = ndotl.Renderer(make_source({"shadow_map": stage}, objects, lights=[SUN]), engine="numpy")
    renderer.render()
    renderer.render({"scene.camera.position.0": 0.1, "scene.time": 1})
    (scene,) = scenes  # it reads neither the camera nor the time
    np.testing.assert_allclose(scene.boxes, [[[-1, -1, 0], [1, 1, 0]], [[-2, -0.5, 4], [2, 0.5, 4]]])
    np.testing.assert_allclose(scene.bounds, [[-2, -1, 0], [2, 1, 4]])
    assert (scene.casts_shadows.tolist(), scene.culls_back_faces.tolist()) == ([False, True], [True, False])
    a, b, c = scene.get_triangles(0).transpose(1, 0, 2)
    np.testing.assert_allclose(np.cross(b - a, c - a), [[0, 0, 4]] * 2)


def test_fitted_resolution_sets_the_penumbra_width():
    """The filter's ramp is three texels wide, and the map is fitted to the wall, which is 2 units or 1024 rows high."""

    def count_penumbra_rows(resolution):
        source = make_source({"shadow_map": {"resolution": resolution}}, OBJECTS, CAMERA, lights=[SUN])
        column = ndotl.render(source, {"output.size": [4, 1024]}).color[:, 2, 0]
        return np.sum((column > 1e-6) & (column < column.max() - 1e-6))

    for resolution in (128, 512):
        texel_rows = 1024 / (resolution - 16)
        assert count_penumbra_rows(resolution) == pytest.approx(2 * 3 * texel_rows, abs=2)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([make_view(0, 1)], "a dict by light index"),
        ({1: []}, "indices from 0 to 0, got 1"),
        ({0: make_view(0, 1)}, "a list of ShadowView"),
        ({0: [make_view(0, 0)]}, "`half_width`, got 0"),
        ({0: [make_view(np.nan, 1)]}, "finite `eye`"),
        ({0: [make_view(0, 1, orthographic=False)]}, "`near` > 0"),
        ({0: [make_view(0, 1, resolution=8)]}, "at least 32, got 8"),
        ({0: [make_view(0, 1, resolution=16385)]}, "past the limit of 268,435,456"),
        ({0: [make_view(0, 1)] * 17}, "past the limit of 16"),
    ],
)
def test_invalid_views_are_an_error(result, message):
    with pytest.raises(ndotl.Error, match=f"Custom.select_views: .*{message}"):
        render_red("numpy", lambda lamps, scene: result)
