"""A pixel's `position`, `depth` and `barycentric` describe one point, on its ray and on its triangle."""

import numpy as np

import ndotl
from engine.fixtures import ORIGIN_CAMERA, generate_camera_rays, make_document, make_triangle_soup

CHANNELS = ["position", "depth", "barycentric", "triangle_id"]
PIXEL_SIZE = 2 / 64  # at depth 1


def make_slivers(count=400):
    """Return long triangles under 1/100 pixel wide, each through a pixel's centre, with random depth slopes."""
    rng = np.random.default_rng(3)
    centers = generate_camera_rays().reshape(-1, 3)[rng.choice(64 * 64, count, replace=False), None]
    angles = rng.uniform(0, np.pi, (count, 1, 1))
    tangent = np.concatenate([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
    bitangent = np.cross(tangent, [0, 0, 1])
    lengths = rng.permuted(np.tile([-4.0, 1.5, 4.0], (count, 1)), axis=1)[..., None]
    widths = rng.uniform(-0.005, 0.005, (count, 3, 1))
    return (centers + (tangent * lengths + bitangent * widths) * PIXEL_SIZE) * rng.uniform(2, 3, (count, 3, 1))


def test_sliver_fragments_stay_on_their_rays(engine):
    vertices = make_slivers().astype(np.float32)
    objects = [{"mesh": make_triangle_soup(vertices), "material": {"double_sided": True}}]
    frame = ndotl.render(make_document(objects, [], ORIGIN_CAMERA, channels=CHANNELS), engine=engine)
    covered = frame.triangle_id >= 0
    position, weights = frame.position[covered], frame.barycentric[covered]
    assert covered.sum() > 100 and weights.min() >= 0
    on_triangle = np.einsum("nc,ncx->nx", weights, vertices[frame.triangle_id[covered]])
    np.testing.assert_allclose(position, on_triangle, atol=1e-5)
    np.testing.assert_allclose(position / -position[:, 2:], generate_camera_rays()[covered], atol=PIXEL_SIZE / 64)
    np.testing.assert_allclose(frame.depth[covered], -position[:, 2], atol=3e-3)


def test_milk_truck_positions_unproject_from_depth(shared):
    (path,) = shared.rglob("CesiumMilkTruck.glb")
    eye = np.array([0.5887303259709256, -1.575, -1.2580825105223299])
    source = make_document([{"mesh": path, "fit": 1}], [], {"position": eye, "fov": 50}, size=128, channels=CHANNELS)
    frame, back = ndotl.render(source), eye / np.linalg.norm(eye)
    right = np.cross([0, 1, 0], back) / np.hypot(back[0], back[2])
    expected = eye + generate_camera_rays(128, 128, 50) @ [right, np.cross(back, right), back] * frame.depth[..., None]
    assert frame.depth[45, 53] > 0
    np.testing.assert_allclose(frame.position[frame.depth > 0], expected[frame.depth > 0], atol=3e-4)
