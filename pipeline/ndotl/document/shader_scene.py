"""The scene in which a shader file is shown when it is rendered by itself."""

from pathlib import Path
from typing import Any

# Two by two cells of 16 texels, as plain lists, since the preview writes them into YAML.
_CHECKER = [[(255, 185)[(row // 16 + column // 16) % 2] for column in range(32)] for row in range(32)]


def _make_prop(name: str, mesh: str, material: dict[str, Any], **pose: Any) -> dict[str, Any]:
    """An object that keeps its appearance under any shader or `--pipeline`."""
    stages = {"vertex": "standard", "raster": "triangles", "interpolation": "phong", "surface": "material"}
    stages |= {"program": "forward", "lights": "all", "lighting": "lambert", "blend": "replace"}
    return {"name": name, "mesh": mesh, "material": material, "pipeline": {"shader": None, "passes": [stages]}, **pose}


def build_shader_scene(shader: Path) -> dict[str, Any]:
    """A document whose first object, a unit sphere at the origin, is drawn by its `pipeline` section."""
    sphere_texture = {"image": _CHECKER, "tiling": [8, 4]}
    floor_material = {"color": "#a8a49c", "texture": {"image": _CHECKER, "tiling": 40}}
    return {
        "pipeline": {"shader": shader},
        "scene": {
            "coordinates": "unity",
            "camera": {"position": [0, 0.8, -2.6], "look_at": [0, -0.02, 0], "fov": 40, "near": 0.3, "far": 50},
            "background": "#a9c1de",
            "ambient": {"sky": "#7f93b4", "equator": "#6c7078", "ground": "#38342f"},
            "lights": [
                {"name": "sun", "direction": [0.6, -0.7, 0.5], "color": "#fff4e0", "intensity": 0.9, "shadows": True},
                {"name": "lamp", "type": "point", "position": [1.3, 0.4, -0.7], "range": 4, "color": "#70b0ff"},
            ],
            "objects": [
                {"name": "sphere", "mesh": "sphere", "material": {"texture": sphere_texture}},
                _make_prop("floor", "plane", floor_material, position=[0, -0.5, 0], scale=4, cast_shadows=False),
                _make_prop(
                    "cube", "cube", {"color": "#d8503c"}, position=[-0.8, -0.15, 1.3], rotation=[0, 30, 0], scale=0.7
                ),
                _make_prop("capsule", "capsule", {"color": "#48a868"}, position=[0.95, 0.05, 1.9], scale=0.55),
            ],
        },
    }
