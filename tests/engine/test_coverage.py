"""Rasterizer sample coverage. `test_portability.py` runs this file again with bounds checks enabled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ndotl
from engine.fixtures import (
    AOV_CHANNELS,
    ORIGIN_CAMERA,
    OVERDRAW_PIPELINE,
    SAMPLE_OFFSETS,
    cast_rays,
    compute_interior_mask,
    generate_camera_rays,
    make_document,
    make_emissive_material,
    make_pixel_camera,
    make_triangle_soup,
    make_wall,
    pixels_to_world,
    random_generators,
    render_scene,
)

WIDTH, HEIGHT = SIZE = 71, 37  # a partial second tile on each axis

few_examples = settings(max_examples=25)


def render_coverage_counts(engine, mesh, camera, size=SIZE, samples=1, **placement):
    objects = [{"mesh": mesh, "material": make_emissive_material(1), **placement}]
    frame = render_scene(engine, objects, camera=camera, pipeline=OVERDRAW_PIPELINE, size=size, samples=samples)
    return frame.color[..., 0]


def compute_direct3d_coverage(triangle, offset):
    """Apply the top-left rule by perturbation: a sample on an edge moves by ε to the right and ε² down."""
    y, x = (np.indices((HEIGHT, WIDTH)) + 0.5 + np.reshape(offset[::-1], (2, 1, 1))) * 256
    vertices = np.rint(np.multiply(triangle, 256))
    edge_signs = []
    for (x0, y0), (x1, y1) in zip(vertices, np.roll(vertices, -1, axis=0), strict=True):
        edge_value = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        edge_signs.append(np.sign(np.where(edge_value == 0, (y0 - y1) or (x1 - x0), edge_value)))
    return abs(sum(edge_signs)) == 3


def test_fan_covers_square_once(engine):
    rim = [(8.5, 8.5), (16.5, 8.5), (24.5, 8.5), (24.5, 16.5), (24.5, 24.5), (16.5, 24.5), (8.5, 24.5), (8.5, 16.5)]
    fan = [[(16.5, 16.5), rim[i - 1], rim[i]] for i in range(8)]
    expected = np.zeros((64, 64))
    expected[8:24, 8:24] = 1
    np.testing.assert_array_equal(
        render_coverage_counts(engine, make_triangle_soup(pixels_to_world(fan)), make_pixel_camera(64, 64), 64),
        expected,
    )


@pytest.mark.parametrize("samples", [1, 4])
@few_examples
@given(random_generators, st.sampled_from([1, 2, 8, 256]), st.sampled_from([1, 6, 80, 9000]))
def test_coverage_matches_direct3d(engine, samples, rng, subpixel_steps, extent):
    triangles = (
        np.rint((rng.uniform(0, SIZE, (20, 1, 2)) + rng.uniform(-extent, extent, (20, 3, 2))) * subpixel_steps)
        / subpixel_steps
    )
    expected = np.mean(
        [
            sum(compute_direct3d_coverage(triangle, offset) for triangle in triangles)
            for offset in SAMPLE_OFFSETS[samples]
        ],
        axis=0,
    )
    np.testing.assert_array_equal(
        render_coverage_counts(
            engine, make_triangle_soup(pixels_to_world(triangles)), make_pixel_camera(*SIZE), samples=samples
        ),
        expected,
    )


@pytest.mark.parametrize("samples", [1, 4])
@few_examples
@given(random_generators, st.sampled_from(["cube", "sphere", "cylinder", "capsule"]), st.floats(1, 175))
def test_convex_mesh_is_watertight_from_inside(engine, samples, rng, mesh, fov):
    camera = {"position": rng.uniform(-0.25, 0.25, 3), "rotation": rng.uniform(-180, 180, 3), "fov": fov}
    assert (render_coverage_counts(engine, mesh, camera, samples=samples, scale=10 ** rng.uniform(0, 2, 3)) == 1).all()


@few_examples
@given(random_generators, st.sampled_from([(None, None), (0.5, None), (1, 3)]))
def test_clipping_matches_ray_caster(engine, rng, planes):
    vertices = (rng.normal(size=(6, 3, 3)) * 10 ** rng.uniform(0, 2, (6, 3, 1))).astype(np.float32)
    near, far = planes
    camera = ORIGIN_CAMERA | {"near": near, "far": far}
    objects = [{"mesh": make_triangle_soup(vertices), "material": {"double_sided": True}}]
    frame = render_scene(engine, objects, camera=camera, size=SIZE, channels=AOV_CHANNELS)
    ids, depth, weights = cast_rays(vertices, generate_camera_rays(*SIZE), near or 0, far or np.inf)
    interior = compute_interior_mask(ids) & (frame.triangle_id == ids)
    assert (frame.triangle_id != ids).sum() <= 8  # snapping moves an edge by 1/512 of a pixel
    np.testing.assert_allclose(frame.depth[interior], depth[interior], rtol=2e-3)
    np.testing.assert_allclose(frame.barycentric[interior], weights[interior], atol=2e-3)


@few_examples
@given(random_generators, st.sampled_from([0.02, 0.5, 20]))
def test_engines_agree_on_triangle_ids_and_weights_sum_to_one(rng, size):
    vertices = rng.normal((0, 0, -2), 1, (200, 1, 3)) + rng.normal(0, size, (200, 3, 3))
    scene = make_document([{"mesh": make_triangle_soup(vertices)}], size=SIZE, channels=AOV_CHANNELS)
    compiled, reference = (ndotl.render(scene, engine=engine) for engine in ("compiled", "numpy"))
    np.testing.assert_array_equal(compiled.triangle_id, reference.triangle_id)
    for frame in compiled, reference:
        np.testing.assert_allclose(frame.barycentric.sum(axis=-1), frame.triangle_id >= 0, atol=1e-6)
        assert frame.barycentric.min() >= -1e-6


@few_examples
@given(random_generators, st.sampled_from([ORIGIN_CAMERA, ORIGIN_CAMERA | {"fov": None, "orthographic": 2}, {}]))
def test_extreme_coordinates_give_equal_ids_and_finite_depth(rng, camera):
    extreme_values = [0, 1e-38, 1e-20, 1e9, -1e9, 1e19, -1e19, 3e38, -3e38, np.inf, -np.inf, np.nan]
    vertices = np.where(
        rng.random((30, 3, 3)) < 0.2, rng.choice(extreme_values, (30, 3, 3)), rng.integers(-3, 3, (30, 3, 3))
    )
    scene = make_document([{"mesh": make_triangle_soup(vertices)}], camera=camera, size=SIZE, channels=AOV_CHANNELS)
    compiled, reference = (ndotl.render(scene, engine=engine) for engine in ("compiled", "numpy"))
    np.testing.assert_array_equal(compiled.triangle_id, reference.triangle_id)
    assert np.isfinite(compiled.depth).all() and np.isfinite(reference.depth).all()


@pytest.mark.parametrize("non_finite", [np.nan, np.inf, -np.inf])
def test_non_finite_vertex_discards_only_its_triangles(engine, non_finite):
    valid = [[-1, -1, -2], [1, -1, -2], [0, 1, -2]]
    invalid = [[-1, -1, -1], [1, -1, -1], [0, non_finite, -1]]
    collinear, coincident = [[0, 0, -1], [0.5, 0, -1], [1, 0, -1]], [[0, 0, -1]] * 3
    baseline, mixed = (
        render_scene(engine, [{"mesh": make_triangle_soup(vertices)}], channels=AOV_CHANNELS)
        for vertices in ([valid], [valid, invalid, collinear, coincident])
    )
    assert (baseline.triangle_id == 0).sum() == 512
    for name in AOV_CHANNELS:
        np.testing.assert_array_equal(mixed.channels[name], baseline.channels[name], err_msg=name)


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (65, 33), (16384, 1), (1, 16384)])
def test_wall_fills_image_of_any_aspect_ratio(engine, size):
    assert (render_coverage_counts(engine, "quad", ORIGIN_CAMERA, size, position=[0, 0, -2], scale=1e6) == 1).all()


def test_overdraw_counts_300_layers(engine):
    layer = [[-50, -50, -2], [50, -50, -2], [0, 50, -2]]
    assert (render_coverage_counts(engine, make_triangle_soup([layer] * 300), ORIGIN_CAMERA, (8, 8)) == 300).all()


def test_clipped_triangle_buffer_grows():
    floor = np.array([[-90, -1, 9], [90, -1, 9], [0, -1, -900]])
    vertices = floor - np.linspace(0, 1, 20_000)[::-1, None, None] * [0, 1, 0]
    frame = render_scene("compiled", [{"mesh": make_triangle_soup(vertices)}], size=(130, 66), channels=AOV_CHANNELS)
    assert (frame.triangle_id[40:] == len(vertices) - 1).all()


@pytest.mark.parametrize("objects", [[], [make_wall(-2)], [make_wall(side=0)]])
def test_empty_scene_renders_background(engine, objects):
    frame = render_scene(engine, objects, background=[0.25, 0.5, 1], channels=["color", *AOV_CHANNELS])
    assert (frame.color == [0.25, 0.5, 1, 1]).all() and (frame.triangle_id == -1).all()
    assert not any(frame.channels[name].any() for name in AOV_CHANNELS[:-1])
