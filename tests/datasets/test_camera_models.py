"""Lens models against OpenCV, panoramas and projection matrices against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl

SIZE = 48, 32
PIXELS = np.indices(SIZE).T
ROOM = {"mesh": "cube", "scale": [4, 6, 8], "material": {"double_sided": True}}
POSE = {"R": np.array([0.3, -0.5, 0.2]), "t": np.array([0.2, -0.1, 0.4])}
K = np.array([[40, 0, 22.3], [0, 43, 17.1], [0, 0, 1]])
TERMS = [0.2, -0.05, 0.004, -0.006, 0.01, 0.35, 0.02, -0.01, 0.01, -0.004, -0.008, 0.003, 0.06, -0.09]
PERSPECTIVE = np.array([[1.2, 0.1, 0.2, 0], [0, 1.7, -0.1, 0], [0, 0, -1.25, -2.25], [0, 0, -1, 0]])  # planes 1 and 9
ORTHOGRAPHIC = np.array([[0.6, 0, 0.0, 0.1], [0, 0.9, 0, -0.2], [0, 0, -0.25, -1.25], [0, 0, 0, 1]])


@pytest.fixture
def cv2():
    return pytest.importorskip("cv2", reason="needs OpenCV")


def open_room(camera, channels=("position", "depth"), engine="numpy", size=SIZE, pipeline=None, **scene):
    document = {
        "pipeline": pipeline or {},
        "scene": {"camera": camera, "objects": [ROOM], **scene},
        "output": {"size": size, "channels": list(channels), "samples": 1},
    }
    return ndotl.Renderer(document, engine=engine)


def compute_panorama_rays(width, height):
    """For a level camera that faces −Z."""
    longitude, latitude = np.meshgrid(
        (np.arange(width) + 0.5) / width * 2 * np.pi - np.pi, np.pi / 2 - (np.arange(height) + 0.5) / height * np.pi
    )
    return np.dstack([np.cos(latitude) * np.sin(longitude), np.sin(latitude), -np.cos(latitude) * np.cos(longitude)])


@pytest.mark.parametrize("term_count", [4, 8, 12, 14])
def test_pinhole_models_match_opencv(cv2, term_count):
    terms = np.array(TERMS[:term_count])
    frame = open_room({"opencv": {"K": K, **POSE, "distortion": terms}}).render()
    projected = cv2.projectPoints(frame.position.reshape(-1, 3).astype(float), POSE["R"], POSE["t"], K, terms)[0]
    assert_allclose(projected.reshape(PIXELS.shape), PIXELS, atol=0.01)
    assert_allclose(frame.camera.unproject_depth(frame.depth), frame.position, atol=2e-3)
    assert_allclose(frame.camera.distortion[:term_count], terms)


def test_rational_model_continues_past_a_cancelled_pole(cv2):
    """(1 − 10.001 r²)(1 − 0.1 r²) / (1 − 10 r²), as an overfitted calibration gives."""
    terms = np.array([-10.101, 1.0001, 0, 0, 0, -10, 0, 0])
    frame = open_room({"opencv": {"K": K, **POSE, "distortion": terms}}).render()
    is_drawn = frame.depth > 0
    projected = cv2.projectPoints(frame.position[is_drawn].astype(float), POSE["R"], POSE["t"], K, terms)[0]
    assert is_drawn.mean() > 0.98 and np.median(np.abs(projected[:, 0] - PIXELS[is_drawn])) < 0.01


@pytest.mark.parametrize("focal_length", [40, 20])
def test_fisheye_matches_opencv(cv2, focal_length):
    matrix = np.array([[focal_length, 0.5, 23.2], [0, focal_length, 15.6], [0, 0, 1]])
    terms = np.array([0.05, -0.01, 0.003, -0.0004])
    frame = open_room({"opencv": {"K": matrix, **POSE, "distortion": terms, "model": "fisheye"}}).render()
    points = frame.position.reshape(-1, 1, 3).astype(float)
    projected = cv2.fisheye.projectPoints(points, POSE["R"], POSE["t"], matrix, terms, alpha=0.5 / focal_length)[0]
    assert_allclose(projected.reshape(PIXELS.shape), PIXELS, atol=0.01)
    assert_allclose(frame.depth, frame.position @ cv2.Rodrigues(POSE["R"])[0][2] + POSE["t"][2], atol=1e-4)
    assert_allclose(frame.camera.unproject_depth(frame.depth), frame.position, atol=5e-3)


def test_fisheye_sees_behind_itself_up_to_its_limit():
    camera = {"opencv": {"K": [[10, 0, 24], [0, 10, 16], [0, 0, 1]], "model": "fisheye"}}
    frame = open_room(camera, ["position", "object_id"]).render()
    expected = np.linalg.norm(PIXELS - [24, 16], axis=-1) / 10
    is_drawn = frame.object_id > 0
    assert np.array_equal(is_drawn, expected < np.radians(140))
    angles = np.arctan2(np.linalg.norm(frame.position[..., :2], axis=-1), frame.position[..., 2])
    assert_allclose(angles[is_drawn], expected[is_drawn], atol=1e-3)


def test_panorama_has_exact_rays_and_radial_depth(engine):
    frame = open_room({"equirectangular": True}, ["position", "depth", "normal", "view_normal"], engine).render()
    rays = compute_panorama_rays(*SIZE)
    distances = (np.array([2, 3, 4]) / np.abs(rays)).min(axis=-1)
    assert_allclose(frame.depth, distances, rtol=1e-3)
    assert_allclose(frame.position, rays * distances[..., None], atol=5e-3)
    assert_allclose(frame.view_normal, frame.normal, atol=1e-6)
    assert_allclose(frame.camera.unproject_depth(frame.depth), frame.position, atol=5e-3)


def test_panorama_fog_has_no_seams_and_the_probe_finds_its_face():
    pipeline = {"lighting": "unlit", "fog": {"use": "exp", "density": 0.3, "color": 0}}
    renderer = open_room({"equirectangular": True}, ["color", "depth"], size=(16, 8), pipeline=pipeline)
    frame = renderer.render()
    assert_allclose(frame.color[..., 0], np.exp(-0.3 * frame.depth), rtol=1e-4)
    (fragment,) = renderer.probe(3, 1).as_dict()["fragments"]
    assert_allclose(
        fragment["passes"][0]["surface"]["position"], frame.camera.unproject_depth(frame.depth)[1, 3], atol=5e-3
    )
    assert renderer.diagnose() == []


def test_panorama_keeps_its_background_image():
    image = np.random.default_rng(0).random((8, 16, 3), np.float32)
    overrides = {"scene.objects": [{"position": [0, 0, -50]}]}
    frames = [
        open_room(camera, ["color"], size=(16, 8), background=image).render(overrides)
        for camera in ({"equirectangular": True, "position": [0, 0, 1]}, {"position": [0, 0, 1]})
    ]
    assert_allclose(frames[0].color, frames[1].color)


@pytest.mark.parametrize("matrix", [PERSPECTIVE, ORTHOGRAPHIC, np.diag([1, -1, 1, 1]) @ PERSPECTIVE])
def test_projection_matrix_maps_positions_to_their_pixels(matrix):
    frame = open_room({"projection": matrix, "matrix": np.eye(4)}).render()
    clip = np.dstack([frame.position, np.ones(SIZE[::-1])]) @ matrix.T
    assert_allclose((clip[..., :2] / clip[..., 3:] * [1, -1] + 1) / 2 * SIZE - 0.5, PIXELS, atol=0.01)
    assert_allclose([frame.camera.near, frame.camera.far], [1, 9])
    assert_allclose(frame.camera.projection, matrix, atol=1e-12)


def test_distance_replaces_framing_and_a_position():
    renderer = open_room({"position": [9, 9, 9], "look_at": [1, 0, 0]})
    frame = renderer.render({"scene.camera": {"azimuth": 90, "elevation": 30, "distance": 2}})
    assert_allclose(frame.camera.position, [1 + np.sqrt(3), 1, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        ({"opencv": {"K": K, "distortion": TERMS[:7]}}, "4, 5, 8, 12 or 14 terms"),
        ({"opencv": {"K": K, "distortion": TERMS[:5], "model": "fisheye"}}, "only the four terms"),
        ({"projection": PERSPECTIVE.T}, "transpose"),
        ({"projection": PERSPECTIVE + np.diag([0, 0, 2.5, 0])}, "third row"),
        ({"projection": PERSPECTIVE, "near": 10}, "beyond near"),
        ({"equirectangular": True, "fov": 30}, "alternatives"),
        ({"distance": 2, "position": [0, 0, 1]}, "alternatives"),
    ],
)
def test_invalid_camera_is_refused(camera, message):
    with pytest.raises(ndotl.Error, match=message):
        open_room(camera).render()
