"""CPU time of amodal annotations, against a frame for each object. Usage: amodal_masks.py MODEL"""

import sys
import time

import numpy as np

import ndotl

REPEAT_COUNT = 3


def measure_milliseconds(function):
    function()
    start = time.process_time()
    for _ in range(REPEAT_COUNT):
        function()
    return (time.process_time() - start) / REPEAT_COUNT * 1000


def main(model):
    rng = np.random.default_rng(0)
    objects = [
        {"mesh": model, "fit": 1, "position": rng.uniform(-2, 2, 3), "rotation": rng.uniform(0, 360, 3)}
        for _ in range(50)
    ]
    scene = {"objects": objects, "camera": {"position": [0, 0, 6], "look_at": [0, 0, 0]}}
    renderer = ndotl.Renderer({"scene": scene, "output": {"size": [640, 480], "channels": ["object_id"]}}, threads=1)
    for name, function in {
        "object_id": renderer.render,
        "annotate_objects": renderer.annotate_objects,
        "a frame for each object": lambda: [renderer.render({"scene.objects": [item]}) for item in objects],
    }.items():
        print(f"{name:25}{measure_milliseconds(function):7.1f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
