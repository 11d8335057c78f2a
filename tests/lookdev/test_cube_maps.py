import itertools
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl import CubeMap, limits
from ndotl.backends import evaluate_on_backend
from ndotl.ir.uniforms import UniformBlock
from ndotl.shading import normalize, vector

both_engines = pytest.mark.parametrize("engine", ["numpy", "compiled"])
DIRECTIONS = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)
NOISE = np.random.default_rng(1).integers(0, 256, (6, 8, 8, 4), np.uint8)
NOISE_CUBE_MAP = CubeMap.from_faces(NOISE)


def compute_texel_directions(size):
    """Returns (6, size, size, 3), by inverting the OpenGL specification's table of face selection. Row 0 is t = 0."""
    s, t = np.meshgrid(*[(2 * np.arange(size) + 1) / size - 1] * 2)
    one = np.ones_like(s)
    faces = (one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)
    return np.moveaxis(np.array(faces, np.float32), 1, -1)


def sample_level(cube_map, directions, levels, engine="numpy"):
    levels = np.broadcast_to(np.float32(levels), len(directions))[:, None]
    return evaluate_on_backend(
        lambda source, *arrays: source.sample_level(*arrays), directions, levels, inputs=(cube_map,), engine=engine
    )


@both_engines
def test_texel_centers_follow_opengl_orientation(engine):
    actual = sample_level(
        CubeMap.from_faces(NOISE, srgb=False), 7 * compute_texel_directions(8).reshape(-1, 3), 0, engine
    )
    assert_allclose(actual * 255, NOISE.reshape(-1, 4), atol=1e-2)


@pytest.mark.parametrize("size", [1, 5, 8])
def test_every_level_is_continuous_across_edges_and_corners(size):
    cube_map, rng = CubeMap.from_faces(NOISE[:, :size, :size]), np.random.default_rng(2)
    corners = np.array(list(itertools.product([-1, 1], repeat=3)), np.float32)
    edges = [np.where(np.arange(3) == axis, t, corners) for axis in range(3) for t in rng.uniform(-1, 1, 9)]
    points = np.vstack([corners, *edges])
    for level in 0, 0.5, 1, 2, 3:
        sides = [cube_map.sample_level(points * (1 + 1e-5 * axis), level) for axis in np.eye(3)]
        assert np.ptp(sides, axis=0).max() < 2e-4


def test_corner_is_the_mean_of_three_faces():
    cube_map = CubeMap.from_faces([np.full((4, 4), 2.0**face) for face in range(6)])
    assert_allclose(cube_map.sample(np.float32([[1, -1, 1], [-1, 1, 0]]))[:, 0], [(1 + 8 + 16) / 3, (2 + 4) / 2])


@both_engines
def test_levels_average_in_linear_light_and_are_clamped(engine):
    cube_map = CubeMap.from_faces([np.uint8([[255, 0], [0, 0]])] * 6)
    directions = np.tile(compute_texel_directions(2)[4, 0, 0], (6, 1))
    actual = sample_level(cube_map, directions, [-1, np.nan, 0, 0.5, 1, 99], engine)
    assert_allclose(actual[:, 0], [1, 1, 1, 0.625, 0.25, 0.25], atol=1e-4)
    assert cube_map.max_level == 1


@both_engines
@pytest.mark.filterwarnings("error")
def test_extreme_directions_stay_in_bounds(engine):
    extreme = np.float32(list(itertools.product([np.nan, np.inf, -3e38, 1e-44, 0, 1], repeat=3)))
    cube_map = CubeMap.from_faces([np.full((4, 4), 0.25)] * 6)
    actual = evaluate_on_backend(
        lambda source, *arrays: source.sample(*arrays),
        extreme,
        extreme[::-1],
        extreme,
        inputs=(cube_map,),
        engine=engine,
    )
    assert_allclose(actual, np.tile([0.25, 0.25, 0.25, 1], (len(extreme), 1)))


@pytest.mark.parametrize("layout", ["horizontal cross", "vertical cross", "row", "column"])
def test_layouts_match_six_files(tmp_path, layout):
    right, left, top, bottom, front, back = NOISE
    blank = np.zeros_like(right)
    rows = {
        "horizontal cross": [[blank, top, blank, blank], [left, front, right, back], [blank, bottom, blank, blank]],
        "vertical cross": [[blank, face, blank] for face in (top, bottom, np.rot90(back, 2))],
        "row": [NOISE],
        "column": NOISE[:, None],
    }[layout]
    if layout == "vertical cross":
        rows.insert(1, [left, front, right])
    paths = [tmp_path / f"{index}.png" for index in range(7)]
    for path, pixels in zip(paths, [*NOISE, np.vstack([np.hstack(row) for row in rows])], strict=True):
        Image.fromarray(pixels).save(path)
    assert_array_equal(CubeMap.from_file(paths[6]).sample(DIRECTIONS), CubeMap.from_files(paths[:6]).sample(DIRECTIONS))


