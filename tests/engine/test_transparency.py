"""Anti-aliasing, alpha testing, blended surfaces and backgrounds."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings

import ndotl
from engine.fixtures import (
    AOV_CHANNELS,
    HEADLIGHT,
    SAMPLE_OFFSETS,
    cast_rays,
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

COLOR_CHANNELS = ["image", "color"]


def encode_srgb(linear):
    return 255 * (1.055 * linear ** (1 / 2.4) - 0.055)


def render_half_covered_column(engine, material, **scene):
    """Column 4 has two of its four samples covered."""
    mesh = make_triangle_soup(pixels_to_world([[4.5, -99], [-99, 4], [4.5, 99]]))
    return render_scene(
        engine,
        [{"mesh": mesh, "material": material}],
        camera=make_pixel_camera(8, 8),
        size=8,
        samples=4,
        channels=COLOR_CHANNELS,
        **scene,
    )


def test_samples_are_tone_mapped_before_resolve(engine):
    frame = render_half_covered_column(engine, make_emissive_material(10.0))
    assert frame.color[4, 3:6, 0].tolist() == [10, 5, 0]
    assert frame.image[4, 3:6, 0].tolist() == [255, 188, 0]


@pytest.mark.parametrize(("alpha", "mode"), [(1, "opaque"), (0.4, "blend")])
def test_transparent_background_has_no_fringe(engine, alpha, mode):
    frame = render_half_covered_column(
        engine, make_emissive_material([1, 0.5, 0], alpha) | {"alpha": mode}, background="transparent"
    )
    np.testing.assert_allclose(frame.color[4, 3:6], np.outer([alpha, alpha / 2, 0], [1, 0.5, 0, 1]), atol=1e-6)
    np.testing.assert_allclose(
        frame.image[4, 3:5], [[255, 188, 0, 255 * alpha], [255, 188, 0, 127.5 * alpha]], atol=0.5
    )
    assert frame.image[4, 5, 3] == 0


def test_background_is_not_tone_mapped(engine):
    frame = render_half_covered_column(
        engine, make_emissive_material(1), background="white", pipeline={"tonemap": "reinhard"}
    )
    np.testing.assert_allclose(frame.image[4, 3:6, 0], encode_srgb(np.array([0.5, 0.75, 1])), atol=0.51)


def test_msaa_shades_once_at_pixel_center(engine):
    single_sampled, multisampled = (
        render_scene(engine, [make_wall()], [{"type": "point"}], samples=samples).color for samples in (1, 4)
    )
    np.testing.assert_allclose(multisampled, single_sampled, rtol=1e-5)


def test_intersecting_surfaces_are_anti_aliased(engine):
    objects = [
        make_wall(**make_emissive_material(shade)) | {"rotation": [0, angle, 0], "position": [0.5, 0, 0]}
        for shade, angle in ((0, 30), (1, -30))
    ]
    color = render_scene(engine, objects, camera={"position": [0, 0, 90], "orthographic": 8}, size=8, samples=4).color
    assert color[4, 3:6, 0].tolist() == [0, 0.5, 1]


def test_blending_is_independent_of_object_order(engine):
    panes = [
        make_wall(depth, **make_emissive_material(color, 0.5), alpha="blend")
        for depth, color in ((1, "red"), (2, "lime"), (4, "white"))
    ]
    for objects in permutations([*panes, make_wall(3, **make_emissive_material("blue"))]):
        np.testing.assert_allclose(render_scene(engine, objects, size=4).color[1, 1], [0.5, 0.25, 0.25, 1], atol=1e-6)


@pytest.mark.parametrize("samples", [1, 4])
@settings(max_examples=10)
@given(random_generators)
def test_intersecting_triangles_are_sorted_per_sample(engine, samples, rng):
    vertices, colors = rng.normal((0, 0, -3), 1.5, (9, 3, 3)), rng.random((9, 4))
    mesh = make_triangle_soup(vertices, colors=np.repeat(colors, 3, axis=0))
    objects = [{"mesh": mesh, "material": {"alpha": "blend", "double_sided": True}}]
    color = render_scene(engine, objects, samples=samples, size=40, ambient=1, background="transparent").color
    expected = np.zeros((samples, 40, 40, 4))
    for layer, (x, y) in zip(expected, SAMPLE_OFFSETS[samples], strict=True):
        depths = np.array(
            [
                cast_rays([triangle], generate_camera_rays(40, 40) + np.array([x, -y, 0]) / 20)[1]
                for triangle in vertices
            ]
        )
        for index in np.argsort(-depths, axis=0):
            alpha = (colors[index, 3] * (np.take_along_axis(depths, index[None], 0)[0] > 0))[..., None]
            layer += (np.dstack([colors[index, :3], np.ones((40, 40))]) - layer) * alpha
    assert (abs(color - expected.mean(axis=0)).max(axis=-1) > 1e-4).mean() < 0.005 * samples


def test_each_blended_layer_runs_all_passes(engine):
    panes = [
        make_wall(depth, color=color, alpha="blend") for depth, color in ((1, [1, 0, 0, 0.5]), (2, [0, 1, 0, 0.5]))
    ]
    pipeline = {"passes": [{"lights": "main"}, {"lights": "additional"}]}
    color = render_scene(engine, panes, [HEADLIGHT] * 3, pipeline=pipeline).color
    np.testing.assert_allclose(color[9, 9], [1.5, 0.75, 0, 1], atol=1e-6)


@pytest.mark.parametrize(("alpha", "depth"), [(0.49, 2), (0.5, 1)])
@pytest.mark.parametrize("mode", ["mask", "blend"])
def test_data_channels_include_surfaces_from_half_alpha(engine, mode, alpha, depth):
    frame = render_scene(
        engine, [make_wall(1, color=[1, 1, 1, alpha], alpha=mode), make_wall(2)], channels=AOV_CHANNELS
    )
    np.testing.assert_allclose(frame.depth, depth, rtol=1e-6)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("order", [1, -1])
def test_alpha_test_reveals_surface_behind(engine, samples, order):
    texture = {"image": np.array([[[255, 0, 0, 200], [255, 0, 0, 100]]], np.uint8), "filter": "nearest"}
    objects = [make_wall(1, 2, texture=texture, alpha="mask"), make_wall(2, color="blue")][::order]
    color = render_scene(engine, objects, [HEADLIGHT], samples=samples).color
    np.testing.assert_allclose(
        color, np.broadcast_to(np.repeat([[1, 0, 0, 1], [0, 0, 1, 1]], 32, 0), color.shape), atol=1e-6
    )


@pytest.mark.parametrize("distortion", [None, [-0.2, 0.05]])
def test_background_image_is_unchanged_outside_overlay(engine, distortion):
    photo = np.random.default_rng(0).integers(0, 256, (37, 70, 3), np.uint8)
    camera = {
        "opencv": {"K": [[60, 0, 35], [0, 60, 18], [0, 0, 1]], "R": [0, 0, 0], "t": [0, 0, 4], "distortion": distortion}
    }
    scene = make_document(
        [{"material": make_emissive_material(1)}],
        camera=camera,
        pipeline={"tonemap": "reinhard"},
        size=(70, 37),
        samples=4,
        channels=COLOR_CHANNELS,
    )
    renderer = ndotl.Renderer(scene, engine=engine)
    outside_overlay = np.hypot(*(np.indices((37, 70)) - [[[18]], [[35]]])) > 9
    for background in photo, photo[::-1]:
        image = renderer.render({"scene.background": background}).image
        np.testing.assert_array_equal(image[outside_overlay, :3], background[outside_overlay])
        assert image[18, 35].tolist() == [188, 188, 188, 255]


@pytest.mark.parametrize("tonemap", ["clamp", "reinhard", {"exposure": 2}])
def test_half_alpha_black_halves_background_under_any_tonemap(engine, tonemap):
    glass = make_wall(**make_emissive_material(0, 0.5), alpha="blend")
    image = render_scene(
        engine, [glass], pipeline={"tonemap": tonemap}, size=4, channels=COLOR_CHANNELS, background=0.5
    ).image
    np.testing.assert_allclose(image[..., :3], encode_srgb(0.25), atol=0.51)
