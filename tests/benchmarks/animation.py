"""An animated frame of CesiumMan against a still one, and a long video's peak memory. Usage: animation.py [FRAMES]"""

import sys
import tempfile
import time

import numpy as np
from timing import DATA_DIRECTORY, NDOTL_COMMAND, measure_subprocess

import ndotl

MODEL = DATA_DIRECTORY.parent / "gallery" / "models" / "CesiumMan.glb"
MAX_RATIO, MAX_MEGABYTES = 1.5, 1000
CAMERA = {"position": [0, 0.8, 3], "look_at": [0, 0.8, 0]}


def measure_frame_ms(studio, size):
    """Returns the median CPU time of a still frame and of an animated one, on one thread, over the same poses."""
    overrides = {"scene": {"studio": studio, "camera": CAMERA}, "scene.objects.0.animation": 0, "output.size": size}
    still, animated = [], []
    renderer = ndotl.Renderer(MODEL, overrides=overrides, threads=1)
    for scene_time in np.linspace(0, 2, 40).tolist():
        for samples in animated, still:  # the second frame repeats the pose
            start = time.process_time()
            renderer.render({"scene.time": scene_time})
            samples.append((time.process_time() - start) * 1e3)
    return np.median(still), np.median(animated)


def measure_video_megabytes(frame_count):
    with tempfile.TemporaryDirectory() as directory:
        options = "--animate", "--frames", str(frame_count), "--size", "1920x1080", "-o", f"{directory}/walk.mp4"
        return measure_subprocess([*NDOTL_COMMAND, "render", MODEL, *options])[1]


def main(frame_count):
    megabytes = measure_video_megabytes(frame_count)
    print(f"{frame_count} frames of 1080p MP4: {megabytes:.0f} MB at the peak (limit {MAX_MEGABYTES})")
    ratios = []
    for studio, size in ("neutral", [512, 512]), ("plain", [512, 512]), ("plain", [1920, 1080]):
        still, animated = measure_frame_ms(studio, size)
        ratios.append(animated / still)
        print(f"{studio:8}{size!s:13} still {still:.2f} ms, animated {animated:.2f} ms: {ratios[-1]:.2f}×")
    return int(megabytes > MAX_MEGABYTES or max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
