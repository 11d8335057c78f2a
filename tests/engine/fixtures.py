"""Small scenes, and brute-force reference implementations of their expected images."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import ndotl

AOV_CHANNELS = ["depth", "normal", "view_normal", "position", "albedo", "barycentric", "uv", "object_id", "triangle_id"]
ORIGIN_CAMERA = {"position": [0, 0, 0], "rotation": [0, 0, 0], "fov": 90}
HEADLIGHT = {"type": "directional", "direction": [0, 0, -1]}
OVERDRAW_PIPELINE = {"raster": {"cull": "none"}, "passes": [{"blend": "add", "depth_test": "always"}]}
SAMPLE_OFFSETS = {1: [(0, 0)], 4: [(-2 / 16, -6 / 16), (6 / 16, -2 / 16), (-6 / 16, 2 / 16), (2 / 16, 6 / 16)]}

random_generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def make_document(
    objects=(), lights=(), camera=ORIGIN_CAMERA, pipeline=None, size=64, samples=1, channels=("color",), **scene
):
    return {
        "pipeline": pipeline or {},
        "scene": {"camera": camera, "lights": list(lights), "objects": list(objects), **scene},
        "output": {"size": size, "samples": samples, "channels": list(channels)},
    }


def render_scene(engine, *arguments, plugins=(), **keywords):
    return ndotl.render(make_document(*arguments, **keywords), engine=engine, plugins=plugins)


def make_wall(depth=2, side=100, **material):
    return {"mesh": "quad", "position": [0, 0, -depth], "scale": side, "material": material}


def make_emissive_material(color, alpha=1, **material):
    """Return a material that is equivalent to unlit in a scene without lights, and needs no extra kernel."""
    return {"color": [0, 0, 0, alpha], "emission": color, **material}


def make_triangle_soup(vertices, **attributes):
    """Return a mesh whose triangles share no vertices."""
    positions = np.reshape(vertices, (-1, 3))
    return {"positions": positions, "triangles": np.arange(len(positions)).reshape(-1, 3), **attributes}


def make_pixel_camera(width, height):
    """Return an orthographic camera in which `pixels_to_world` maps to the given pixel coordinates."""
    return {"position": [width / 2, -height / 2, 10], "rotation": [0, 0, 0], "orthographic": height}


def pixels_to_world(points):
    points = np.asarray(points, float)
    return np.stack([points[..., 0], -points[..., 1], np.zeros(points.shape[:-1])], axis=-1)


def normalize_vectors(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def generate_camera_rays(width=64, height=64, fov=90):
    """Return the point at depth 1 on each pixel's ray, for `ORIGIN_CAMERA`."""
    y, x = np.indices((height, width)) + 0.5
    step = 2 * np.tan(np.radians(fov) / 2) / height
    return np.stack([(x - width / 2) * step, (height / 2 - y) * step, -np.ones_like(x)], axis=-1)


def cast_rays(vertices, directions, near=0, far=np.inf):
    """Return each ray's nearest triangle index (−1 for a miss), depth and barycentric weights, by brute force."""
    ids, depth, weights = np.full(directions.shape[:2], -1), np.full(directions.shape[:2], np.inf), 0 * directions
    for index, triangle in enumerate(np.asarray(vertices, float)):
        unnormalized = directions @ np.linalg.inv(triangle)
        distance = 1 / unnormalized.sum(axis=-1)
        hit = (unnormalized >= 0).all(axis=-1) & (distance >= near) & (distance <= far) & (distance < depth)
        ids[hit], depth[hit], weights[hit] = index, distance[hit], (unnormalized * distance[..., None])[hit]
    return ids, np.where(ids < 0, 0, depth), weights


def compute_interior_mask(ids):
    """Return a mask of the pixels whose eight neighbours all have the same value in `ids`."""
    padded = np.pad(ids, 1, mode="edge")
    return (np.lib.stride_tricks.sliding_window_view(padded, (3, 3)) == ids[..., None, None]).all(axis=(-1, -2))


def make_showcase_document(**keywords):
    """Return a lit, textured scene with a blended surface, a clipped floor and several tiles."""
    texture = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    objects = [
        {"mesh": "plane", "position": [0, -0.5, 0], "material": {"texture": texture}},
        {"mesh": "torus", "rotation": [40, 0, 20], "material": {"texture": texture}},
        {"mesh": "sphere", "position": [0.5, 0, 0.5], "material": {"color": [0.2, 0.4, 1, 0.6], "alpha": "blend"}},
    ]
    lights = [{"direction": [-1, -2, -1]}, {"type": "spot", "position": [1, 2, 1], "look_at": [0, 0, 0], "angle": 60}]
    settings = {"size": [150, 90], "samples": 4, "channels": ["image", "color"], "ambient": 0.1} | keywords
    return make_document(objects, lights, {"position": [0, 0.7, 2]}, {"lighting": "blinn_phong"}, **settings)


def assert_frames_equal(frame, other):
    assert list(frame.channels) == list(other.channels)
    for name, array in frame.channels.items():
        np.testing.assert_array_equal(array, other.channels[name], err_msg=name)


def start_python(*arguments, **environment):
    """Start an interpreter that can import this file as `engine.fixtures`."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | {name: str(value) for name, value in environment.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, text=True, **pipes)


def wait_for_output(process):
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output
