"""The compiled engine's fast paths change no image. The NumPy engine has none and is the reference."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndotl
from engine.fixtures import (
    assert_frames_equal,
    make_document,
    make_emissive_material,
    make_pixel_camera,
    make_triangle_soup,
    make_wall,
    pixels_to_world,
    render_scene,
)
from engine.random_scenes import make_random_document
from ndotl.backends.cpu import threads
from ndotl.backends.cpu.backend import CpuBackend, _CpuRenderPass
from ndotl.backends.cpu.memory_layout import PAGE_WORDS, FrameSlot

RED, GREEN, BLUE = np.eye(3).tolist()
SIZE = 203, 101  # several tiles on each axis, the last ones partial


def assert_matches_numpy(frame, source):
    for name, expected in ndotl.render(source, engine="numpy").channels.items():
        np.testing.assert_allclose(frame.channels[name], expected, rtol=2e-3, atol=2e-3, err_msg=name)


def make_fullscreen_triangles(count, seed=0):
    """Return `count` intersecting triangles that each cover the viewport and need clipping."""
    noise = np.random.default_rng(seed).normal(size=(count, 3, 3)) * [1, 1, 0.3]
    return make_triangle_soup(np.array([[-9e4, -9e4, -3], [9e4, -9e4, -3], [0, 9e4, -3]]) + noise)


@pytest.mark.parametrize("seed", range(6))
def test_random_scene_matches_numpy_at_any_thread_count(seed):
    source = make_random_document(seed, max_size=160)
    frame = ndotl.render(source, threads=1)
    assert_matches_numpy(frame, source)
    assert_frames_equal(frame, ndotl.render(source, threads=3))


@pytest.mark.parametrize("order", [1, -1])
def test_fullscreen_triangle_occludes_only_farther_geometry(order):
    tilted = make_wall(3, **make_emissive_material(RED)) | {"rotation": [0, 20, 0]}
    objects = [tilted, make_wall(3, **make_emissive_material(GREEN)), make_wall(4, **make_emissive_material(BLUE))]
    color = render_scene("compiled", objects[::order], size=SIZE, samples=4).color[..., :3]
    assert (color[:, :101] == RED).all() and (color[:, 102:] == GREEN).all()


@pytest.mark.parametrize(("depth_test", "expected"), [("less", RED), ("less_equal", GREEN)])
def test_fullscreen_triangle_respects_depth_ties(depth_test, expected):
    objects = [make_wall(**make_emissive_material(RED)), make_wall(**make_emissive_material(GREEN))]
    pipeline = {"passes": [{"depth_test": depth_test}]}
    assert (render_scene("compiled", objects, pipeline=pipeline, size=SIZE).color[..., :3] == expected).all()


def test_fullscreen_alpha_tested_triangle_does_not_occlude():
    objects = [make_wall(2, color=[1, 1, 1, 0], alpha="mask"), make_wall(3, **make_emissive_material(BLUE))]
    assert (render_scene("compiled", objects, size=SIZE).color[..., :3] == BLUE).all()


def test_sliver_keeps_samples_at_tile_corners():
    """Each one passes within a pixel of (128, 64), where four tiles meet."""
    rng = np.random.default_rng(0)
    midpoints, direction = (
        np.array([128, 64]) + rng.uniform(-1, 1, (40, 1, 2)),
        rng.choice([-1, 1], (40, 1, 2)) * [128, 64],
    )
    vertices = midpoints + np.array([[-1], [1], [1]]) * direction + rng.normal(size=(40, 3, 2)) * 0.3
    additive = {"raster": {"cull": "none"}, "passes": [{"blend": "add", "depth_test": "always"}]}
    objects = [{"mesh": make_triangle_soup(pixels_to_world(vertices)), "material": make_emissive_material(RED)}]
    source = make_document(objects, camera=make_pixel_camera(256, 128), pipeline=additive, size=(256, 128), samples=4)
    assert_matches_numpy(ndotl.render(source), source)


def test_batched_fragments_keep_their_materials():
    rng = np.random.default_rng(0)
    small_triangles = rng.uniform([-2, -1, -2], [2, 1, -1.5], (60, 30, 1, 3)) + rng.normal(size=(60, 30, 3, 3)) * 0.1
    colors = rng.random((61, 3))
    colors[0] = 0
    objects = [
        {"mesh": make_triangle_soup(triangles), "material": make_emissive_material(colors[i + 1].tolist())}
        for i, triangles in enumerate(small_triangles)
    ]
    frame = render_scene("compiled", objects, size=SIZE, channels=["color", "object_id"])
    assert len(np.unique(frame.object_id)) == len(colors)
    np.testing.assert_allclose(frame.color[..., :3], colors[frame.object_id], atol=1e-6)


@pytest.mark.parametrize("blend", ["replace", "add"])
def test_shading_location_is_independent_of_underlying_samples(engine, blend):
    """The strip covers two samples of each pixel in column 4, but not its centre. The wall lies under only one."""
    strip = make_triangle_soup(
        pixels_to_world([[4.55, -99], [4.55, 99], [4.99, 0]]), colors=[[0, 0, 0], [0, 0, 0], [1, 1, 1]]
    )
    overlay = {"lighting": "unlit", "passes": [{"depth_test": "always", "blend": blend}]}
    underlay = {
        "mesh": make_triangle_soup(pixels_to_world([[4.75, -99], [4.75, 99], [99, 0]])),
        "material": make_emissive_material(RED),
    }
    settings = {"camera": make_pixel_camera(8, 8), "size": 8, "samples": 4}
    baseline, over = (
        render_scene(engine, [*others, {"mesh": strip, "pipeline": overlay}], **settings).color[:, 4, 1]
        for others in ([], [underlay])
    )
    assert (baseline > 0).all()
    np.testing.assert_allclose(over, baseline, rtol=1e-6)


def test_gouraud_vertex_colors_update_with_light():
    objects = [{"mesh": "sphere", "position": [0, 0, -1]}, make_wall(3) | {"pipeline": {"interpolation": "phong"}}]
    first, second = (
        make_document(objects, [{"direction": direction}], pipeline={"interpolation": "gouraud"}, size=SIZE)
        for direction in ([1, 0, -1], [-1, -1, -1])
    )
    renderer = ndotl.Renderer(first)
    assert_matches_numpy(renderer.render(), first)
    assert_matches_numpy(renderer.render({"scene.lights.0.direction": [-1, -1, -1]}), second)


@pytest.mark.parametrize(("scale", "swizzle"), [(0.5, [0, 1, 2]), (0.25, [0, 1, 2]), (0.25, [2, 1, 0])])
def test_stages_with_same_name_get_separate_kernels(scale, swizzle):
    class Edited(ndotl.Lighting):
        def indirect(self, surface, environment):
            return surface.albedo[..., swizzle] * scale

    color = np.array([0.2, 0.4, 0.8])
    frame = render_scene("compiled", [make_wall(color=color.tolist())], pipeline={"lighting": Edited()})
    assert frame.color[9, 9, :3] == pytest.approx(color[swizzle] * scale)


@pytest.mark.parametrize("samples", [1, 4])
def test_numpy_fallback_shades_compiled_visibility_buffer(samples):
    class Sorting(ndotl.Lighting):
        def indirect(self, surface, environment):
            return np.sort(surface.albedo, axis=-1)

    masked = make_wall(2, 3, texture=np.random.default_rng(0).integers(0, 256, (4, 4, 4), np.uint8), alpha="mask")
    objects = [masked, {"mesh": "torus", "position": [0, 0, -2], "rotation": [50, 0, 0], "scale": 2}]
    source = make_document(objects, pipeline={"lighting": Sorting()}, size=(70, 40), samples=samples)
    with pytest.warns(ndotl.Notice, match="sort"):
        assert_matches_numpy(ndotl.render(source), source)


def test_frame_is_rerendered_after_buffer_overflow(monkeypatch):
    exhausted, grow_buffers = set(), CpuBackend.grow_buffers

    def record_and_grow(backend, frame_state):
        overflows = {
            "pages": frame_state[FrameSlot.PAGES] * PAGE_WORDS >= len(backend.reserve_buffer("pages", 0)),
            "clipped_triangles": frame_state[FrameSlot.CLIPPED_TRIANGLES] > backend.clipped_triangles,
            "layers": frame_state[FrameSlot.LAYER_OVERFLOW],
        }
        exhausted.update(name for name, overflowed in overflows.items() if overflowed)
        grow_buffers(backend, frame_state)

    monkeypatch.setattr(CpuBackend, "grow_buffers", record_and_grow)
    pane = make_emissive_material(RED, 0.1) | {"alpha": "blend"}
    glass = [make_wall(1 + index / 10, **pane) for index in range(9)]
    source = make_document(
        [{"mesh": make_fullscreen_triangles(4000), "material": make_emissive_material(BLUE)}, *glass], size=(130, 40)
    )
    renderer = ndotl.Renderer(source, threads=3)
    frame, transmittance = renderer.render(), 0.9**9
    assert exhausted == {"pages", "clipped_triangles", "layers"}
    np.testing.assert_allclose(frame.color.reshape(-1, 4) - [1 - transmittance, 0, transmittance, 1], 0, atol=1e-5)
    assert_frames_equal(frame, renderer.render())


def test_renderer_recovers_after_interrupt_during_overflow(monkeypatch):
    renderer = ndotl.Renderer(make_document([{"mesh": make_fullscreen_triangles(1500)}], channels=["triangle_id"]))
    run_kernels = _CpuRenderPass._run_kernels

    def run_then_interrupt(*arguments):
        run_kernels(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_CpuRenderPass, "_run_kernels", run_then_interrupt)
        renderer.render()
    assert (renderer.render({"scene.camera.rotation": [0, 180, 0]}).triangle_id == -1).all()


def test_run_parallel_joins_workers_on_interrupt():
    finished = []

    def run_task(thread_index):
        if thread_index == 0:
            raise KeyboardInterrupt
        finished.append(sum(range(200_000)))

    with pytest.raises(KeyboardInterrupt):
        threads.run_parallel(run_task, 3)
    assert len(finished) == 2


def test_concurrent_renderers_share_kernels():
    sources = [make_random_document(seed, max_size=160) for seed in range(4)]

    def render_frames(source):
        renderer = ndotl.Renderer(source, threads=3)
        return [renderer.render() for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        for source, rendered in zip(sources * 2, pool.map(render_frames, sources * 2), strict=True):
            baseline = ndotl.render(source, threads=1)
            for frame in rendered:
                assert_frames_equal(frame, baseline)
