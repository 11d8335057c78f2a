"""Passes, depth tests and per-pass light selection."""

import numpy as np
import pytest

from engine.fixtures import HEADLIGHT, generate_camera_rays, make_emissive_material, make_wall, render_scene

FORWARD_PASSES = [{"lights": "main"}, {"lights": "additional"}]
POINT_LIGHT = {"type": "point", "position": [0.5, 0, -1], "range": 2}
BLACK_LIGHTS = [HEADLIGHT | {"color": 0}, POINT_LIGHT | {"color": 0}, POINT_LIGHT | {"color": 0}]


def test_ambient_and_emission_are_added_once(engine):
    objects = [make_wall(color=[1, 0, 0], emission=[0, 0.5, 0])]
    color = render_scene(engine, objects, BLACK_LIGHTS, pipeline={"passes": FORWARD_PASSES}, ambient=0.2).color
    np.testing.assert_allclose(color[32, 32], [0.2, 0.5, 0, 1], atol=1e-6)


@pytest.mark.parametrize("passes", [None, FORWARD_PASSES])
def test_fog_is_added_once(engine, passes):
    pipeline = {"passes": passes, "fog": {"use": "linear", "end": 4, "color": [0, 0, 1]}}
    color = render_scene(
        engine, [make_wall(color=[1, 0, 0])], [*BLACK_LIGHTS, HEADLIGHT, HEADLIGHT], pipeline=pipeline
    ).color
    np.testing.assert_allclose(color[32, 32], [1, 0, 0.5, 1], atol=1e-6)


@pytest.mark.parametrize("model", ["phong", "blinn_phong"])
def test_no_highlight_on_the_unlit_side(engine, model):
    light = {"direction": [-np.sin(np.radians(100)), 0, -np.cos(np.radians(100))]}
    assert (
        not render_scene(engine, [make_wall(shininess=2)], [light], pipeline={"lighting": model}).color[..., :3].any()
    )


@pytest.mark.parametrize("count", [0, 1, 40])
def test_pass_per_light_matches_single_pass(engine, count):
    rng = np.random.default_rng(count)
    positions = rng.uniform((-2, -2, -1.8), (2, 2, -1), (count, 3))
    lights = [POINT_LIGHT | {"position": position, "range": 1.5} for position in positions]
    offsets = positions - 2 * generate_camera_rays()[..., None, :]
    distance = np.linalg.norm(offsets, axis=-1)
    q = (distance / 1.5) ** 2
    expected = 0.1 + np.sum(offsets[..., 2] / distance * np.clip((1 - q) / 0.36, 0, 1) / (1 + 25 * q), axis=-1)
    for passes in None, FORWARD_PASSES:
        color = render_scene(engine, [make_wall()], lights, pipeline={"passes": passes}, ambient=0.1).color
        np.testing.assert_allclose(color[..., 0], expected, atol=1e-4)


def test_lights_affect_only_their_layers(engine):
    objects = [make_wall(side=2) | {"position": [x, 0, -2], "layers": layers} for x, layers in ((-1, [1, 31]), (1, 2))]
    lights = [
        HEADLIGHT | {"color": color, "layers": layers} for color, layers in (("red", 31), ("lime", 2), ("blue", 5))
    ]
    for passes in None, FORWARD_PASSES:
        color = render_scene(engine, objects, lights, pipeline={"passes": passes}).color
        np.testing.assert_allclose(color[32, [16, 48], :3], [[1, 0, 0], [0, 1, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ([{"base": False}], 3),
        ([{}, {"base": True}], 6.5),
        ([{}, {"blend": "multiply"}], 3.25 * 3),
        ([{"lighting": "unlit"}, {"lighting": "unlit", "lights": "additional"}], 2),
        ([{"lights": "none"}, {"lights": "additional", "blend": "replace"}], 1),
    ],
)
def test_base_terms_and_blends_stay_unclamped(engine, passes, expected):
    color = render_scene(engine, [make_wall()], [HEADLIGHT] * 3, pipeline={"passes": passes}, ambient=0.25).color
    assert color[32, 32].tolist() == pytest.approx([expected] * 3 + [1])


DEPTH_TEST_RESULTS = {
    "never": (0, 0, 0),
    "less": (1, 0, 0),
    "equal": (0, 1, 0),
    "less_equal": (1, 1, 0),
    "greater": (0, 0, 1),
    "not_equal": (1, 0, 1),
    "greater_equal": (0, 1, 1),
    "always": (1, 1, 1),
}


@pytest.mark.parametrize("depth_write", [False, True])
@pytest.mark.parametrize("depth_test", DEPTH_TEST_RESULTS)
def test_depth_tests(engine, depth_test, depth_write):
    """Three strips, at a depth less than, equal to and greater than a wall's."""
    pipeline = {"passes": [{"depth_test": depth_test, "depth_write": depth_write}]}
    strips = [
        make_wall(**make_emissive_material(1))
        | {"position": [x * depth / 2, 0, -depth], "scale": [0.2, 9, 1], "pipeline": pipeline}
        for x, depth in ((-1, 1), (0, 2), (1, 4))
    ]
    color = render_scene(engine, [make_wall(**make_emissive_material(0)), *strips]).color
    assert tuple(color[32, [16, 32, 48], 0]) == DEPTH_TEST_RESULTS[depth_test]


@pytest.mark.parametrize(("depth_write", "expected"), [(True, 1), (False, 0.5)])
def test_depth_write(engine, depth_write, expected):
    pipeline = {"passes": [{"depth_write": depth_write}]}
    objects = [make_wall(1, **make_emissive_material(1)), make_wall(2, **make_emissive_material(0.5))]
    assert render_scene(engine, objects, pipeline=pipeline).color[9, 9, 0] == expected


def test_second_pass_draws_occluded_fragments(engine):
    x_ray = {"passes": [{}, {"depth_test": "greater", "base": True}]}
    objects = [
        make_wall(2, **make_emissive_material(0.25)) | {"pipeline": x_ray},
        make_wall(1, 1, **make_emissive_material(1)),
    ]
    assert render_scene(engine, objects).color[32, [0, 32], 0].tolist() == [0.25, 1.25]


@pytest.mark.parametrize("samples", [1, 4])
def test_outline_pass_is_visible_only_outside_silhouette(engine, samples):
    hull = {"vertex": {"use": "displace", "amount": 0.25}, "raster": {"cull": "front"}, "blend": "replace"}
    pipeline = {"passes": [{}, hull | {"lighting": {"use": "solid", "color": "red"}}]}
    camera = {"position": [0, 0, 3], "orthographic": 2}
    frame = render_scene(
        engine,
        [{"material": make_emissive_material([0, 1, 0])}],
        [],
        camera,
        pipeline,
        samples=samples,
        channels=["color", "depth"],
    )
    body, ring = np.pi * 16**2, np.pi * (24**2 - 16**2)
    assert frame.color.sum(axis=(0, 1))[:2] == pytest.approx([ring, body], rel=0.03)
    assert (frame.depth > 0).sum() == pytest.approx(body, rel=0.03)
