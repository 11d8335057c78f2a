"""Compares sampling with a scalar implementation of the OpenGL specification's equations."""

import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl import Texture
from ndotl.assets.sampling import compute_mip_offset, compute_mip_size
from ndotl.shading import linear_to_srgb

WRAPS = "repeat", "clamp", "mirror"


def make_rows(*rows):
    return np.array(rows, np.float32)


def wrap_index(index, count, wrap):
    if wrap == "mirror":
        return min(index % (2 * count), 2 * count - 1 - index % (2 * count))
    return index % count if wrap == "repeat" else min(max(index, 0), count - 1)


def filter_image(image, uv, wrap, filter_mode):
    height, width = image.shape[:2]

    def fetch_texel(x, y):
        return image[height - 1 - wrap_index(y, height, wrap[1]), wrap_index(x, width, wrap[0])]

    if filter_mode == "nearest":
        return fetch_texel(math.floor(uv[0] * width), math.floor(uv[1] * height))
    (x, s), (y, t) = divmod(uv[0] * width - 0.5, 1), divmod(uv[1] * height - 0.5, 1)
    taps = itertools.product(((0, 1 - s), (1, s)), ((0, 1 - t), (1, t)))
    return sum(fetch_texel(int(x) + i, int(y) + j) * a * b for (i, a), (j, b) in taps)


def build_mip_levels(image):
    levels = [image]
    while max(image.shape[:2]) > 1:
        height, width = image.shape[:2]
        rows, columns = max(height // 2, 1), max(width // 2, 1)
        centres = [[((x + 0.5) / columns, 1 - (y + 0.5) / rows) for x in range(columns)] for y in range(rows)]
        image = np.array([[filter_image(image, uv, ("clamp", "clamp"), "linear") for uv in row] for row in centres])
        levels.append(image)
    return levels


def sample_reference(levels, uv, dx, dy, wrap, magnify, minify, mipmaps):
    size = levels[0].shape[1::-1]
    mantissa, exponent = math.frexp(max(math.hypot(*dx * size), math.hypot(*dy * size)) ** 2)
    lod = (exponent + 2 * mantissa - 2) / 2  # llvmpipe's piecewise-linear log₂
    if lod <= 0 or mipmaps is None:
        return filter_image(levels[0], uv, wrap, magnify if lod <= 0 else minify)
    lod = min(lod, len(levels) - 1)
    if mipmaps == "nearest":
        return filter_image(levels[round(lod)], uv, wrap, minify)
    finer, coarser = (filter_image(levels[level(lod)], uv, wrap, minify) for level in (math.floor, math.ceil))
    return finer + (coarser - finer) * (lod % 1)


def make_footprints(rng, count):
    uv = rng.uniform(-2.5, 2.5, (count, 2)).astype(np.float32)
    dx, dy = (rng.normal(size=(2, count, 2)) * 2 ** rng.uniform(-7, 1, (count, 1))).astype(np.float32)
    return uv, dx, dy


def assert_matches_reference(shape, **sampling):
    rng = np.random.default_rng(1)
    pixels = rng.integers(0, 256, (*shape, 4), np.uint8)
    levels, points = build_mip_levels(pixels / 255), make_footprints(rng, 80)
    expected = [sample_reference(levels, *point, **sampling) for point in zip(*points, strict=True)]
    assert_allclose(Texture.from_pixels(pixels, srgb=False, **sampling).sample(*points), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (16, 16), (7, 13), (33, 2), (12, 20)])
@pytest.mark.parametrize("wrap", [("repeat", "repeat"), ("clamp", "mirror"), ("mirror", "repeat"), ("repeat", "clamp")])
def test_trilinear_at_any_size_and_wrap(shape, wrap):
    assert_matches_reference(shape, wrap=wrap, magnify="linear", minify="linear", mipmaps="linear")


@pytest.mark.parametrize("magnify", ["nearest", "linear"])
@pytest.mark.parametrize("minify", ["nearest", "linear"])
@pytest.mark.parametrize("mipmaps", [None, "nearest", "linear"])
def test_every_filter(magnify, minify, mipmaps):
    for wrap in WRAPS:
        assert_matches_reference((10, 16), wrap=(wrap, wrap), magnify=magnify, minify=minify, mipmaps=mipmaps)


