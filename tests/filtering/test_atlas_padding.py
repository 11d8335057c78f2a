from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pytest

import ndotl
from engine.fixtures import render_scene
from filtering.scenes import FRONT_CAMERA, SQUARE, SQUARE_TRIANGLES, UNLIT, make_gltf_material, make_square, write_gltf
from ndotl.assets.charts import Charts, UvTriangles

GREEN, UNUSED = (0, 90, 0), (255, 127, 39)


def write_atlas_model(directory, size, uv_offset):
    """A green square of 8 × 8 charts, each 20 texels wide, with no padding in an orange atlas."""
    pixels, step = np.full((size, size, 3), UNUSED, np.uint8), size // 8
    positions, uvs = [], []
    for row, column in np.ndindex(8, 8):
        pixels[::-1][row * step : row * step + 20, column * step : column * step + 20] = GREEN
        positions.append(np.add(SQUARE, [2 * column - 7, 2 * row - 7, 0]) / 8)
        uvs.append((SQUARE[:, :2] * 10 + 10 + [column * step, row * step]) / size + uv_offset)
    triangles = SQUARE_TRIANGLES + 4 * np.arange(64)[:, None, None]
    mesh = {"positions": np.concatenate(positions), "uvs": np.concatenate(uvs), "triangles": triangles}
    return write_gltf(directory, [mesh], [make_gltf_material(textured=True)], pixels)


@pytest.mark.parametrize(("size", "uv_offset"), [(256, 0), (251, -1)])
@pytest.mark.parametrize("position", [[0, 0, 3], [0.3, 3, 0.4], [4, 3, 12], [0.1, 0.1, 0.1]])
def test_unused_texels_never_reach_the_model(tmp_path, size, uv_offset, position):
    objects, camera = (
        [{"mesh": write_atlas_model(tmp_path, size, uv_offset)}],
        {"position": position, "look_at": [0, 0, 0]},
    )
    image = render_scene(
        "numpy", objects, camera=camera, pipeline=UNLIT, samples=4, channels=["image"], background="black"
    ).image
    assert image[..., 1].max() == 90
    assert image[..., 0].max() == 0


def test_stage_that_moves_uvs_reads_the_whole_image(tmp_path):
    @dataclass(frozen=True)
    class Scrolled(ndotl.Surface):
        def describe(self, surface, material):
            return surface.replace(albedo=surface.replace(uv=surface.uv + 0.5).sample_map(material.texture)[..., :3])

    pixels = np.full((64, 64, 3), UNUSED, np.uint8)
    pixels[32:, :32] = GREEN
    mesh = make_square() | {"uvs": make_square()["uvs"] / 2}
    objects = [{"mesh": write_gltf(tmp_path, [mesh], [make_gltf_material(textured=True)], pixels)}]
    plugin = ModuleType("scrolled")
    plugin.ndotl_stages = ndotl.hookimpl(lambda: {"scrolled": Scrolled})
    pipeline = UNLIT | {"surface": "scrolled"}
    frame = render_scene("numpy", objects, camera=FRONT_CAMERA, pipeline=pipeline, channels=["image"], plugins=[plugin])
    assert tuple(frame.image[32, 32, :3]) == UNUSED


def test_used_texels_match_a_point_in_triangle_test():
    corners = np.random.default_rng(0).random((8, 3, 2)).astype(np.float32)
    centres = (np.stack(np.meshgrid(np.arange(90), np.arange(70)), axis=-1) + 0.5) / [90, 70]
    offsets, edges = centres[:, :, None, None] - corners, np.roll(corners, -1, axis=1) - corners
    sides = edges[..., 0] * offsets[..., 1] > edges[..., 1] * offsets[..., 0]
    expected = (sides.all(axis=-1) | ~sides.any(axis=-1)).any(axis=-1)
    actual = Charts([UvTriangles(corners.reshape(-1, 2), np.arange(24).reshape(8, 3), None)], True).find_used_texels(
        90, 70
    )
    assert actual[expected].all()
    assert (actual & ~expected).sum() < 90  # the texels along the one thin triangle


def test_triangles_without_uv_area_use_the_texels_along_them():
    uvs = np.array([[0.5, 10.5], [63.5, 10.5], [63.5, 10.5], *[[20.5, 40.5]] * 3], np.float32) / 64
    expected = np.zeros((64, 64), bool)
    expected[10] = expected[40, 20] = True
    assert np.array_equal(
        Charts([UvTriangles(uvs, np.arange(6).reshape(2, 3), None)], True).find_used_texels(64, 64), expected
    )


def test_tiled_texture_is_not_an_atlas():
    source = UvTriangles(np.array([[0.8, 0], [1.3, 0], [1, 0.2]], np.float32), np.array([[0, 1, 2]]), None)
    assert Charts([source], True).get_padding(64, 64) == []
