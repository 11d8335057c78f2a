"""A quad at the origin that faces the camera, for closed-form tests of the built-in pipeline."""

import numpy as np

import ndotl

NORMAL = VIEW = np.array([0.0, 0, -1])
TO_LIGHT = np.array([0, 0.6, -0.8])
HALFWAY = (TO_LIGHT + VIEW) / np.linalg.norm(TO_LIGHT + VIEW)
SUN = {"direction": list(-TO_LIGHT)}
CAMERA = {"position": [0, 0, -2], "fov": 20, "near": 0.5, "far": 10}


def render_shader(path, properties=None, *, size=5, space="linear", pipeline=None, quad=None, others=(), **scene):
    """Return the frame's RGBA."""
    material = {"shader": str(path), "properties": properties or {}}
    objects = [{"mesh": "quad", "material": material, **(quad or {})}, *others]
    defaults = {"coordinates": "unity", "camera": CAMERA, "ambient": "black", "lights": [SUN], "objects": objects}
    output = {"size": size, "samples": 1, "channels": ["color"], "color_space": space}
    stages = {"shadow_map": {"use": "fitted", "resolution": 128}, **(pipeline or {})}
    return ndotl.render({"pipeline": stages, "scene": defaults | scene, "output": output}, engine="numpy").color


def assert_close(actual, expected, tolerance=1e-4):
    np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), atol=tolerance, rtol=tolerance)
