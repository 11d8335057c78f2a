"""Summarizes a model file."""

import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.assets.labels import SOURCE_NODE
from ndotl.assets.loading import translate_reader_errors
from ndotl.assets.material import Map, Material
from ndotl.errors import Error, Notice
from ndotl.scene.caches import FileStatCache
from ndotl.scene.model_loader import ModelLoader
from ndotl.scene.transforms import TO_Y_UP
from ndotl.stages.registry import Registry


def describe_model(path: Path, registry: Registry, allow: list[Path]) -> dict[str, Any]:
    """Values that JSON can hold. Counts include every instance of a mesh. Lengths are those in the scene."""
    with warnings.catch_warnings(record=True, action="always", category=Notice) as notices:
        loaded = ModelLoader(registry, allow, FileStatCache()).load(path, None, False)
    model = loaded.model
    up = model.get_up_axis(is_bare_model=True)
    rotation = TO_Y_UP[up][:3, :3]
    corners = loaded.bounds @ rotation.T * (model.unit or 1)
    low, high = np.sort(corners, axis=0)
    not_drawn = [str(each.message).removeprefix(f"{path}: ") for each in notices if each.category is Notice]
    not_drawn += model.ignored
    clips = []
    try:
        with translate_reader_errors(path):
            clips = list(model.load_rig().clips) if model.load_rig else []
    except Error as error:
        not_drawn.append(f"its animation: {str(error).removeprefix(f'{path}: ')}")
    labels = loaded.labels
    part_ids, material_ids = labels.ids.T.tolist()
    part_counts = Counter(material_ids)
    materials = {index: part.material for index, part in zip(material_ids, model.parts, strict=True)}
    used_part_ids: set[int] = set()
    for part_id, part in zip(part_ids, model.parts, strict=True):
        used_part_ids.update(np.unique(part.mesh.attributes.get(SOURCE_NODE, part_id)).astype(int).tolist())
    maps = (
        texture_map
        for material in dict.fromkeys(part.material for part in model.parts)
        for texture_map in _get_maps(material).values()
    )
    textures = []
    for name, texture in {each.texture.name: each.texture for each in maps}.items():
        try:
            textures.append({"name": name, "size": list(texture.pixels.shape[1::-1])})
        except Error as error:
            not_drawn.append(str(error))
    return {
        "size": (high - low).tolist(),
        "bounds": [low.tolist(), high.tolist()],
        "up": up,
        "unit": model.unit,
        "parts": len(model.parts),
        **{
            name: sum(len(getattr(part.mesh, name)) for part in model.parts)
            for name in ("triangles", "lines", "points")
        },
        "materials": [
            {"id": index, "name": labels.material_names[index], **_describe_material(material, part_counts[index])}
            for index, material in sorted(materials.items())
        ],
        "nodes": [{"id": index, "name": labels.part_names[index]} for index in sorted(used_part_ids)],
        "attributes": {
            name: array.shape[1]
            for part in model.parts
            for name, array in part.mesh.attributes.items()
            if name != SOURCE_NODE
        },
        "textures": textures,
        "variants": list(model.variants),
        "clips": [{"name": clip.name, "duration": clip.duration} for clip in clips],
        "cameras": len(model.cameras),
        "lights": len(model.lights),
        "not_drawn": not_drawn,
    }


def _get_maps(material: Material) -> dict[str, Map]:
    return {name: value for name, value in vars(material).items() if isinstance(value, Map)}


def _describe_material(material: Material, part_count: int) -> dict[str, Any]:
    return {
        "parts": part_count,
        "color": [round(component, 6) for component in material.color.tolist()],
        "alpha": material.alpha,
        "maps": {name: each.texture.name for name, each in _get_maps(material).items()},
    }
