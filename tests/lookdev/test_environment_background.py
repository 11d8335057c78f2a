import numpy as np
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import linear_to_srgb

ROWS = 64
POLAR, AZIMUTH = np.meshgrid(
    (np.arange(ROWS) + 0.5) * np.pi / ROWS, (np.arange(2 * ROWS) + 0.5) * np.pi / ROWS - np.pi, indexing="ij"
)
DIRECTIONS = np.stack([np.sin(POLAR) * np.sin(AZIMUTH), np.cos(POLAR), -np.sin(POLAR) * np.cos(AZIMUTH)], axis=-1)
PANORAMA = (2 + DIRECTIONS).astype(np.float32)  # the radiance in direction d is 2 + d
DOCUMENT = {
    "pipeline": {"tonemap": "reinhard"},
    "scene": {
        "camera": {"position": [0, 0, 0], "look_at": [0, 0, -1], "fov": 90},
        "ambient": {"environment": PANORAMA},
        "background": "environment",
    },
    "output": {"size": 8, "channels": ["image", "color"]},
}


def compute_view_directions():
    y, x = np.mgrid[0.875:-0.875:8j, -0.875:0.875:8j]
    return np.stack([x, y, -np.ones_like(x)], axis=-1) / np.sqrt(x * x + y * y + 1)[..., None]


def test_background_shows_the_tone_mapped_panorama():
    frame, expected = ndotl.render(DOCUMENT, engine="numpy"), 2 + compute_view_directions()
    assert_allclose(frame.color[..., :3], expected, atol=2e-3)
    assert_allclose(frame.image[..., :3], 255 * linear_to_srgb(expected / (1 + expected)), atol=0.6)
    assert (frame.image[..., 3] == 255).all()


def test_background_follows_blur_rotation_and_intensity():
    overrides = {"scene.background.blur": 1, "scene.ambient.rotation": 180, "scene.ambient.intensity": 3}
    frame = ndotl.render(DOCUMENT, overrides, engine="numpy")
    assert_allclose(frame.color[..., :3], 3 * (2 + compute_view_directions() * [-1, 1, -1] * 2 / 3), atol=1e-2)


def test_background_is_tone_mapped_after_effects_and_is_probed():
    renderer = ndotl.Renderer(DOCUMENT, engine="numpy")
    overrides = {"pipeline.effects": [{"use": "color_grading"}]}
    assert_allclose(renderer.render(overrides).image, renderer.render().image.astype(int), atol=1)
    assert_allclose(renderer.probe(1, 2).as_dict()["background"][:3], 2 + compute_view_directions()[2, 1], atol=2e-3)


def test_sun_adds_only_its_clamped_cosine_to_irradiance():
    pixels = np.full((ROWS, 2 * ROWS, 3), 0.125, np.float32)
    pixels[20, 90] += 2000
    solid_angle, normals = np.sin(POLAR[20, 90]) * (np.pi / ROWS) ** 2, DIRECTIONS[::3, ::3].reshape(-1, 3)
    expected = 0.125 + 2000 * solid_angle / np.pi * np.maximum(normals @ DIRECTIONS[20, 90], 0)
    assert_allclose(ndotl.Sky.from_pixels(pixels).diffuse(normals.astype(np.float32))[:, 0], expected, atol=0.015)
