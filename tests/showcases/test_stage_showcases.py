"""The showcases that are ordinary stages, or pass state alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showcases.scenes import FRONT, UV_RAMP, WALL, X, Y, render_frame, render_strictly

OBLIQUE = FRONT | {"position": [2, 1.5, -2]}
BILINEAR_RAMP = {"image": UV_RAMP, "filter": "bilinear"}


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_matcap_shows_its_texture_on_a_sphere_from_any_direction(engine, coordinates):
    pipeline = {"lighting": {"use": "matcap", "texture": BILINEAR_RAMP}}
    color = render_frame(engine, pipeline, [{"scale": 2}], OBLIQUE, coordinates=coordinates).color
    inside = np.hypot(X, Y) < 0.9
    assert_allclose(color[inside, :2], 0.5 + 0.49 * np.dstack([X, Y])[inside], atol=0.005)


def test_matcap_has_a_default_material(engine):
    color = render_frame(engine, {"lighting": "matcap"}, [WALL | {"material": {"color": 0.5}}]).color
    assert_allclose(color[..., :3], 0.5 * (0.5 + 0.5 * 0.64) ** 3, atol=1e-6)


def test_triplanar_blends_three_projections_by_the_normal(engine):
    pipeline = {"lighting": "unlit", "surface": {"use": "triplanar", "tiling": 0.5, "sharpness": 3}}
    sphere = {"position": [1, 1, -1], "scale": 1.8, "material": {"texture": BILINEAR_RAMP}}
    frame = render_frame(engine, pipeline, [sphere], {"position": [3, 3, 2], "look_at": [1, 1, -1], "orthographic": 1})
    x, y, z = np.moveaxis(frame.position, -1, 0)
    weights = np.abs(frame.normal) ** 3 / (np.abs(frame.normal) ** 3).sum(axis=-1, keepdims=True)
    u, v = (0.5 * (weights * np.dstack(values)).sum(axis=-1) for values in ([-z, x, x], [y, -z, y]))
    assert_allclose(frame.color[..., :2], np.dstack([u, v]), atol=1e-3)


def test_triplanar_normal_map_follows_the_projection_not_the_mesh(engine):
    material = {"normal_map": np.full((2, 2, 3), [0.8, 0.5, 0.9], np.float32)}  # the normal (0.6, 0, 0.8)
    wall = WALL | {"rotation": [0, 0, 90], "material": material}
    frame = render_frame(engine, {"surface": "triplanar"}, [wall], lights=[{"direction": [-1, 0, -1]}])
    assert_allclose(frame.color[..., :3], 1.4 / 2**0.5, atol=1e-3)


@pytest.mark.parametrize("coordinates, width", [("right_handed", 1.5), ("right_handed", -1.5), ("unity", 1.5)])
def test_billboard_faces_the_camera_at_its_own_size(engine, coordinates, width):
    quad = {"mesh": "quad", "scale": [width, 0.5, 1], "rotation": [10, 70, 30]}
    frame = render_frame(engine, {"vertex": "billboard"}, [quad], OBLIQUE, coordinates=coordinates)
    inside, distance = (np.abs(X) < 0.75) & (np.abs(Y) < 0.25), np.linalg.norm(OBLIQUE["position"])
    assert_allclose(frame.depth, inside * distance, atol=1e-4)
    assert_allclose(frame.normal, inside[..., None] * OBLIQUE["position"] / distance, atol=1e-5)


def test_upright_billboard_is_foreshortened_from_above(engine):
    camera = FRONT | {"position": [3, 3 * 3**0.5, 0]}  # 60° above the horizon
    frame = render_frame(engine, {"vertex": {"use": "billboard", "upright": True}}, [{"mesh": "quad"}], camera)
    assert np.array_equal(frame.object_id == 1, (np.abs(X) < 0.5) & (np.abs(Y) < 0.25))


def test_portal_shows_the_other_world_only_through_its_opening(engine):
    camera = {"position": [1.5, 0.8, 4], "look_at": [0, 0.8, 0], "orthographic": 2}
    overrides = {"scene.camera": camera, "output": {"size": 32, "channels": ["object_id"]}}
    object_id = render_strictly(engine, "portal", overrides).object_id
    is_other_world, opening_x = object_id >= 6, X / np.cos(np.arctan(1.5 / 4))
    assert is_other_world[(np.abs(opening_x) < 0.55) & (np.abs(Y) < 0.75)].all()
    assert not is_other_world[(np.abs(opening_x) > 0.6) | (np.abs(Y) > 0.8)].any()
    assert (object_id == 8).any()  # the knot, which would also cover the right of the frame
