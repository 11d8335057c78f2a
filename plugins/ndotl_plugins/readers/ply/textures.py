"""PLY textures and per-corner UVs, as MeshLab and Artec Studio write them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ndotl import Error, Folder, Map, Material, Texture
from ndotl.meshes import apply_texture_alpha, plain_material, ranges, run_starts
from ndotl_plugins.readers.ply.elements import Element
from ndotl_plugins.readers.text import Array


def read_textures(path: Path, comments: list[str], face: Element | None, directory: Folder) -> list[Material | None]:
    """Returns a material for each `texnumber`, or None where the image is missing."""
    names = [text[len("texturefile") :].strip(' \t"') for text in comments if text.lower().startswith("texturefile")]
    names = [name.replace("<this>", path.stem) for name in names]
    if not names and face is not None and "tx" in face.values:
        stems = [f"{path.stem}_{index}" for index in range(min(int(face.values["tx"].max()), 255) + 1)]
        names = [f"{stem}.png" if directory.holds(f"{stem}.png") else f"{stem}.jpg" for stem in stems]
    return [_read_material(name, directory) for name in names] or [None]


def merge_artec_elements(elements: dict[str, Element]) -> None:
    """Adds Artec's `multi_texture_*` elements to the face element, as MeshLab's `texcoord` and `texnumber`."""
    face, uv_face, uv_vertex = map(elements.get, ("face", "multi_texture_face", "multi_texture_vertex"))
    if face is None or uv_face is None or uv_vertex is None or uv_face.count != face.count:
        return
    if "texture_vertex_indices" not in uv_face.sizes or (uvs := uv_vertex.get_columns("u v")) is None:
        return
    order = np.argsort(uv_face.values.get("tn", np.zeros(face.count)), kind="stable")  # `tn` is the face's index
    sizes = uv_face.sizes["texture_vertex_indices"]
    indices: Array = uv_face.values["texture_vertex_indices"][ranges(run_starts(sizes)[order], sizes[order])]
    if indices.min(initial=0) < 0 or indices.max(initial=0) >= len(uvs):
        raise Error(f"a multi_texture_face has an index outside 0 to {len(uvs) - 1}")
    face.values["texcoord"] = (uvs[indices.astype(np.intp)] * [1, -1] + [0, 1]).ravel()  # v = 0 is the top row
    face.sizes["texcoord"] = 2 * sizes[order]
    face.values["texnumber"] = face.values["tx"] = uv_face.values.get("tx", np.zeros(face.count))[order]


def read_corner_uvs(face: Element, corner_counts: Array) -> Array | None:
    """Returns the UV of each corner. A face whose `texcoord` list has another length gets zeros."""
    if (lengths := face.sizes.get("texcoord")) is None or not (is_valid := lengths == 2 * corner_counts).any():
        return None
    uvs = np.zeros((corner_counts.sum(), 2), np.float32)
    uvs[is_valid.repeat(corner_counts)] = face.values["texcoord"][is_valid.repeat(lengths)].reshape(-1, 2)
    return uvs


def _read_material(name: str, directory: Folder) -> Material | None:
    if (path := directory.find_optional(name)) is None:
        return None
    return apply_texture_alpha(replace(plain_material(colored=True), texture=Map(Texture.from_file(path))))
