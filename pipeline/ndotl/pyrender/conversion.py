"""Converts a pyrender scene's camera, lights and meshes to `ndotl.config`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ndotl import config
from ndotl.pyrender.assets import AssetCache, build_wireframe
from ndotl.pyrender.attributes import Doubles
from ndotl.pyrender.camera import Camera, compute_depth_row
from ndotl.pyrender.constants import MAX_N_LIGHTS, RenderFlags
from ndotl.pyrender.light import Light, PointLight, SpotLight
from ndotl.pyrender.node import Node
from ndotl.pyrender.scene import Scene

_UNBOUNDED_RANGE = 1e18  # its square fits float32
_LAYER_COUNT = 32
_FLIP_Y = np.array([[1], [-1], [1], [1]])
_BLENDED_PASSES = [config.Pass(blend="alpha", depth_test="less", depth_write=True, queue="transparent")]
# With either, pyrender ignores every material, and culls back faces whatever the other flags.
UNSHADED_FLAGS = RenderFlags.DEPTH_ONLY | RenderFlags.SEG


class Viewpoint(NamedTuple):
    camera: Camera
    pose: Doubles  # rigid
    projection: Doubles
    size: tuple[int, int]

    @classmethod
    def from_scene(cls, scene: Scene, size: tuple[int, int]) -> Viewpoint:
        if (node := scene.main_camera_node) is None or node.camera is None:
            raise ValueError("the scene has no camera")
        pose = scene.get_pose(node)
        projection = np.array(node.camera.get_projection_matrix(width=size[0], height=size[1]), float)
        scale = np.linalg.norm(pose[:3, :3], axis=0) * [-1 if _is_mirrored(pose) else 1, 1, 1]
        if scale.all() and np.abs(scale - 1).max() > 1e-6:  # ndotl's poses are rigid, so the projection takes it
            pose[:, :3] /= scale
            projection[:, :3] /= scale
            projection /= -projection[3, 2] or 1
        return cls(node.camera, pose, projection, size)

    @property
    def is_orthographic(self) -> bool:
        return bool(self.projection[3, 3])

    @property
    def is_mirrored(self) -> bool:
        return bool(self.projection[0, 0] * self.projection[1, 1] < 0)

    def build_camera(self) -> config.Camera:
        """Rows run from the bottom as in OpenGL, which makes the sample patterns equal."""
        return config.Camera(matrix=self.pose, projection=self.projection * _FLIP_Y)

    def convert_depth(self, depth: Any, is_drawn: Any) -> Any:
        """pyrender inverts its depth buffer as a perspective camera's with `znear` and `zfar`, even if it is not."""
        slope, intercept = compute_depth_row(self.camera)
        if not self.is_orthographic and (slope, intercept) == tuple(self.projection[2, 2:]):
            return depth
        mask = depth > 0 if is_drawn is None else is_drawn
        distances = depth[mask].astype(float)
        clip_z = self.projection[2, 3] - self.projection[2, 2] * distances
        depth[mask] = intercept / (clip_z / (1 if self.is_orthographic else distances) + slope)
        return depth


class SceneContents(NamedTuple):
    objects: list[config.Object]
    lights: list[config.Light]
    has_alpha: bool  # some fragment's alpha may be below 1


