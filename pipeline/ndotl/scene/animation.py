"""Poses the instances of the objects that play a clip."""

from dataclasses import dataclass, replace

import numpy as np

from ndotl.assets.clips import Clip
from ndotl.assets.deformation import Deformation
from ndotl.assets.rig import Pose, Rig
from ndotl.scene.layout import SceneLayout
from ndotl.scene.prototypes import Prototype
from ndotl.scene.scene import Instances


@dataclass(frozen=True, eq=False)
class AnimatedObject:
    index: int  # in `scene.objects`
    prototype: Prototype
    rig: Rig
    clip: Clip
    first_instance: int


def list_animated_objects(layout: SceneLayout) -> list[AnimatedObject]:
    return [
        AnimatedObject(index, prototype, rig, prototype.clip, int(layout.instances.objects.searchsorted(index)))
        for index, prototype in enumerate(layout.prototypes)
        if prototype.clip is not None and (rig := prototype.loaded_model.rig) is not None
    ]


def pose_instances(layout: SceneLayout, animated: list[AnimatedObject], time: float) -> Instances:
    poses = {key: compute_pose(*key, time) for key in {(each.rig, each.clip) for each in animated}}
    matrices = layout.instances.matrices.copy()
    deformations: dict[int, Deformation] = {}
    for each in animated:
        pose, first = poses[each.rig, each.clip], each.first_instance
        to_world = layout.object_matrices[each.index] @ each.prototype.root_matrix
        np.matmul(to_world, pose.part_matrices, out=matrices[first : first + len(pose.part_matrices)])
        deformations |= {first + index: deformation for index, deformation in pose.deformations.items()}
    return replace(layout.instances, matrices=matrices, deformations=deformations, rest=layout.instances)


def compute_pose(rig: Rig, clip: Clip, time: float) -> Pose:
    """The clip repeats. Its own end shows its last keyframes, not its first."""
    is_inside = 0 <= time <= clip.duration * (1 + 1e-6) or not clip.duration  # keyframe times are float32
    return rig.compute_pose(clip, time if is_inside else time % clip.duration)