def test_mip_levels_are_continuous_across_bands():
    ramp = np.linspace(0, 1, 1001, dtype=np.float32)[::-1, None].repeat(301, 1)
    uv = np.linspace(0.05, 0.95, 200, dtype=np.float32)[:, None].repeat(2, 1)
    footprint = np.full_like(uv, 3 / 1001)
    assert_allclose(Texture.from_pixels(ramp).sample(uv, footprint, footprint)[:, 0], uv[:, 1], atol=1.1e-3)


def test_levels_never_overlap_or_overflow():
    sides = np.array([*range(1, 70), 255, 1000, 4097, 16383, 16384], np.int32)
    sizes = np.stack(np.meshgrid(sides, sides), -1).reshape(-1, 2)
    assert not compute_mip_offset(sizes, 0).any()
    for level in range(15):
        texel_count = (compute_mip_size(sizes, level).astype(np.int64) + 2).prod(-1, keepdims=True)
        assert (compute_mip_offset(sizes, level + 1) - compute_mip_offset(sizes, level) >= texel_count).all()


def test_the_widest_texture_is_addressed_exactly():
    pixels = np.arange(2 * 16384, dtype=np.uint16).reshape(2, 16384)
    uv = np.stack([(np.arange(16384) + 0.5) / 16384, np.full(16384, 0.25)], -1).astype(np.float32)
    assert_array_equal(np.rint(Texture.from_pixels(pixels, srgb=False).sample(uv)[:, 0] * 65535), pixels[1])


def test_srgb_bytes_round_trip():
    values = np.arange(256, dtype=np.uint8)
    texture = Texture.from_pixels(np.stack([values] * 4, -1)[None])
    uv = np.stack([(values + 0.5) / 256, np.full(256, 0.5)], -1).astype(np.float32)
    assert_array_equal(np.rint(linear_to_srgb(texture.sample(uv)[:, 0]) * 255), values)
    assert_array_equal(np.rint(texture.sample(uv)[:, 3] * 255), values)
    assert_array_equal(np.rint(texture.undecoded().sample(uv)[:, 0] * 255), values)


def test_minified_checkerboard_averages_in_linear_light():
    board = Texture.from_pixels((np.indices((8, 8)).sum(0) % 2 * 255).astype(np.uint8))
    rgba = board.sample(make_rows([0.3, 0.3]), make_rows([1, 0]), make_rows([0, 1]))
    assert_allclose(rgba[0, :3], 0.5, atol=1e-4)
    assert rgba[0, 3] == 1


def test_coverage_filtering_excludes_transparent_texels():
    leaf = Texture.from_pixels(np.array([[[0, 255, 0, 255], [255, 0, 255, 0]]], np.uint8))
    assert_array_equal(leaf.sample(make_rows([0.75, 0.5])), [[1, 0, 1, 0]])
    for footprint in make_rows([0, 0]), make_rows([4, 4]):
        assert_allclose(
            leaf.as_coverage().sample(make_rows([0.5, 0.5]), footprint, footprint), [[0, 1, 0, 0.5]], atol=1e-4
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", WRAPS)
def test_extreme_coordinates_stay_in_bounds(wrap):
    extreme = make_rows(*itertools.product([np.nan, np.inf, -np.inf, 3e38, -1e10, 2**31, -1e-30, 0, 1], repeat=2))
    for filter_mode in "nearest", "linear":
        texture = Texture.from_pixels(np.full((5, 6), 0.25), wrap=(wrap, wrap), magnify=filter_mode, minify=filter_mode)
        assert_array_equal(
            texture.sample(extreme, extreme[::-1], extreme), np.tile([0.25, 0.25, 0.25, 1], (len(extreme), 1))
        )


def test_threads_and_other_samplers_share_one_table():
    texture = Texture.from_pixels(np.zeros((256, 256), np.uint8))
    with ThreadPoolExecutor(4) as pool:
        samplers = list(pool.map(Texture.to_kernel_input, [texture, texture.with_sampling(magnify="nearest")] * 2))
    assert all(sampler.texels is sampler.premultiplied_texels is samplers[0].texels for sampler in samplers)


def test_texture_can_be_pickled_for_batch_workers():
    texture = pickle.loads(pickle.dumps(Texture.from_pixels([[0.25, 0.75]], wrap=("clamp", "clamp"))))
    assert_allclose(texture.sample(make_rows([0, 0.5], [1, 0.5]))[:, 0], [0.25, 0.75])


def test_unknown_mode_is_rejected():
    with pytest.raises(ndotl.Error, match="no wrap mode 'mirrored'; did you mean 'mirror'"):
        Texture.from_pixels(np.zeros((1, 1)), wrap=("repeat", "mirrored"))
