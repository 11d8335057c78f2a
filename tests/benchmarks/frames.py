"""Frame times against Mesa llvmpipe rendering the same image."""

import sys

import numpy as np
from mixed_scenes import MIXED_SCENES
from opengl import OpenGL, get_context
from scenes import TIMED
from stress_scenes import STRESS_SCENES
from timing import compare_frame_times, compute_mismatch_fraction, make_camera_callback

import ndotl


def measure_speedup(name, document):
    renderer, peer = ndotl.Renderer(document), OpenGL(document)
    filtered = document["output"]["samples"] > 1 or any(
        "texture" in item.get("material", {}) for item in document["scene"]["objects"]
    )
    mismatch = compute_mismatch_fraction(renderer.render().image, peer.render(), 8 if filtered else 2)
    ndotl_ms, peer_ms = compare_frame_times(
        make_camera_callback(renderer), peer.render, document["scene"]["camera"]["position"]
    )
    print(
        f"{name:14} ndotl {ndotl_ms:7.2f} ms   llvmpipe {peer_ms:7.2f} ms   "
        f"{peer_ms / ndotl_ms:5.2f}x   {mismatch:.3%} differ",
        flush=True,
    )
    return peer_ms / ndotl_ms


if __name__ == "__main__":
    print(get_context().info["GL_RENDERER"], get_context().info["GL_VERSION"])
    for scenes in TIMED, STRESS_SCENES, MIXED_SCENES:
        if ratios := [
            measure_speedup(name, build()) for name, build in scenes.items() if name in (sys.argv[1:] or scenes)
        ]:
            print(f"geometric mean {np.exp(np.log(ratios).mean()):.2f}x, minimum {min(ratios):.2f}x\n")
