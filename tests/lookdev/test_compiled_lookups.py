"""The compiled backend runs the same sampling code as the NumPy backend, and gets the same values."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndotl import Material, Sky, Texture
from ndotl.assets.material import Map
from ndotl.backends import evaluate_on_backend
from ndotl.ir.uniforms import UniformBlock
from ndotl.shading import normalize


def assert_backends_agree(function, source, *arrays, atol):
    arrays = [np.asarray(array, np.float32) for array in arrays]
    compiled = evaluate_on_backend(function, *arrays, inputs=(source,), engine="compiled")
    assert_allclose(compiled, function(source, *arrays), atol=atol, equal_nan=False)


def sample_texture(texture, uv, uv_dx, uv_dy):
    return texture.sample(uv, uv_dx, uv_dy)


def sample_sky(sky, direction, roughness):
    return sky.reflection(direction, roughness) + sky.diffuse(direction)


@pytest.mark.parametrize(
    ("dtype", "sampling"),
    [
        (np.uint8, {}),
        (np.float32, {"wrap": ("mirror", "clamp")}),
        (np.uint8, {"magnify": "nearest", "mipmaps": "nearest"}),
        (np.uint8, {"magnify": "nearest", "minify": "nearest", "mipmaps": None}),
    ],
)
def test_texture_sampling_matches_numpy(dtype, sampling):
    rng = np.random.default_rng(0)
    pixels = rng.random((37, 50, 4)) * (255 if dtype == np.uint8 else 1)
    uv = rng.uniform(-3, 3, (1000, 2))
    uv[:5, 0] = np.nan, np.inf, -np.inf, 3e38, -1e10
    uv_dx, uv_dy = rng.normal(size=(2, 1000, 2)) * 2 ** np.linspace(-12, 1, 1000)[:, None]
    uv_dx[5:8, 0] = np.inf, 3e38, -3e38
    assert_backends_agree(
        sample_texture, Texture.from_pixels(pixels.astype(dtype), **sampling), uv, uv_dx, uv_dy, atol=1e-4
    )


@pytest.mark.parametrize(
    "make_sky",
    [
        Sky.studio,
        partial(Sky.uniform, [0.1, 0.2, 0.3]),
        partial(Sky.gradient, [1, 1, 1], [0.5, 0.2, 0.1], [0, 0, 0]),
        partial(Sky.from_pixels, np.random.default_rng(0).random((8, 16, 3)), 2.0, 30.0),
    ],
)
def test_sky_sampling_matches_numpy(make_sky):
    rng = np.random.default_rng(0)
    directions = np.concatenate([normalize(rng.normal(size=(994, 3))), np.eye(3), -np.eye(3)])
    roughness = rng.uniform(-0.1, 1.1, (1000, 1)).clip(0, 1)
    assert_backends_agree(
        sample_sky, make_sky().turned([[0, 1, 0], [1, 0, 0], [0, 0, 1]]), directions, roughness, atol=1e-3
    )


def test_image_size_does_not_change_kernel_structure():
    small, large = np.zeros((1, 1, 4), np.uint8), np.full((30, 70, 4), 255, np.uint8)
    first, second = (UniformBlock(Material(texture=Map(Texture.from_pixels(pixels)))) for pixels in (small, large))
    assert first.structure == second.structure
