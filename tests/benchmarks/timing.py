"""Timing helpers that the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
NDOTL_COMMAND = [sys.executable, "-m", "ndotl"]


def measure_median_ms(function, repeats=5):
    """Return the median duration of `repeats` calls, in milliseconds."""
    return np.median([_time_call(function) for _ in range(repeats)])


def compare_frame_times(first, second, eye, frames=8):
    """Return each renderer's median frame time over three interleaved rounds, with the camera jittered about `eye`."""
    path = (np.array(eye) * np.random.default_rng().uniform(0.97, 1.03, (3, frames, 3))).tolist()
    first(eye), second(eye)
    return np.median(
        [[_time_frames(render, positions) for render in (first, second)] for positions in path], axis=(0, 2)
    )


def make_camera_callback(renderer):
    return lambda position: renderer.render({"scene.camera.position": position})


def compute_mismatch_fraction(first, second, levels):
    return (np.abs(first[..., :3].astype(int) - second[..., :3]).max(-1) > levels).mean()


def measure_subprocess(command, **options):
    """Run `command`; return its duration in milliseconds, its peak memory in megabytes and its output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, output
    return (time.perf_counter() - start) * 1e3, usage.ru_maxrss / 1024, output


def _time_call(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - start) * 1e3


def _time_frames(render, positions):
    time.sleep(0.05)  # lets the other renderer's threads go idle
    return [_time_call(render, position) for position in positions]
