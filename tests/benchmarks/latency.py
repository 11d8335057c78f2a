"""Latency of a new process, a first render and an edited plugin."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from scenes import EYE, HD, make_document, make_object_grid, make_sphere
from timing import NDOTL_COMMAND, compare_frame_times, make_camera_callback, measure_median_ms, measure_subprocess

import ndotl

BARE_MODERNGL = """
import scenes
from opengl import OpenGL
from PIL import Image
Image.fromarray(OpenGL(scenes.TIMED["sphere"]()).render()).save("gl.png")
"""
SPHERE_PIPELINE = """
pipeline: {lighting: blinn_phong}
scene:
  camera: {position: [0, 0.2, 1.5], fov: 45}
  ambient: [0.03, 0.03, 0.04]
  lights: [{type: directional, direction: [-1, -2, -1], intensity: 0.6}]
  objects: [{mesh: sphere}]
"""
PLUGIN_SOURCE = """
from dataclasses import dataclass
import numpy as np
import ndotl
from ndotl.shading import dot, normalize, saturate

@dataclass(frozen=True)
class Mine(ndotl.Lighting):
    def direct(self, surface, light):
        n_dot_l = dot(surface.normal, light.direction)
        highlight = saturate(dot(surface.normal, normalize(light.direction + surface.view))) ** surface.shininess
        highlight = np.where(n_dot_l > 0, highlight, EDIT)
        return light.radiance * (surface.albedo * saturate(n_dot_l) + surface.specular * highlight)

@ndotl.hookimpl
def ndotl_stages():
    return {"mine": Mine}
"""


def benchmark_startup(directory):
    def measure_command(command):
        return np.median([measure_subprocess(command, cwd=directory)[0] for _ in range(9)])

    render = [*NDOTL_COMMAND, "render", "sphere.yaml", "-o", "ndotl.png"]
    print(f"first render, empty cache    {measure_subprocess(render, cwd=directory)[0]:6.0f} ms")
    ndotl_ms, peer_ms = measure_command(render), measure_command([sys.executable, "-c", BARE_MODERNGL])
    print(
        f"ndotl render, warm cache     {ndotl_ms:6.0f} ms   moderngl script {peer_ms:.0f} ms   "
        f"{ndotl_ms / peer_ms:.2f}x as long"
    )
    for command in "--help", "list":
        print(f"ndotl {command:22} {measure_command([*NDOTL_COMMAND, command]):6.0f} ms")


def benchmark_plugins(directory):
    plugin, edits = directory / "mine.py", iter(range(100))

    def edit_and_render():
        plugin.write_text(PLUGIN_SOURCE.replace("EDIT", str(next(edits) / 1000)))
        ndotl.render(directory / "sphere.yaml", {"pipeline.lighting": "mine"}, plugins=[plugin])

    edit_and_render()
    print(f"edited plugin to a new frame {measure_median_ms(edit_and_render):6.0f} ms")
    plugin.write_text(PLUGIN_SOURCE.replace("EDIT", "0"))
    scenes = (
        make_document(make_object_grid(make_sphere(64, 32)), EYE, HD, lighting=name) for name in ("mine", "blinn_phong")
    )
    plugin_ms, builtin_ms = compare_frame_times(
        *(make_camera_callback(ndotl.Renderer(scene, plugins=[plugin])) for scene in scenes), EYE, frames=30
    )
    print(
        f"Blinn-Phong as a plugin      {plugin_ms:6.2f} ms   built in {builtin_ms:.2f} ms   "
        f"{plugin_ms / builtin_ms - 1:+.1%}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["NDOTL_CACHE"] = name
        (Path(name) / "sphere.yaml").write_text(SPHERE_PIPELINE)
        benchmark_startup(Path(name))
        benchmark_plugins(Path(name))
