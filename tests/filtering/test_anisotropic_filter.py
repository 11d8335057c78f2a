import numpy as np
import pytest

from engine.fixtures import render_scene
from filtering.scenes import UNLIT, make_gltf_material, make_square, write_gltf
from ndotl import Texture
from readers.model_builders import load_model_file

STRIPES = np.tile((np.arange(64) // 4 % 2 * 255).astype(np.uint8), (64, 1))


@pytest.mark.parametrize("ratio", [3, 8, 16])
@pytest.mark.parametrize("angle", [0, 0.5, 2.1])
def test_error_against_supersampling_is_under_half_of_trilinear(ratio, angle):
    rng = np.random.default_rng(0)
    texture = Texture.from_pixels(np.kron(rng.random((32, 32)), np.ones((4, 4))))
    major, minor = (
        np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [[ratio], [1]] * 1.5 / 128
    )
    uv_dx, uv_dy = 0.8 * major + 0.6 * minor, 0.8 * minor - 0.6 * major  # neither follows an axis of the ellipse
    uv, offsets = rng.random((100, 2)), (np.indices((24, 24)).reshape(2, -1).T + 0.5) / 24 - 0.5
    subsamples = (uv[:, None] + offsets @ [uv_dx, uv_dy]).reshape(-1, 2)
    expected = texture.sample_level(subsamples, 0)[:, 0].reshape(100, -1).mean(axis=1)
    trilinear, anisotropic = (
        np.std(texture.with_sampling(anisotropic=flag).sample(uv, uv_dx, uv_dy)[:, 0] - expected)
        for flag in (False, True)
    )
    assert anisotropic < trilinear / 2


@pytest.mark.parametrize("texels", [0, 0.3, 1, 2.7, 40, 1e15, np.inf, np.nan])
def test_isotropic_footprint_equals_trilinear_at_a_finer_level(texels):
    rng = np.random.default_rng(0)
    texture, uv = Texture.from_pixels(rng.random((32, 32, 4))), rng.random((50, 2))
    derivatives = np.array([[0.6, 0.8], [-0.8, 0.6]]) * texels / 32
    actual = texture.with_sampling(anisotropic=True).sample(uv, *derivatives)
    assert np.isfinite(actual).all()
    scale = np.sqrt(0.55 + 0.45 / max(texels, 1) ** 2)
    assert np.isnan(texels) or np.allclose(actual, texture.sample(uv, *derivatives * scale), atol=1e-5)


def test_stripes_keep_their_contrast_at_16_to_1(engine):
    mesh = make_square()
    mesh["uvs"] = mesh["uvs"] * [1, 16]
    camera = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2}
    objects = [{"mesh": mesh, "material": {"texture": {"image": STRIPES, "filter": "anisotropic"}}}]
    assert np.allclose(
        render_scene(engine, objects, camera=camera, pipeline=UNLIT).color[..., 0], STRIPES / 255, atol=2e-3
    )


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({}, True),
        ({"minFilter": 9987}, True),
        ({"minFilter": 9729}, False),
        ({"minFilter": 9984}, False),
        ({"magFilter": 9728}, False),
    ],
)
def test_model_files_default_to_anisotropic(tmp_path, sampler, expected):
    write_gltf(tmp_path, [make_square()], [make_gltf_material(textured=True)], STRIPES, sampler)
    assert load_model_file(tmp_path / "model.gltf").parts[0].material.texture.texture.anisotropic is expected
