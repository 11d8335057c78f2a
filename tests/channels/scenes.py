"""Scenes in which one unit is a whole number of pixels."""

import ndotl
from engine.fixtures import make_document

SIZE = 16
CAMERA = {"position": [0, 0, 10], "rotation": [0, 0, 0], "orthographic": 2}  # 8 pixels to a unit


def create_renderer(objects, channels=("object_id",), engine="numpy", camera=CAMERA, plugins=(), **scene):
    document = make_document(objects, camera=camera, size=SIZE, channels=channels, **scene)
    return ndotl.Renderer(document, engine=engine, plugins=plugins)


def render_objects(*arguments, **keywords):
    return create_renderer(*arguments, **keywords).render()


def create_plugin(**channels):
    return type("Plugin", (), {"ndotl_channels": staticmethod(ndotl.hookimpl(lambda: channels))})
