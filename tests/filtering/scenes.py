"""Quads, model files and cameras for the filtering tests."""

import json

import numpy as np

from readers.model_builders import encode_png

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
SQUARE_TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
FRONT_CAMERA = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2}
UNLIT = {"lighting": "unlit"}


def make_square(scale=1.0, centre=(0, 0, 0)):
    return {"positions": SQUARE * scale + centre, "triangles": SQUARE_TRIANGLES, "uvs": SQUARE[:, :2] / 2 + 0.5}


def write_gltf(directory, meshes, materials, pixels=None, sampler=None):
    """Write one primitive for each mesh, with the material of the same index. Texture 0 has `pixels`."""
    data, views, accessors, primitives = b"", [], [], []

    def add_accessor(values, dtype):
        nonlocal data
        array = np.asarray(values, dtype)
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        kind = (
            {"componentType": 5125, "type": "SCALAR"}
            if array.ndim == 1
            else {"componentType": 5126, "type": f"VEC{array.shape[1]}"}
        )
        accessors.append({"bufferView": len(views) - 1, "count": len(array), **kind})
        data += array.tobytes()
        return len(accessors) - 1

    for index, mesh in enumerate(meshes):
        attributes = {"POSITION": add_accessor(mesh["positions"], "<f4")}
        if "uvs" in mesh:
            attributes["TEXCOORD_0"] = add_accessor(mesh["uvs"] * [1, -1] + [0, 1], "<f4")
        key, mode = ("lines", 1) if "lines" in mesh else ("triangles", 4)
        indices = add_accessor(np.ravel(mesh[key]), "<u4")
        primitives.append({"attributes": attributes, "indices": indices, "mode": mode, "material": index})
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": materials,
        "buffers": [{"byteLength": len(data), "uri": "model.bin"}],
        "bufferViews": views,
        "accessors": accessors,
    }
    if pixels is not None:
        (directory / "image.png").write_bytes(encode_png(pixels))
        document |= {
            "textures": [{"source": 0, "sampler": 0}],
            "images": [{"uri": "image.png"}],
            "samplers": [sampler or {}],
        }
    (directory / "model.bin").write_bytes(data)
    (directory / "model.gltf").write_text(json.dumps(document))
    return str(directory / "model.gltf")


def make_gltf_material(color=(1, 1, 1, 1), textured=False, **keys):
    texture = {"baseColorTexture": {"index": 0}} if textured else {}
    return {"pbrMetallicRoughness": {"baseColorFactor": color, **texture}, **keys}
