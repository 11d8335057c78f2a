"""Overdraw up to the limits and past them."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ndotl
from engine.fixtures import make_document, make_pixel_camera, make_triangle_soup
from ndotl import limits

# Compiled code cannot be interrupted, so a subprocess with resource limits detects a late rejection.
OVERDRAW_SCRIPT = """
import resource, sys
import numpy as np
import ndotl

count, size, alpha = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))  # unlike a timeout, CPU time does not depend on load
mesh = {"positions": [[-1, -1, 0], [3, -1, 0], [-1, 3, 0]], "triangles": np.tile([0, 1, 2], (count, 1))}
camera = {"position": [0, 0, 3], "orthographic": 2}
scene = {"camera": camera, "objects": [{"mesh": mesh, "material": {"alpha": alpha}}]}
try:
    ndotl.render({"scene": scene, "output": {"size": size}}, threads=1)  # a worker would spin-wait
except ndotl.Error as error:
    print(error)
"""


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("count", [2, 5, 17, 300, limits.LAYERS])
def test_shuffled_layers_blend_back_to_front(count, samples):
    """Each layer covers the columns left of its own edge, so that neighbouring pixels have different layer counts."""
    rng, width = np.random.default_rng(count), 12
    depths, edges = rng.permutation(count) // 2 / count, rng.integers(1, width + 1, count)  # pairs tie in depth
    colors = np.column_stack([rng.random((count, 3)), np.full(count, min(0.5, 4 / count))]).astype(np.float32)
    vertices = [[[edge, -50, z], [edge, 50, z], [-100, 0, z]] for edge, z in zip(edges, depths, strict=True)]
    layers = {"mesh": make_triangle_soup(vertices, colors=np.repeat(colors, 3, axis=0)), "material": {"alpha": "blend"}}
    frame = ndotl.render(
        make_document([layers], [], make_pixel_camera(width, 2), {"lighting": "unlit"}, [width, 2], samples)
    )

    expected = np.zeros((width, 3))
    for layer in np.argsort(depths, kind="stable"):
        covered = expected[: edges[layer]]
        covered += colors[layer, 3] * (colors[layer, :3] - covered)
    np.testing.assert_allclose(frame.color[..., :3], [expected] * 2, atol=2e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
@pytest.mark.parametrize(
    ("count", "size", "alpha", "limit"),
    [
        (limits.LAYERS + 1, 1024, "blend", limits.LAYERS),
        (limits.TILE_ENTRIES // (64 * 128) + 1, 4096, "opaque", limits.TILE_ENTRIES),
    ],
)
def test_overdraw_past_limit_is_rejected_within_cpu_and_memory_limits(count, size, alpha, limit):
    command = [sys.executable, "-c", OVERDRAW_SCRIPT, str(count), str(size), alpha]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each OpenBLAS thread reserves address space
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert f"the limit of {limit:,}" in result.stdout, result.stderr
