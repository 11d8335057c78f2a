"""Encodes small model files, and loads them."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
from PIL import Image

from ndotl.assets.loading import load_model
from ndotl_plugins.readers import READERS

QUAD = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
QUAD_UVS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
QUAD_OBJ = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
RED_TOP_LEFT = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load_model_file(path, content=None, allow=()):
    return load_model(path if content is None else write_file(path, content), READERS, allow)[0]


def encode_png(pixels=RED_TOP_LEFT):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file, "PNG")
    return file.getvalue()


def get_triangle_vertices(model):
    """Returns (T, 3, 3) world-space vertices."""
    return np.concatenate(
        [(p.mesh.positions @ p.matrix[:3, :3].T + p.matrix[:3, 3])[p.mesh.triangles] for p in model.parts]
    )


def compute_area_vectors(model):
    """Returns each triangle's normal times its area."""
    a, b, c = get_triangle_vertices(model).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def encode_ply(encoding, *elements, comments=()):
    """Each element is (name, properties such as "float x" or "list uchar int vertex_indices", rows)."""
    codes = {"uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
    header = ["ply", f"format {encoding} 1.0", *(f"comment {comment}" for comment in comments)]
    body = b""
    for name, properties, rows in elements:
        header += [f"element {name} {len(rows)}", *(f"property {item}" for item in properties)]
        for row in rows:
            fields = []
            for tokens, value in zip(map(str.split, properties), row, strict=True):
                is_list = tokens[0] == "list"
                fields += (
                    [(tokens[1], len(value)), *((tokens[2], x) for x in value)] if is_list else [(tokens[0], value)]
                )
            if encoding == "ascii":
                body += " ".join(str(value) for _, value in fields).encode() + b"\n"
            else:
                body += b"".join(struct.pack((">" if "big" in encoding else "<") + codes[t], x) for t, x in fields)
    return "\n".join([*header, "end_header\n"]).encode() + body


def encode_stl(triangles, header=b"", attribute=0):
    facets = (struct.pack("<12fH", 0, 0, 0, *np.ravel(item), attribute) for item in triangles)
    return header.ljust(80) + struct.pack("<I", len(triangles)) + b"".join(facets)


def encode_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # with a fixed date
    return file.getvalue()


def encode_collada_source(name, rows, parameters):
    fields = "".join(f'<param name="{each}" type="float"/>' for each in parameters)
    numbers = " ".join(map(str, np.ravel(rows).tolist()))
    accessor = f"<technique_common><accessor>{fields}</accessor></technique_common>"
    return f'<source id="{name}"><float_array>{numbers}</float_array>{accessor}</source>'


COLLADA_INPUT = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
COLLADA_QUAD = f"""<polylist material="symbol">{COLLADA_INPUT}<input semantic="TEXCOORD" source="#uv" offset="1"/>
    <vcount>4</vcount><p>0 3 1 2 2 1 3 0</p></polylist>"""
COLLADA_INSTANCE = """<instance_geometry url="#geometry"><bind_material><technique_common>
    <instance_material symbol="symbol" target="#material"/></technique_common></bind_material></instance_geometry>"""


def encode_collada(
    primitives=COLLADA_QUAD, node=COLLADA_INSTANCE, effect="", parameters="", libraries="", asset="", positions=QUAD
):
    """A document with one node, geometry and material. Each argument but `positions` is XML."""
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema"><asset>{asset}</asset>{libraries}
    <library_effects><effect id="effect"><profile_COMMON>{parameters}<technique><phong>{effect}</phong></technique>
    </profile_COMMON></effect></library_effects>
    <library_materials><material id="material"><instance_effect url="#effect"/></material></library_materials>
    <library_geometries><geometry id="geometry"><mesh>{encode_collada_source("xyz", positions, "XYZ")}
    {encode_collada_source("uv", QUAD_UVS[::-1], "ST")}
    <vertices id="vertices"><input semantic="POSITION" source="#xyz"/></vertices>{primitives}</mesh></geometry>
    </library_geometries>
    <library_visual_scenes><visual_scene id="scene"><node id="root">{node}</node></visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


class Gltf(dict):
    """A glTF document with one node that shows a quad."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.update(accessors=[], bufferViews=[])
        self.data = b""
        self.attributes = {
            "POSITION": self.add_accessor(QUAD),
            "TEXCOORD_0": self.add_accessor(QUAD_UVS * [1, -1] + [0, 1]),
        }
        self.primitive = {"attributes": self.attributes, "indices": self.add_accessor([0, 1, 2, 0, 2, 3], "u2")}
        self["meshes"] = [{"primitives": [self.primitive]}]

    def add_buffer_view(self, data):
        self["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.data += data + bytes(-len(data) % 4)
        return len(self["bufferViews"]) - 1

    def add_accessor(self, values, dtype="f4", **fields):
        array = np.asarray(values, dtype).reshape(len(values), -1)
        code = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "f4": 5126}[dtype]
        kind = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        view = self.add_buffer_view(array.tobytes())
        self["accessors"].append(
            {"bufferView": view, "componentType": code, "count": len(array), "type": kind, **fields}
        )
        return len(self["accessors"]) - 1

    def set_material(self, material, image=None):
        self.primitive["material"] = 0
        self.update(
            materials=[material],
            textures=[{"source": 0}],
            images=[image or {"bufferView": self.add_buffer_view(encode_png())}],
        )
        return self

    def encode_json(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({"buffers": [{"byteLength": len(self.data), "uri": uri}], **self})

    def encode_glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}], **self}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
