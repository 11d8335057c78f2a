"""Ray queries on one thread, in CPU time: rays per second, and how the hierarchy's time and memory grow.

Usage: ray_queries.py [MODEL...], or `ray_queries.py scaling`. It also times embreex, if that is installed.
"""

import sys
import tracemalloc
from importlib.util import find_spec
from time import process_time

import numpy as np
from scenes import make_object_grid, make_sphere
lazy from embreex import mesh_construction, rtcore_scene

import ndotl
from ndotl.backends import evaluate_on_backend
from ndotl.ir.callables import use_shader_library
from ndotl.shading import intersect_any, intersect_closest, offset_ray_origin, sample_cosine_hemisphere
from ndotl.shading.rays import TRAVERSE

RAYS_PER_PIXEL = 16
QUERIES = {"any": intersect_any, "closest": lambda *ray: intersect_closest(*ray).distance}


def measure_cpu_seconds(function, repeats=3):
    times = []
    for _ in range(repeats):
        start = process_time()
        function()
        times.append(process_time() - start)
    return min(times)


def report_rays(name, objects):
    output = {"size": 512, "samples": 1, "channels": ["position", "normal", "depth"]}
    renderer = ndotl.Renderer({"scene": {"objects": objects}, "output": output}, threads=1)
    frame, scene = renderer.render(), renderer.frame_graph.ray_scene
    buffers = scene.context.geometry.buffers
    positions, normals = (
        np.tile(each[frame.depth > 0], (RAYS_PER_PIXEL, 1)) for each in (frame.position, frame.normal)
    )
    directions = sample_cosine_hemisphere(normals, np.random.default_rng(0).random((len(normals), 2), np.float32))
    rays = offset_ray_origin(positions, normals), directions
    with use_shader_library(scene):
        build_seconds = measure_cpu_seconds(lambda: scene.get_shaders(TRAVERSE), 1)
        megabytes = sum(table.nbytes for table in scene.get_shaders(TRAVERSE)[0].uniforms[0]) / 1e6
        print(
            f"{name}: {len(buffers.triangles):,} triangles, built in {build_seconds:.3f} s, {megabytes:.1f} MB", end=""
        )
        print(f", {evaluate_on_backend(intersect_any, *rays).mean():.0%} of {len(normals):,} rays blocked")
        for label, query in QUERIES.items():
            seconds = measure_cpu_seconds(lambda query=query: evaluate_on_backend(query, *rays))
            print(f"  {label:8} {len(normals) / seconds / 1e6:5.1f} M rays/s")
    if find_spec("embreex"):
        embree = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(embree, buffers.vertices[:, :3].copy(), buffers.triangles[:, :3].copy())
        origins = positions + 1e-4 * normals
        seconds = measure_cpu_seconds(lambda: embree.run(origins, directions, query="OCCLUDED"))
        print(f"  Embree   {len(normals) / seconds / 1e6:5.1f} M rays/s")


def report_peak_memory(objects):
    renderer = ndotl.Renderer({"scene": {"objects": objects}, "output": {"size": 8}})
    renderer.render()
    tracemalloc.start()
    renderer.frame_graph.ray_scene.get_shaders(TRAVERSE)
    print(f"  peak     {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB while building")
    tracemalloc.stop()


if __name__ == "__main__":
    if sys.argv[1:] == ["scaling"]:
        for columns, rows in (20, 10), (64, 32), (200, 100), (640, 313):
            report_rays("spheres", objects := make_object_grid(make_sphere(columns, rows)))
            report_peak_memory(objects)
    else:
        for path in sys.argv[1:]:
            report_rays(path, [{"mesh": path}])