def test_panorama_has_the_orientation_of_environment_light():
    longitude, latitude = np.meshgrid(np.radians(np.arange(360) - 179.5), np.radians(89.5 - np.arange(180)))
    pixels = np.dstack([np.cos(latitude) * np.sin(longitude), np.sin(latitude), -np.cos(latitude) * np.cos(longitude)])
    actual = CubeMap.from_pixels(pixels + 1).sample(DIRECTIONS)[:, :3]
    assert_allclose(actual, normalize(DIRECTIONS) + 1, atol=5e-3)
    assert_allclose(actual, ndotl.Sky.from_pixels(pixels + 1).reflection(normalize(DIRECTIONS), 0.0), atol=5e-3)


@pytest.mark.parametrize("shape", [(4, 8), (3, 4)])
def test_integer_pixels_are_decoded_unless_srgb_is_off(shape):
    cube_map = CubeMap.from_pixels(np.full(shape, 128, np.uint8))
    assert_allclose(cube_map.sample(DIRECTIONS)[:, 0], 0.21586, atol=2e-5)
    assert_allclose(cube_map.undecoded().sample(DIRECTIONS)[:, 0], 128 / 255, atol=2e-5)


def test_faces_may_differ_in_type():
    faces = [np.uint8([[255]]), np.uint16([[65535]]), np.float32([[1]])] * 2
    assert_allclose(CubeMap.from_faces(faces).sample(DIRECTIONS), 1, atol=1e-6)


def test_pickled_cube_map_samples_identically():
    cube_map = CubeMap.from_faces(NOISE)
    assert_array_equal(pickle.loads(pickle.dumps(cube_map)).sample(DIRECTIONS), cube_map.sample(DIRECTIONS))


def test_face_size_does_not_change_kernel_structure():
    small, large = (UniformBlock(CubeMap.from_faces(NOISE[:, :size, :size])) for size in (1, 8))
    assert small.structure == large.structure


@pytest.mark.parametrize(
    ("constructor", "argument", "message"),
    [
        (CubeMap.from_faces, NOISE[:5], "expected 6 faces in the order .*, got 5"),
        (CubeMap.from_files, "sk.png", "expected 6 faces in the order .*, got 1"),
        (CubeMap.from_files, ["missing.png"] * 6, r"missing\.png: cannot read"),
        (CubeMap.from_faces, [*NOISE[:5], NOISE[5, :4]], "face -Z: expected a square face of 8 × 8, got 8 × 4"),
        (CubeMap.from_pixels, np.zeros((9, 16)), "or a 2:1 panorama, got 16 × 9"),
        (CubeMap.from_pixels, np.zeros((1, 1)), "or a 2:1 panorama, got 1 × 1"),
        (CubeMap.from_pixels, np.zeros((9, 54)), "faces are 9 texels a side, and the limit is 8"),
    ],
)
def test_invalid_images_are_rejected(monkeypatch, constructor, argument, message):
    monkeypatch.setattr(limits, "CUBE_MAP_SIDE", 8)
    with pytest.raises(ndotl.Error, match=message):
        constructor(argument)


@dataclass(frozen=True)
class PlanarLookup(ndotl.Program):
    cube_map: CubeMap = NOISE_CUBE_MAP
    distance: float = 1.0

    def shade_fragment(self, surface, inputs):
        return self.cube_map.sample(vector(2 * surface.uv - 1, self.distance))


@both_engines
@pytest.mark.parametrize(("distance", "level"), [(4, 0), (2, 1), (1, 2)])
def test_program_selects_level_from_derivatives(engine, distance, level):
    """16 pixels span 64 / `distance` texels of the +Z face."""
    cube_map = CubeMap.from_faces(np.random.default_rng(3).random((6, 64, 64, 3)))
    scene = {"camera": {"position": [0, 0, 2], "orthographic": 1}, "objects": [{"mesh": "quad"}]}
    output = {"size": 16, "samples": 1, "channels": ["color"]}
    document = {"pipeline": {"program": PlanarLookup(cube_map, distance)}, "scene": scene, "output": output}
    expected = cube_map.sample_level(compute_texel_directions(16)[4] * np.float32([1, 1, distance]), level)
    assert_allclose(ndotl.render(document, engine=engine).color, expected, atol=1e-3)
