"""The user-facing names of a scene's objects, lights and stages."""

from typing import Any

from ndotl.debug.capture import FrameCapture
from ndotl.raster.coverage import TAG_BITS
from ndotl.shading import DIRECTIONAL, POINT, SPOT
from ndotl.stages.kinds import Stage

_LIGHT_TYPE_NAMES = {DIRECTIONAL: "directional", POINT: "point", SPOT: "spot"}


def get_stage_name(capture: FrameCapture, stage: Stage) -> str:
    """Its registered name, or its class name if it is not registered."""
    names = (name for name, stage_class in capture.registry.stages[stage.kind].items() if stage_class is type(stage))
    return next(names, type(stage).__name__)


def describe_object(capture: FrameCapture, instance: int) -> dict[str, Any]:
    instances = capture.scene.instances
    index = int(instances.objects[instance])
    config = capture.document.scene.objects[index]
    mesh_name = config.mesh if isinstance(config.mesh, str) else getattr(config.mesh, "name", "arrays")
    return {
        "index": index,
        "name": config.name,
        "id": int(instances.ids[instance]),
        "label": f"object {index} ({config.name or mesh_name})",
    }


def describe_light(capture: FrameCapture, index: int) -> dict[str, Any]:
    scene, type_name = capture.document.scene, _LIGHT_TYPE_NAMES[int(capture.lights.type[index])]
    name = scene.lights[index].name if scene.lights and index < len(scene.lights) else None
    is_studio = scene.lights is None and not scene.lights_from_model
    return {
        "index": index,
        "name": name,
        "type": type_name,
        "label": f"light {index} ({name or ('studio' if is_studio else type_name)})",
    }


def get_instance_index(capture: FrameCapture, triangle: int) -> int:
    """`triangle` is a row of the scene's index buffer."""
    buffers = capture.geometry.buffers
    return int(buffers.draws[buffers.triangles[triangle, 3] >> TAG_BITS, 0])


def describe_triangle(capture: FrameCapture, triangle: int) -> dict[str, Any]:
    """Its object, and its `triangle_id`."""
    buffers = capture.geometry.buffers
    instance, _, id_offset, _ = buffers.draws[buffers.triangles[triangle, 3] >> TAG_BITS].tolist()
    return {"object": describe_object(capture, instance), "triangle": int(triangle) + id_offset}
