from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndotl.shading import length
from ndotl_plugins.program.raymarch import Raymarch
from showcases.scenes import FRONT, WALL, X, Y, render_frame


@dataclass(frozen=True)
class Sphere(Raymarch):
    def compute_distance(self, point, time):
        return length(point) - 0.4


@pytest.mark.parametrize("cull", ["back", "front"])
def test_scaled_sphere_has_an_ellipsoids_depth_and_normal_and_intersects_a_mesh(engine, cull):
    pipeline = {"program": Sphere(), "raster": {"cull": cull}}
    cube = {"mesh": "cube", "scale": [1, 1.5, 2], "rotation": [0, 90, 0], "pipeline": pipeline}
    light = {"direction": [0, 0, -1]}
    frame = render_frame(engine, {}, [cube, WALL | {"position": [0, 0, 0.2]}], lights=[light])
    z = 0.4 * np.sqrt(np.maximum(1 - (X / 0.8) ** 2 - (Y / 0.6) ** 2, 0))
    assert np.array_equal(frame.object_id == 1, z > 0.2)
    assert_allclose(frame.depth, 3 - np.maximum(z, 0.2), atol=1e-3)
    normal = np.dstack([X / 0.8**2, Y / 0.6**2, z / 0.4**2])[z > 0.2]
    cosine = normal[:, 2] / np.linalg.norm(normal, axis=-1)
    assert_allclose(frame.color[z > 0.2, 0], cosine * 0.96 * (1 - (1 - cosine) ** 5), atol=3e-3)


@pytest.mark.parametrize("time", [0, 1])
def test_unsmoothed_field_is_the_union_of_a_torus_and_three_spheres(engine, time):
    cube = {"mesh": "cube", "scale": 2, "pipeline": {"program": {"use": "raymarch", "smoothness": 0}}}
    above = FRONT | {"position": [0, 3, 0], "up": [0, 0, -1]}
    depth = render_frame(engine, {}, [cube], above, time=time).depth
    shapes = [(0, 0.045**2 - (np.hypot(X, Y) / 2 - 0.3) ** 2)]  # each one's height, and its squared half thickness
    for index in range(3):
        angle = time + 2 * np.pi * index / 3
        offset = np.hypot(X / 2 - 0.3 * np.cos(angle), Y / 2 + 0.3 * np.sin(angle))
        shapes.append((0.2 * np.sin(time + 0.7 + 1.9 * index), 0.1**2 - offset**2))
    top = np.max([np.where(square > 0, height + np.abs(square) ** 0.5, -np.inf) for height, square in shapes], axis=0)
    is_grazing = np.min([np.abs(square) for _, square in shapes], axis=0) < 1e-4
    assert_allclose(depth[~is_grazing], np.where(top > -1, 3 - 2 * top, 0)[~is_grazing], atol=2e-3)


def test_shadow_is_the_shapes_and_not_the_cubes(engine):
    cube = {"mesh": "cube", "position": [-2, 0, 2], "scale": 1, "pipeline": {"program": Sphere()}}
    light = {"direction": [1, 0, -1], "shadows": True}
    brightness = render_frame(engine, {"shadow_map": {"resolution": 256}}, [WALL, cube], lights=[light]).color[..., 0]
    radius = np.hypot(X / 2**0.5, Y)
    assert_allclose(brightness[radius < 0.37], 0, atol=1e-5)
    assert_allclose(brightness[radius > 0.43], 0.5**0.5, atol=1e-5)
