"""Merges document layers: `extends`, `--pipeline`, an object's pipeline and overrides."""

from collections.abc import Iterable
from itertools import permutations
from pathlib import Path
from typing import Any

from ndotl.assets.material import Material
from ndotl.document.tree import MarkedDict
from ndotl.stages.kinds import KIND_SPECS, KINDS
from ndotl.stages.registry import DEFAULT_STAGES, find_name


def _parse_conflicts(*groups: str) -> dict[str, frozenset[str]]:
    """The keys that conflict with each key, from groups such as `a | b c`: either a, or b and c."""
    conflicts: dict[str, frozenset[str]] = {}
    for group in groups:
        for keys, other_keys in permutations([side.split() for side in group.split("|")], 2):
            for key in keys:
                conflicts[key] = conflicts.get(key, frozenset()).union(other_keys)
    return conflicts


EXCLUSIVE_KEYS = {
    "camera": _parse_conflicts(
        "look_at up | rotation",
        "fov | orthographic | opencv | projection | equirectangular",
        "distance | position matrix from_model",
        "matrix | position look_at up rotation",
        "from_model | position look_at up rotation matrix opencv",
    ),
    "light": _parse_conflicts("look_at | rotation | direction"),
    "object": _parse_conflicts("matrix | position rotation scale"),
    "background": _parse_conflicts("image | environment blur"),
    "sky": _parse_conflicts("color | sky equator ground | environment intensity rotation"),
}
_POSE_KEYS = frozenset(("position", "look_at", "rotation", "matrix", "distance"))

# The role of each key's value, where it affects merging. The items of a list are under `int`.
_STAGE_ROLES: dict[Any, str] = {kind: kind for kind, spec in KIND_SPECS.items() if not spec.is_list}
_STAGE_LISTS = {spec.frame_key or kind: kind for kind, spec in KIND_SPECS.items() if spec.is_list}
_MAP_KEYS = (
    "texture",
    "specular_map",
    "emission_map",
    "metallic_map",
    "roughness_map",
    "normal_map",
    "occlusion_map",
    "height_map",
)
_SAMPLER_KEYS = frozenset(("filter", "wrap", "tiling", "offset"))
CHILD_ROLES: dict[str, dict[Any, str]] = {
    "document": {"pipeline": "pipeline", "scene": "scene"},
    "pipeline": {**_STAGE_ROLES, **{key: key for key in _STAGE_LISTS}, "passes": "passes"},
    **{key: {int: kind} for key, kind in _STAGE_LISTS.items()},
    "passes": {int: "pipeline"},
    "scene": {
        "camera": "camera",
        "ambient": "sky",
        "background": "background",
        "lights": "light_list",
        "objects": "objects",
    },
    "light_list": {int: "light"},
    "objects": {int: "object"},
    "object": {"pipeline": "pipeline", "material": "material", "mesh": "mesh"},
    "material": dict.fromkeys(_MAP_KEYS, "map"),
}
NO_CHILD_ROLES: dict[Any, str] = {}


def is_map(role: str, keys: Iterable[str]) -> bool:
    """Whether a value is a map. A property or a stage parameter has no role, and is one if it gets sampler keys."""
    return role == "map" or (not role and not _SAMPLER_KEYS.isdisjoint(keys))


def is_file_name(source: Any) -> bool:
    """Whether a value that could be a colour or a stage's name names a file."""
    return isinstance(source, Path) or (isinstance(source, str) and Path(source).suffix[1:2].isalpha())


def is_shader_effect(source: Any) -> bool:
    """Whether an item of `effects` names a shader file and not a stage."""
    if isinstance(source, dict):
        return source.get("use") is None and source.get("shader") is not None
    return is_file_name(source)