def convert_scene(
    scene: Scene, viewpoint: Viewpoint, flags: int, seg_node_map: Mapping[Node, Any], cache: AssetCache
) -> SceneContents:
    """With `RenderFlags.SEG`, each object's id is its colour as the bytes of RGBA."""
    poses, is_shaded = list(scene.iterate_poses()), not flags & UNSHADED_FLAGS
    is_lit = is_shaded and not flags & RenderFlags.FLAT
    lights = [_convert_light(node.light, pose, flags) for node, pose in poses if is_lit and node.light is not None]
    light_poses = [pose for node, pose in poses if is_lit and node.light is not None]
    is_light_count_limited = MAX_N_LIGHTS < len(lights) <= _LAYER_COUNT
    objects, has_alpha = [], False
    cache.begin_frame()
    for node, pose in poses:
        if node.mesh is None or not node.mesh.is_visible or (flags & RenderFlags.SEG and node not in seg_node_map):
            continue
        object_id = _pack_color(seg_node_map[node]) if flags & RenderFlags.SEG else None
        layers = _select_lights(lights, light_poses, pose) if is_light_count_limited else None
        is_mirrored = _is_mirrored(pose) != viewpoint.is_mirrored
        for primitive in node.mesh.primitives:
            material, (model, has_own_alpha) = primitive.material, cache.convert_primitive(primitive)
            has_alpha |= has_own_alpha
            is_culled = not (is_shaded and (material.doubleSided or flags & RenderFlags.SKIP_CULL_FACES))
            is_flipped = bool(flags & RenderFlags.FLIP_WIREFRAME)
            if is_shaded and (flags & RenderFlags.ALL_WIREFRAME or material.wireframe != is_flipped):
                eye = np.linalg.pinv(pose) @ viewpoint.pose[:, 2 if viewpoint.is_orthographic else 3]
                model = build_wireframe(model, (-eye if is_mirrored else eye) if is_culled else None)
            # OpenGL culls by the winding on screen, so under a reflection it shows the other side.
            raster = config.Use(cull="front") if is_mirrored and is_culled else None
            if (raster or not is_culled) and not any(len(part.mesh.triangles) for part in model.parts):
                raster = config.Use(cull="back")  # otherwise the normals of lines and points turn to the camera
            passes = _BLENDED_PASSES if is_shaded and has_own_alpha and material.alphaMode == "BLEND" else None
            pipeline = config.Pipeline(raster=raster, passes=passes) if raster or passes else None
            objects.append(config.Object(mesh=model, matrix=pose, id=object_id, layers=layers, pipeline=pipeline))
    if is_light_count_limited:
        lights = [config.Light(**light.to_dict(), layers=index) for index, light in enumerate(lights)]
    return SceneContents(objects, lights, has_alpha)


def _convert_light(light: Light, pose: Doubles, flags: int) -> config.Light:
    keys: dict[str, Any] = {"color": light.color.tolist(), "intensity": light.intensity}
    position, direction = pose[:3, 3].tolist(), (-pose[:3, 2]).tolist()
    if isinstance(light, PointLight):
        shadows = bool(flags & RenderFlags.SHADOWS_POINT)
        return config.Light(type="point", position=position, range=_UNBOUNDED_RANGE, shadows=shadows, **keys)
    if isinstance(light, SpotLight):
        inner, outer = (min(2 * math.degrees(angle), 180) for angle in (light.innerConeAngle, light.outerConeAngle))
        keys |= {"inner_angle": inner, "angle": outer, "shadows": bool(flags & RenderFlags.SHADOWS_SPOT)}
        return config.Light(type="spot", position=position, direction=direction, range=_UNBOUNDED_RANGE, **keys)
    shadows = bool(flags & RenderFlags.SHADOWS_DIRECTIONAL)
    return config.Light(type="directional", direction=direction, shadows=shadows, **keys)


def _select_lights(lights: list[config.Light], poses: list[Doubles], pose: Doubles) -> list[int]:
    """The indices of the lights that reach a node: the nearest of each type, and all that cast shadows."""
    order = sorted(range(len(lights)), key=lambda index: math.dist(poses[index][:3, 3], pose[:3, 3]))
    by_type: dict[str | None, list[int]] = {}
    for index in order:
        selected = by_type.setdefault(lights[index].type, [])
        if len(selected) < MAX_N_LIGHTS or lights[index].shadows:
            selected.append(index)
    return [index for selected in by_type.values() for index in selected]


def _pack_color(color: Any) -> int:
    levels = np.broadcast_to(np.ravel(color)[:3], 3).tolist()
    return int.from_bytes([*(min(max(round(level), 0), 255) for level in levels), 255], "little", signed=True)


def _is_mirrored(pose: Doubles) -> bool:
    (a, b, c, _), (d, e, f, _), (g, h, i, _), _ = pose.tolist()
    return bool(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0)
