"""How time and memory grow with threads, triangles, pixels, objects and lights."""

import sys

import numpy as np
from scenes import EYE, FORWARD, HD, TIMED, make_document, make_lights, make_object_grid, make_sphere
from timing import compare_frame_times, make_camera_callback, measure_median_ms, measure_subprocess

import ndotl
from ndotl.codegen.llvm.compiler import Kernel

SIZES = {
    "1M triangles": lambda: make_document(make_object_grid(make_sphere(200, 100)), EYE, HD),
    "10M triangles": lambda: make_document(make_object_grid(make_sphere(640, 313)), EYE, HD),
    "2.4K": lambda: make_document(make_object_grid(make_sphere(64, 32)), EYE, [2432, 1368]),
    "8K": lambda: make_document(make_object_grid(make_sphere(64, 32)), EYE, [7680, 4320]),
    "8K, 4 samples": lambda: make_document(make_object_grid(make_sphere(64, 32)), EYE, [7680, 4320], samples=4),
    "2,000 objects": lambda: make_document(make_object_grid(make_sphere(12, 6), side=45, step=0.16), EYE, HD),
    "20,000 objects": lambda: make_document(make_object_grid(make_sphere(12, 6), side=142, step=0.05), EYE, HD),
    "20 lights": lambda: make_document(
        make_object_grid(make_sphere(64, 32)), EYE, HD, make_lights(19, np.random.default_rng(0)), passes=FORWARD
    ),
    "200 lights": lambda: make_document(
        make_object_grid(make_sphere(64, 32)), EYE, HD, make_lights(199, np.random.default_rng(0)), passes=FORWARD
    ),
}


def report_thread_scaling(name):
    render_serial, render_parallel = (
        make_camera_callback(ndotl.Renderer(TIMED[name](), threads=count)) for count in (1, 2)
    )
    serial_ms, parallel_ms = compare_frame_times(render_serial, render_parallel, EYE, frames=40)
    kernel_times, call_kernel = [], Kernel.__call__
    Kernel.__call__ = lambda *arguments: kernel_times.append(measure_median_ms(lambda: call_kernel(*arguments), 1))
    overhead_ms = np.median([measure_median_ms(lambda: render_serial(EYE), 1) - kernel_times[-1] for _ in range(15)])
    Kernel.__call__ = call_kernel
    print(
        f"{name:10} 1 thread {serial_ms:6.2f} ms   2 threads {parallel_ms:6.2f} ms   {serial_ms / parallel_ms:.2f}x   "
        f"outside the parallel kernel {overhead_ms:.2f} ms, {overhead_ms / serial_ms:.1%}"
    )


def report_frame_times(name):
    scene = SIZES[name]()
    ndotl.render(TIMED["field"]() | {"pipeline": scene["pipeline"]}, {"output.samples": scene["output"]["samples"]})
    renderers = []
    first_frame_ms = measure_median_ms(lambda: renderers.append(ndotl.Renderer(scene)) or renderers[0].render(), 1)
    later_ms = measure_median_ms(lambda: make_camera_callback(renderers[0])(EYE))
    print(f"first frame {first_frame_ms:7.0f} ms   later frames {later_ms:7.1f} ms", end="")


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(report_frame_times(sys.argv[1]))
    for name in SIZES:  # first, since a child's peak memory starts at its parent's
        _, megabytes, output = measure_subprocess([sys.executable, __file__, name])
        print(f"{name:15} {output}   peak {megabytes:5.0f} MB", flush=True)
    for name in "field", "lights", "dense", "textured", "msaa":
        report_thread_scaling(name)