def merge_trees(base: Any, overlay: Any, role: str = "document") -> Any:
    """Merges `overlay` into `base`. Neither is mutated, and the result shares every unchanged subtree."""
    if role == "effect" and (is_shader_effect(base) or is_shader_effect(overlay)):
        is_replaced = not (isinstance(overlay, dict) and is_shader_effect(base)) or "use" in overlay
        if is_replaced:
            return overlay
        base = base if isinstance(base, dict) else {"shader": base}
    elif role in KINDS:
        base, overlay = _normalize_stage_pair(base, overlay, role)
    elif isinstance(overlay, dict) and not isinstance(base, dict | None) and is_map(role, overlay.keys()):
        base = {"image": base}
    elif role == "sky" and isinstance(overlay, dict) and overlay and not isinstance(base, dict | None):
        base = {"color": base}
    elif role == "material" and isinstance(overlay, dict) and isinstance(base, Material):
        base = {"base": base}
    elif role == "mesh" and isinstance(overlay, dict) and overlay.keys() >= {"positions", "triangles"}:
        return overlay  # a different mesh, to which the base's attributes do not apply
    if not isinstance(overlay, dict):
        return overlay
    if not isinstance(base, dict):
        base = {}
    result = drop_conflicting_keys(base, overlay, role)
    roles, marks = CHILD_ROLES.get(role, NO_CHILD_ROLES), getattr(overlay, "marks", None)
    for key, value in overlay.items():
        if value is None and (key in result or key in roles):
            result.pop(key, None)
        elif isinstance(value, dict) or key in roles:
            result[key] = merge_trees(result.get(key), value, roles.get(key, ""))
        else:
            result[key] = value  # even a null, so that a misspelt key is noticed
    if marks or type(base) is MarkedDict:
        result = MarkedDict(result)
        result.marks = {key: mark for key, mark in getattr(base, "marks", {}).items() if key not in overlay}
        result.marks.update(marks or ())
    return result


def inherit_stage_names(pipeline: Any) -> Any:
    """Merges the pipeline's stage into each pass that sets only parameters, such as `raster: {cull: front}`."""
    if not isinstance(pipeline, dict) or not isinstance(passes := pipeline.get("passes"), list):
        return pipeline

    def inherit_stage(key: str, value: Any) -> Any:
        is_unnamed = key in KINDS and isinstance(value, dict) and value.get("use") is None
        return (
            merge_trees(pipeline.get(key), {k: v for k, v in value.items() if k != "use"}, key) if is_unnamed else value
        )

    passes_with_names = [
        {k: inherit_stage(k, v) for k, v in each.items()} if isinstance(each, dict) else each for each in passes
    ]
    is_unchanged = all(
        new[key] is old[key]
        for new, old in zip(passes_with_names, passes, strict=True)
        if isinstance(old, dict)
        for key in old
    )
    return pipeline if is_unchanged else {**pipeline, "passes": passes_with_names}


def _normalize_stage_pair(base: Any, overlay: Any, kind: str) -> tuple[Any, Any]:
    """Both stage values as mappings. `base` is dropped if `overlay` names a different stage."""
    if base is None:
        return None, overlay
    base_stage = base if isinstance(base, dict) else {"use": base}
    overlay_stage = overlay if isinstance(overlay, dict) else {"use": overlay}
    old, new = (
        DEFAULT_STAGES[kind] if stage.get("use") is None else stage["use"] for stage in (base_stage, overlay_stage)
    )
    if "use" in overlay_stage and not (isinstance(old, str) and isinstance(new, str) and find_name(new, [old])):
        return None, overlay
    return base_stage, overlay_stage


def drop_conflicting_keys(base: dict[str, Any], overlay: dict[str, Any], role: str) -> dict[str, Any]:
    """A copy of `base` without the keys that conflict with `overlay`'s."""
    result = dict(base)
    if conflicts := EXCLUSIVE_KEYS.get(role):
        for key, value in overlay.items():
            if value is not None and value is not False:
                for conflicting_key in conflicts.get(key, ()):
                    result.pop(conflicting_key, None)
        if role == "camera" and ("opencv" in overlay or "opencv" in result):
            _drop_conflicting_pose(result, overlay)
    return result


def _drop_conflicting_pose(camera: dict[str, Any], overlay: dict[str, Any]) -> None:
    """OpenCV's R and t conflict with the other pose keys, but its K does not."""
    opencv = overlay.get("opencv")
    if isinstance(opencv, dict) and (opencv.get("R") is not None or opencv.get("t") is not None):
        for key in (*_POSE_KEYS, "up"):
            camera.pop(key, None)
    elif isinstance(camera.get("opencv"), dict) and any(overlay.get(key) is not None for key in _POSE_KEYS):
        camera["opencv"] = {key: value for key, value in camera["opencv"].items() if key not in ("R", "t")}
