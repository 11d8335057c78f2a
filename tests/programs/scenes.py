"""Scenes in which a pixel's position has a closed form."""

from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import vector

SIZE = 32
PIXEL = 2 / SIZE  # in scene units, under FRONT
FRONT = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2}
PERSPECTIVE = {"position": [0, 0, 1], "look_at": [0, 0, 0], "fov": 90}  # sees the same square at z = 0
WALL = {"mesh": "quad", "scale": 2}
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) * PIXEL - 1, 1 - (np.arange(SIZE) + 0.5) * PIXEL)
ROWS = np.stack([X, Y, 0 * X], axis=-1)


def make_source(pipeline=None, objects=(WALL,), camera=FRONT, channels=("color",), samples=1, **scene):
    scene = {"camera": camera, "lights": [], "objects": list(objects), **scene}
    output = {"size": SIZE, "samples": samples, "channels": list(channels)}
    return {"pipeline": pipeline or {}, "scene": scene, "output": output}


def render_rgb(engine, *arguments, **keywords):
    return ndotl.render(make_source(*arguments, **keywords), engine=engine).color[..., :3]


def make_lighting(function):
    """An unlit stage whose colour is `function(surface)`."""

    @dataclass(frozen=True)
    class Expression(ndotl.Lighting):
        def indirect(self, surface, environment):
            return vector(function(surface)) * np.ones(3, np.float32)

    return Expression()


def make_quad(color, z=0, scale=2, x=0, alpha=1, **pass_state):
    material = {"color": [*color, alpha], "alpha": "opaque" if alpha == 1 else "blend"}
    pipeline = {"lighting": "unlit", "passes": [pass_state]}
    return {"mesh": "quad", "position": [x, 0, z], "scale": scale, "material": material, "pipeline": pipeline}
