"""Builds stage inputs for one fragment whose normal is +Z."""

import numpy as np

import ndotl
import ndotl_plugins

STAGES = {key: stage.load() for key, stage in ndotl_plugins.ndotl_stages().items()}


def make_row(*values):
    return np.array([values], np.float32)


def make_direction(degrees):
    return make_row(np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees)))


def make_surface_point(view=0, **values):
    defaults = {"albedo": [0.5] * 3, "specular": [1] * 3, "shininess": 32, "roughness": 0.5, "metallic": 0}
    defaults |= {"emission": [0] * 3, "occlusion": 1}
    return ndotl.SurfacePoint(normal=make_row(0, 0, 1), view=make_direction(view), **defaults | values)


def evaluate_direct(name, light=0, view=0, parameters=None, **values):
    incident = ndotl.Light(direction=make_direction(light), radiance=make_row(1, 1, 1))
    return STAGES[f"lighting.{name}"](**parameters or {}).direct(make_surface_point(view, **values), incident)[0, 0]


def evaluate_indirect(name, view=0, parameters=None, ambient=1.0, **values):
    environment = ndotl.Environment(
        lambda normal: make_row(*[ambient] * 3), lambda direction, roughness: make_row(*[ambient] * 3)
    )
    return STAGES[f"lighting.{name}"](**parameters or {}).indirect(make_surface_point(view, **values), environment)[0]
