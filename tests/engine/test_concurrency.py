"""Threads, processes and their shared kernel cache."""

import hashlib
import math
import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import ndotl
from engine.fixtures import (
    AOV_CHANNELS,
    assert_frames_equal,
    make_document,
    make_showcase_document,
    make_triangle_soup,
    make_wall,
    start_python,
    wait_for_output,
)
from ndotl.backends.cpu.threads import submit_task

VIEWS = [{"scene.camera.position.0": x} for x in range(6)]
RENDER_SCRIPT = """
import logging, ndotl
from engine.fixtures import make_document, make_wall
logging.basicConfig(level="INFO")
print("depth", ndotl.render(make_document([make_wall()], size=4, channels=["depth"])).depth.sum())
"""
PLUGIN_SOURCE = """
import ndotl

class Red(ndotl.Lighting):
    def indirect(self, surface, environment):
        return surface.albedo * (1, 0, 0)

@ndotl.hookimpl
def ndotl_stages():
    return {"red": Red}
"""

requires_fork = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


@pytest.fixture(scope="module")
def expected():
    renderer = ndotl.Renderer(make_showcase_document(), threads=1)
    return [renderer.render(view) for view in VIEWS]


@pytest.mark.parametrize("min_seconds_per_thread", [1e-12, math.inf], ids=["all threads", "decreasing threads"])
@pytest.mark.parametrize("threads", [2, 3, 16])
def test_output_is_identical_at_any_thread_count(expected, threads, min_seconds_per_thread, monkeypatch):
    monkeypatch.setattr("ndotl.backends.cpu.backend._MIN_SECONDS_PER_THREAD", min_seconds_per_thread)
    renderer = ndotl.Renderer(make_showcase_document(), threads=threads)
    for view, frame in zip(VIEWS, expected, strict=True):
        assert_frames_equal(renderer.render(view), frame)


def test_short_frames_wake_fewer_workers_until_resize(monkeypatch):
    monkeypatch.setattr("ndotl.backends.cpu.backend._MIN_SECONDS_PER_THREAD", math.inf)
    renderer = ndotl.Renderer(make_document([make_wall()], channels=["depth"]), threads=8)

    def count_woken_workers(size):
        with mock.patch("ndotl.backends.cpu.threads.submit_task", wraps=submit_task) as submit_spy:
            renderer.render({"output.size": size})
        return submit_spy.call_count

    assert [count_woken_workers(size) for size in (8, 8, 8, 8, 8, 256)] == [7, 3, 1, 0, 0, 7]


@pytest.mark.parametrize("alpha", ["opaque", "blend"])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_depth_ties_keep_submission_order_across_threads(alpha, threads):
    count = 30_000
    colors = np.repeat(np.arange(count) / count, 9).reshape(-1, 3)
    mesh = make_triangle_soup([[[-1, -1, -2], [1, -1, -2], [0, 1, -2]]] * count, colors=colors)
    mesh["positions"] = mesh["positions"] * np.where(np.arange(count) % 100 == 99, 1, 0).repeat(3)[:, None]
    scene = make_document(
        [{"mesh": mesh, "material": {"alpha": alpha}}], size=8, ambient=1, channels=["color", *AOV_CHANNELS]
    )
    frame = ndotl.render(scene, threads=threads)
    assert (frame.triangle_id[4, 4], frame.color[4, 4, 0]) == (count - 1, pytest.approx(colors[-1, 0]))


def test_engines_agree(expected):
    frame = ndotl.render(make_showcase_document(), VIEWS[1], engine="numpy")
    np.testing.assert_allclose(frame.color, expected[1].color, atol=2e-3)
    np.testing.assert_allclose(frame.image.astype(int), expected[1].image, atol=1)


@pytest.mark.parametrize("shared_renderer", [False, True])
def test_concurrent_renders_match_serial(expected, shared_renderer):
    render = (
        ndotl.Renderer(make_showcase_document()).render
        if shared_renderer
        else lambda view: ndotl.render(make_showcase_document(), view)
    )
    with ThreadPoolExecutor(4) as pool:
        for frame, other in zip(pool.map(render, VIEWS * 4), expected * 4, strict=True):
            assert_frames_equal(frame, other)


