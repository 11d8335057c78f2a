import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl import Sky
from ndotl_plugins.ambient.none import NoAmbient
from ndotl_plugins.ambient.sh9 import Sh9
from ndotl_plugins.ambient.sky import SkyColor

AXES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], np.float32)


def sample_sphere(count):
    """Returns `count` directions on a Fibonacci spiral."""
    y, azimuth = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    return np.stack([np.sqrt(1 - y * y) * np.cos(azimuth), y, np.sqrt(1 - y * y) * np.sin(azimuth)], -1).astype(
        np.float32
    )


def compute_pixel_directions(height, width):
    v, u = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    latitude, longitude = (0.5 - v) * np.pi, (u - 0.5) * 2 * np.pi
    return np.cos(latitude) * np.sin(longitude), np.sin(latitude), -np.cos(latitude) * np.cos(longitude)


def write_panorama(directory, grey):
    Image.fromarray(grey.astype(np.float32)).save(directory / "sky.tif")
    return directory / "sky.tif"


def compute_ggx_weights(directions, lights, roughness):
    cosine = directions.astype(float) @ lights.T
    return np.maximum(cosine, 0) / ((1 + cosine) / 2 * (roughness**4 - 1) + 1) ** 2


def evaluate_bands(x, y, z):
    return 2 + 0.5 * x + 0.3 * y - 0.2 * z, 0.4 * x * y + 0.3 * y * z - 0.5 * z * x + 0.6 * (y * y - z * z)


@pytest.fixture(scope="module")
def smooth_file(tmp_path_factory):
    return write_panorama(tmp_path_factory.mktemp("sky"), sum(evaluate_bands(*compute_pixel_directions(150, 310))))


def test_uniform_color_is_exact():
    color = np.array([0.212, 0.3, 0.02], np.float32)
    for sky in Sky.uniform(color).turned(-np.eye(3)), Sky.gradient(color, color, color):
        for stage in Sh9(), SkyColor():
            assert_array_equal(stage.diffuse(sky, sample_sphere(9)), np.tile(color, (9, 1)))
            assert_array_equal(stage.specular(sky, sample_sphere(9), 0.3), np.tile(color, (9, 1)))


def test_gradient_under_each_ambient_stage():
    sky = Sky.gradient([0.8] * 3, [0.3] * 3, [0.1] * 3)
    assert_allclose(Sh9().diffuse(sky, AXES)[:, 0], [0.3281, 0.3281, 0.8188, 0.1188, 0.3281, 0.3281], atol=1e-4)
    assert_allclose(SkyColor().diffuse(sky, AXES), np.full((6, 3), 0.8))
    assert_array_equal(NoAmbient().specular(sky, AXES, 0.5), np.zeros((6, 3)))


def test_ringing_is_clamped_to_zero():
    assert Sky.gradient([1] * 3, [0] * 3, [0] * 3).diffuse(sample_sphere(200)).min() == 0


def test_the_cosine_lobe_scales_the_bands_by_two_thirds_and_a_quarter(smooth_file):
    normals = sample_sphere(200)
    low, high = evaluate_bands(*normals.T)
    assert_allclose(Sky.from_file(smooth_file).diffuse(normals)[:, 0], 2 + (low - 2) * 2 / 3 + high / 4, atol=3e-3)


def test_zero_roughness_reproduces_panorama_without_seam(smooth_file):
    directions = np.concatenate([sample_sphere(500), AXES, AXES + 1e-4, AXES - 1e-4])
    actual = Sky.from_file(smooth_file, intensity=3).reflection(directions, 0.0)
    assert_allclose(actual[:, 0], 3 * sum(evaluate_bands(*directions.T)), rtol=5e-3)


