"""A refitted hierarchy gives the hits of a new one."""

import numpy as np
import pytest

from ndotl.bvh.construction import build_hierarchy
from ndotl.bvh.refit import HierarchyCache
from ndotl.bvh.traversal import create_traversal_shader

RAY_COUNT = 500


def trace_rays(hierarchy):
    rng = np.random.default_rng(1)
    origins, directions = rng.normal(size=(2, RAY_COUNT, 3)).astype(np.float32)
    scalars = np.float32(np.inf), np.float32(0), np.int32(0), np.int32(1), np.int32(0)
    columns = (np.full((RAY_COUNT, 1), each) for each in scalars)
    return create_traversal_shader(hierarchy).function(None, hierarchy, origins * 0.5, directions, *columns)


@pytest.mark.parametrize("triangle_count", [5, 3000])
def test_hits_equal_those_of_a_new_hierarchy(triangle_count):
    rng, cache = np.random.default_rng(0), HierarchyCache()
    triangles = np.arange(3 * triangle_count, dtype=np.int32).reshape(-1, 3)
    tags = np.arange(triangle_count, dtype=np.int32) << 4 | 1
    corners = rng.normal(size=(triangle_count, 1, 8)) + rng.normal(size=(triangle_count, 3, 8)) * triangle_count**-0.3
    vertices = corners.reshape(-1, 8).astype(np.float32)
    bent, invalid = vertices + np.sin(vertices[:, 1:2]) / 4, vertices.copy()
    invalid[0] = np.nan
    previous = cache.update_hierarchy(vertices, triangles, tags, 4)
    steps = [(bent, True), (vertices + 0.5, True), (invalid, False), (vertices, False)]
    for moved, is_refitted in steps + [(rng.permutation(vertices), False)] * (triangle_count > 8):
        hierarchy = cache.update_hierarchy(moved, triangles, tags, 4)
        assert (hierarchy is previous) == is_refitted
        actual, expected = trace_rays(previous := hierarchy), trace_rays(build_hierarchy(moved, triangles, tags, 4))
        assert expected[1].any() and all(map(np.array_equal, actual, expected, strict=True))
