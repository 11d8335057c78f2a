"""A white quad that fills the middle of a 9 × 9 image, whose pixel (4, 4) is the origin."""

import ndotl

SUN = {"type": "directional", "direction": [0, 0, -1]}
QUAD = {"mesh": "quad"}


def make_renderer(lights=(SUN,), objects=(QUAD,), pipeline=None, engine="numpy", samples=1, **scene):
    camera = {"position": [0, 0, 2], "orthographic": 1.8}
    scene = {"camera": camera, "lights": list(lights), "objects": list(objects)} | scene
    source = {"pipeline": pipeline or {}, "scene": scene, "output": {"size": [9, 9], "samples": samples}}
    return ndotl.Renderer(source, engine=engine)


def make_point_light(*position, **options):
    return {"type": "point", "position": list(position), **options}


def make_quad(**material):
    return {"mesh": "quad", "material": material}


def get_only_pass(probe):
    (fragment,) = probe.as_dict()["fragments"]
    (shader_pass,) = fragment["passes"]
    return shader_pass


def get_watches(probe, name):
    return [watch["value"] for watch in probe.as_dict()["watches"] if watch["name"] == name]
