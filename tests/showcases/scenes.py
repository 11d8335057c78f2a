"""A 2 × 2 orthographic view of the plane z = 0, in which a pixel's position has a closed form."""

import warnings

import numpy as np

import ndotl

SIZE = 32
FRONT = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2}
WALL = {"mesh": "quad", "scale": 2}
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) * 2 / SIZE - 1, 1 - (np.arange(SIZE) + 0.5) * 2 / SIZE)
# Between its texels' centres, red is u and green is v.
_STEPS = (np.arange(64, dtype=np.float32) + 0.5) / 64
UV_RAMP = np.dstack([*np.meshgrid(_STEPS, _STEPS[::-1]), np.zeros((64, 64), np.float32)])


def render_strictly(engine, source, overrides=None):
    with warnings.catch_warnings(action="error", category=ndotl.Notice):  # a fallback would hide the compiled path
        return ndotl.render(source, overrides, engine=engine)


def render_frame(engine, pipeline, objects, camera=FRONT, **scene):
    scene = {"camera": camera, "lights": [], "objects": objects, "background": "transparent", **scene}
    output = {"size": SIZE, "samples": 1, "channels": ["color", "depth", "normal", "position", "object_id"]}
    return render_strictly(engine, {"pipeline": pipeline, "scene": scene, "output": output})
