"""Calibrated cameras, against OpenCV itself."""

import numpy as np
import pytest
from hypothesis import given, settings

from engine.fixtures import AOV_CHANNELS, make_emissive_material, make_triangle_soup, random_generators, render_scene

cv2 = pytest.importorskip("cv2", reason="needs OpenCV")

SIZE = 96, 64
PIXELS = np.indices(SIZE).T


def project_points(points, K, R, t, distortion):
    """cv2 ignores the skew in `K`, so it computes normalised coordinates and `K` is applied here."""
    normalized = cv2.projectPoints(points.reshape(-1, 3).astype(float), R, t, np.eye(3), distortion)[0][:, 0]
    return (normalized @ K[:2, :2].T + K[:2, 2]).reshape(*points.shape[:-1], 2)


def make_random_calibration(rng, skew, distorted):
    (fx, fy), (cx, cy) = rng.uniform(80, 140, 2), rng.uniform(-12, 12, 2) + np.divide(SIZE, 2)
    distortion = rng.uniform(-1, 1, 5) * [0.2, 0.03, 0.01, 0.01, 0.005] * distorted
    K = np.array([[fx, rng.uniform(-8, 8) * skew, cx], [0, fy, cy], [0, 0, 1]])
    return {"K": K, "R": rng.normal(size=3), "t": rng.normal(size=3), "distortion": distortion}


def camera_to_world(points, camera):
    return (points - camera["t"]) @ cv2.Rodrigues(camera["R"])[0]


def test_pixel_centers_are_at_integer_coordinates(engine):
    camera = {"K": [[100, 0, 32], [0, 100, 32], [0, 0, 1]], "R": np.eye(3), "t": [0, 0, 0]}
    mesh = make_triangle_soup([[-9, -9, 2], [0, 9, 2], [9, -9, 2]])
    frame = render_scene(engine, [{"mesh": mesh}], camera={"opencv": camera}, channels=AOV_CHANNELS)
    np.testing.assert_allclose(frame.position[[32, 42], [32, 37]], [[0, 0, 2], [0.1, 0.2, 2]], atol=1e-5)
    np.testing.assert_allclose(frame.view_normal[32, 32], [0, 0, 1], atol=1e-6)


@pytest.mark.parametrize(("skew", "distorted"), [(False, False), (True, False), (False, True), (True, True)])
@settings(max_examples=8)
@given(random_generators)
def test_pixel_positions_reproject_to_their_pixels(engine, skew, distorted, rng):
    camera = make_random_calibration(rng, skew, distorted)
    vertices = np.array([[-1, -0.6, 3], [-1, 0.6, 3], [1, 0.6, 4], [1, -0.6, 4]])
    mesh = {"positions": camera_to_world(vertices, camera), "triangles": [[0, 1, 2], [0, 2, 3]]}
    frame = render_scene(engine, [{"mesh": mesh}], camera={"opencv": camera}, size=SIZE, channels=AOV_CHANNELS)
    covered = frame.object_id > 0
    np.testing.assert_allclose(project_points(frame.position[covered], **camera), PIXELS[covered], atol=0.01)

    normalized = (PIXELS - camera["K"][:2, 2]) @ np.linalg.inv(camera["K"][:2, :2]).T
    ray = normalized.reshape(-1, 2)
    for _ in range(50):
        undistorted = np.column_stack([ray, np.ones(len(ray))])
        ray = (
            ray
            + normalized.reshape(-1, 2)
            - project_points(undistorted, np.eye(3), np.zeros(3), np.zeros(3), camera["distortion"])
        )
    x, y = ray.T.reshape(2, *covered.shape)
    depth = 3.5 / (1 - x / 2)
    margin = np.minimum(1 - abs(x * depth), 0.6 - abs(y * depth))
    assert covered[margin > 1e-3].all() and not covered[margin < -1e-3].any() and covered.sum() > 500
    np.testing.assert_allclose(frame.depth[covered], depth[covered], rtol=1e-4)


@pytest.mark.parametrize("distorted", [False, True])
@settings(max_examples=8)
@given(random_generators)
def test_sphere_centroid_matches_opencv_projection(engine, distorted, rng):
    camera = make_random_calibration(rng, False, distorted)
    center = camera_to_world(rng.uniform((-0.8, -0.4, 4), (0.8, 0.4, 5)), camera)
    sphere = {"position": center, "scale": 0.25, "material": make_emissive_material(1)}
    intensity = render_scene(engine, [sphere], camera={"opencv": camera}, size=SIZE, samples=4).color[..., :1]
    expected = cv2.projectPoints(center[None], camera["R"], camera["t"], camera["K"], camera["distortion"])[0]
    np.testing.assert_allclose((intensity * PIXELS).sum(axis=(0, 1)) / intensity.sum(), expected[0, 0], atol=0.15)
