"""Presents a GPU's varyings to the core's `SurfaceInteraction` as a `Hit`.

A fragment and its neighbours to the right and below form a triangle, on which a varying v has the values v, v + ddx(v)
and v + ddy(v). The core's formulas hold for that triangle too, and simplify to the varyings and their derivatives.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ndotl.ir import BATCH_LENGTH, Array, create_input
from ndotl.ir.symbol import convert_to_symbol
from ndotl.stages.values import Fragment
from ndotl.tools.export.engine import ENGINE_CAMERA
from ndotl.tools.export.uniforms import trace_external_call


def create_quad_hit(read_varying: Callable[[str], Array], facing: Array, is_affine: bool) -> Any:
    def differentiate(value: Array) -> list[Array]:
        width = value.shape[-1]
        return [trace_external_call(function, width, (value, width)) for function in ("ddx", "ddy_down")]

    def fetch_vertices(name: str) -> tuple[Array, ...]:
        value = read_varying(name)
        return value, *(value + derivative for derivative in differentiate(value))

    position, position_name = read_varying("ray_position"), "affine_position" if is_affine else "ray_position"
    pixel = create_input("pixel_center", (BATCH_LENGTH, 2))
    face_normal = trace_external_call("triangle_normal", 3, (position, 3)) * facing
    center, *neighbours = (
        Fragment(
            weights=convert_to_symbol(np.broadcast_to(weights, (BATCH_LENGTH, 3))),
            pixel=pixel,
            face_normal=face_normal,
            normal=lambda: read_varying("normal"),
            first_normal=lambda: read_varying("first_normal"),
        )
        for weights in np.eye(3, dtype=np.float32)
    )
    triangle = SimpleNamespace(
        fetch_varying=lambda vertex_format, name: fetch_vertices(name),
        positions=fetch_vertices(position_name),
        uvs=fetch_vertices("uv"),
        edges=differentiate(read_varying(position_name)),
        face_normal=face_normal,
        draw=np.zeros(1, np.int32),
    )
    return SimpleNamespace(
        triangle=triangle,
        camera=SimpleNamespace(projection=ENGINE_CAMERA),
        pixel=pixel,
        direction=trace_external_call("camera_ray", 3, (position, 3)),
        facing=facing,
        fragment=center,
        unclamped_fragment=center,
        neighbours=[SimpleNamespace(unclamped_fragment=fragment) for fragment in neighbours],
        centroid_offset=None,
    )
