"""Transforms the cameras and lights of model files to world space."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from ndotl.document.models import CameraConfig, Document, LightConfig
from ndotl.document.validation_errors import convert_validation_error
from ndotl.document.values import MAX_FLOAT, ValidationContext
from ndotl.errors import Error
from ndotl.scene.animation import compute_pose
from ndotl.scene.layout import SceneLayout
from ndotl.scene.lights import compute_light_direction
from ndotl.stages.registry import Registry

_LENS_KEYS = "fov", "orthographic", "projection", "equirectangular"
_LENGTH_KEYS = "orthographic", "near", "far"


def import_model_camera(document: Document, layout: SceneLayout, registry: Registry) -> CameraConfig:
    """The camera that `from_model` names, with any lens or planes that the document sets."""
    config, cameras = document.scene.camera, list(_iterate_model_nodes(layout, "camera", document.scene.time))
    index, location = config.from_model or 0, document.format_location("scene", "camera", "from_model")
    if index >= len(cameras):
        available = f"{len(cameras)}, counted from 0" if cameras else "none"
        raise Error(f"{location}: there is no camera {index}; the scene's model files have {available}")
    values, to_world, scale = cameras[index]
    pose = to_world @ values["matrix"]
    if document.scene.coordinates == "unity":
        pose[:, 2] *= -1
    values = {
        key: value * scale if key in _LENGTH_KEYS else value for key, value in values.items() if value is not None
    }
    explicit_values = config.model_dump(include={*_LENS_KEYS, *_LENGTH_KEYS}, exclude_none=True)
    replaced_keys = {"fov", *_LENGTH_KEYS} if explicit_values.keys() & _LENS_KEYS else set()
    values = (
        {key: value for key, value in values.items() if key not in replaced_keys} | explicit_values | {"matrix": pose}
    )
    return _validate_node(CameraConfig, values, location, registry)


def import_model_lights(document: Document, layout: SceneLayout, registry: Registry) -> Iterator[LightConfig]:
    location = document.format_location("scene", "lights_from_model")
    for values, to_world, scale in _iterate_model_nodes(layout, "light", document.scene.time):
        light = _validate_node(LightConfig, values, location, registry)
        yield light.copy_with(
            {
                "position": tuple((to_world @ [*light.position, 1])[:3].tolist()),
                "direction": tuple((to_world[:3, :3] @ compute_light_direction(light, unity=False)).tolist()),
                "intensity": light.intensity * (1 if light.type == "directional" else scale * scale),
                "range": min(light.range * scale, MAX_FLOAT),
            }
        )


def _iterate_model_nodes(
    layout: SceneLayout, kind: str, time: float
) -> Iterator[tuple[dict[str, Any], NDArray[np.float64], float]]:
    """Each camera or light, with the matrix from its default pose in the model to the world, and the object's scale."""
    for index, prototype in enumerate(layout.prototypes):
        if items := getattr(prototype.loaded_model.model, f"{kind}s"):
            to_world, rig = layout.object_matrices[index] @ prototype.root_matrix, prototype.loaded_model.rig
            matrices = [to_world] * len(items)
            if rig and prototype.clip and (nodes := list(getattr(rig, f"{kind}_nodes"))):
                default, posed = rig.compute_pose(None, 0), compute_pose(rig, prototype.clip, time)
                matrices = list(to_world @ posed.node_matrices[nodes] @ np.linalg.pinv(default.node_matrices[nodes]))
            if scale := abs(float(np.linalg.det(to_world))) ** (1 / 3):
                yield from ((values, matrix, scale) for values, matrix in zip(items, matrices, strict=True))


def _validate_node(model: Any, values: dict[str, Any], location: str, registry: Registry) -> Any:
    try:
        return model.parse_config(values, ValidationContext(registry, Path(), None, {}, {}))
    except ValidationError as error:
        field_error = convert_validation_error(error, values)
        subject = " ".join([model.__name__.removesuffix("Config").lower(), *map(str, field_error.keys)])
        raise Error(f"{location}: the model's {subject}: {field_error}") from None
