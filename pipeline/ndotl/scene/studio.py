"""Adapts a studio preset to what a scene holds."""

from ndotl.document.studio import STUDIO_PRESETS, StudioPreset
from ndotl.scene.passes import is_unlit
from ndotl.scene.scene import Instances

_PLAIN = STUDIO_PRESETS["plain"]


def drop_unused_rays(preset: StudioPreset, instances: Instances) -> StudioPreset:
    """Lines and points block no ray, and occlusion does not change an unlit surface."""
    if preset is _PLAIN:
        return preset
    if not any(len(mesh.triangles) for mesh in instances.meshes):
        return preset._replace(ground=_PLAIN.ground, ambient=_PLAIN.ambient)
    passes = (each for material in dict.fromkeys(instances.material_instances) for each in material.passes)
    is_lit = any(each.has_fragment_program or not is_unlit(each.lighting) for each in passes)
    return preset if is_lit else preset._replace(ambient=_PLAIN.ambient)