def test_rotation_and_transform_compose(smooth_file):
    original, directions = Sky.from_file(smooth_file), sample_sphere(50)
    mirror = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    x, y, z = (directions @ mirror.T).T
    source = np.stack([-z, y, x], -1)  # a 90° rotation about +Y maps +X to −Z
    transformed = Sky.from_file(smooth_file, rotation=90).turned(mirror)
    assert_allclose(transformed.diffuse(directions), original.diffuse(source), atol=1e-5)
    assert_allclose(transformed.reflection(directions, 0.3), original.reflection(source, 0.3), atol=1e-4)


def test_impulse_on_the_seam_becomes_the_ggx_lobe():
    grey = np.full((256, 512), 0.1)
    grey[80, 0] = 1e5
    sky, directions = Sky.from_pixels(grey), sample_sphere(4000)
    sun = np.stack(compute_pixel_directions(256, 512), -1)[80, :1]
    sphere_fraction = np.sqrt(1 - sun[0, 1] ** 2) * (np.pi / 256) ** 2 / (4 * np.pi)
    for roughness in 0.125, 0.25, 0.5, 0.75, 1.0:
        mean_weight = compute_ggx_weights(AXES[2:3], sample_sphere(200_000), roughness).mean()
        expected = 0.1 + 1e5 * sphere_fraction * compute_ggx_weights(directions, sun, roughness)[:, 0] / mean_weight
        actual = sky.reflection(directions, roughness)[:, 0]
        # The sun moves to the middle of a coarser pixel, by up to 3.5°.
        assert_allclose(actual, expected, rtol=0.25, atol=0.07 * expected.max() * roughness**2)


def test_srgb_image_is_decoded_and_reloaded_after_change(tmp_path):
    path = tmp_path / "sky.png"
    Image.new("RGB", (3, 5), (128, 255, 0)).save(path)
    sky = Sky.from_file(path)
    assert Sky.from_file(path, intensity=2).panorama is sky.panorama
    for actual in (
        sky.diffuse(sample_sphere(50)),
        sky.reflection(sample_sphere(50), np.linspace(0, 1, 50)[:, None]),
        [sky.color] * 50,
    ):
        assert_allclose(actual, np.tile([0.21586, 1, 0], (50, 1)), atol=5e-4)
    Image.new("L", (8, 4), 255).save(path)
    assert_allclose(Sky.from_file(path).color, 1, atol=5e-4)


def test_missing_image_error_names_the_file(tmp_path):
    with pytest.raises(ndotl.Error, match=r"missing\.hdr: cannot read"):
        Sky.from_file(tmp_path / "missing.hdr")


def test_sunset_panorama_peaks_red_near_the_horizon(shared):
    sky, directions = Sky.from_file(shared / "data/env/venice_sunset_1k.hdr"), sample_sphere(20_000)
    actual = sky.reflection(directions, 0.2)
    sun = actual.sum(-1).argmax()
    assert 0 < directions[sun, 1] < 0.15
    assert actual[sun, 0] > actual[sun, 1] > actual[sun, 2]
    assert sky.diffuse(AXES).sum(-1).argmin() == 3


@pytest.mark.parametrize("roughness", [0.25, 0.5, 0.75, 1.0])
def test_studio_approximation_matches_ggx_convolution(roughness):
    sky, directions, lights = Sky.studio(), sample_sphere(200), sample_sphere(20_000)
    weights = compute_ggx_weights(directions, lights, roughness)
    expected = weights @ sky.reflection(lights, 0.0)[:, 0] / weights.sum(-1)
    actual = sky.reflection(directions, roughness)[:, 0]
    assert actual.mean() == pytest.approx(expected.mean(), rel=0.03)
    assert np.abs(actual / expected - 1).mean() < 0.1


def test_studio_radiance_stays_within_bounds():
    sky, directions = Sky.studio(), sample_sphere(2000)
    assert min(sky.reflection(directions, roughness).min() for roughness in (0.0, 0.3, 0.6, 1.0)) > 0.08
    assert sky.diffuse(directions).max() < 0.56