@pytest.mark.parametrize("method", [pytest.param("fork", marks=requires_fork), "spawn"])
def test_renderer_with_plugin_file_works_in_subprocess(expected, method, tmp_path):
    (tmp_path / "red.py").write_text(PLUGIN_SOURCE)
    renderer = ndotl.Renderer(make_showcase_document(), plugins=[tmp_path / "red.py"])
    red = {"pipeline.lighting": "red"}
    local = renderer.render(red)
    assert local.color[..., 0].any() and not local.color[..., 1].any()
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        for frame, other in zip(
            pool.map(renderer.render, [VIEWS[2], red], timeout=120), [expected[2], local], strict=True
        ):
            assert_frames_equal(frame, other)


def test_pickled_renderer_renders_identically(engine):
    renderer = ndotl.Renderer(make_showcase_document(), engine=engine)
    frame = renderer.render()
    assert_frames_equal(pickle.loads(pickle.dumps(renderer)).render(), frame)


@requires_fork
def test_fork_during_concurrent_render(expected):
    renderer, done = ndotl.Renderer(make_showcase_document(), threads=3), threading.Event()

    def render_until_done():
        while not done.is_set():
            renderer.render({"scene.objects.1.scale": np.random.default_rng().uniform(1, 2)})

    thread = threading.Thread(target=render_until_done)
    thread.start()
    try:
        for view, frame in zip(VIEWS, expected, strict=True):
            child = multiprocessing.get_context("fork").Process(
                target=lambda view, frame: assert_frames_equal(renderer.render(view), frame), args=(view, frame)
            )
            child.start()
            child.join(60)
            child.kill()
            assert child.exitcode == 0
    finally:
        done.set()
        thread.join()


def test_kernel_cache_recompiles_corrupt_entries(tmp_path):
    def run_script():
        return wait_for_output(start_python("-c", RENDER_SCRIPT, NDOTL_CACHE=tmp_path))

    def hash_cache_files():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in tmp_path.rglob("*") if path.is_file()}

    workers = [start_python("-c", RENDER_SCRIPT, NDOTL_CACHE=tmp_path) for _ in range(4)]
    assert all("depth 32.0" in output for output in list(map(wait_for_output, workers)))
    assert run_script() == "depth 32.0\n"
    intact_digests = hash_cache_files()
    for index, path in enumerate(intact_digests):
        code = path.read_bytes()
        path.write_bytes([b"", code[: len(code) // 2], code[:99] + bytes(200) + code[299:]][index % 3])
    assert "depth 32.0" in run_script()
    assert hash_cache_files() == intact_digests


def test_unwritable_cache_does_not_fail_render(tmp_path):
    (tmp_path / "file").touch()  # no directory can be created under it, even by root
    assert "depth 32.0" in wait_for_output(start_python("-c", RENDER_SCRIPT, NDOTL_CACHE=tmp_path / "file" / "cache"))


def test_numpy_engine_does_not_import_llvm():
    script = """
import sys, ndotl
from engine.fixtures import make_showcase_document
assert ndotl.render(make_showcase_document(channels=["image", "depth"]), engine="numpy").depth.any()
print(sorted({"llvmlite", "numba"} & set(sys.modules)))
"""
    assert wait_for_output(start_python("-c", script)) == "[]\n"


def test_thread_renders_after_main_thread_exits():
    script = """
import threading, ndotl
from engine.fixtures import assert_frames_equal, make_showcase_document
renderer = ndotl.Renderer(make_showcase_document(), threads=3)
frame = renderer.render()

def render_after_main_exits():
    threading.main_thread().join()
    assert_frames_equal(renderer.render(), frame)
    print("rendered")

threading.Thread(target=render_after_main_exits).start()
"""
    assert wait_for_output(start_python("-c", script)) == "rendered\n"
