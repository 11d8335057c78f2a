"""Unlit rectangles, whose pixels are known exactly."""

import warnings

import numpy as np

import ndotl

CAMERA = {"position": [0, 0, 4], "look_at": [0, 0, 0], "orthographic": 2}


def make_rectangle(color=1.0, scale=1.0, position=(0, 0, 0), alpha=1.0, **keys):
    material = {"color": [*np.broadcast_to(color, 3).astype(float).tolist(), alpha]}
    material["alpha"] = "opaque" if alpha == 1 else "blend"
    return {"mesh": "quad", "scale": scale, "position": list(position), "material": material, **keys}


def render_color(engine, effects, objects, size=64, camera=CAMERA, background="transparent"):
    source = {
        "pipeline": {"lighting": "unlit", "effects": effects},
        "scene": {"camera": camera, "lights": [], "objects": objects, "background": background},
        "output": {"size": size, "samples": 1, "channels": ["color"]},
    }
    with warnings.catch_warnings(action="error", category=ndotl.Notice):  # a fallback would hide the compiled path
        return ndotl.render(source, engine=engine).color


def downsample(image, factor):
    height, width, components = image.shape
    return image.reshape(height // factor, factor, width // factor, factor, components).mean(axis=(1, 3))
