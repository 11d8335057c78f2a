"""model_formats.py [MEGABYTES ...]: each reader's CPU time on a generated file, beside its library's alone.

The sizes default to 0.1 and 100 MB. ndotl's time also includes validation, normals and face orientation.
"""

import io
import json
import resource
import sys
import tempfile
import time
import zipfile
from importlib.util import find_spec
from pathlib import Path

import cascadio
import collada
import lib3mf
import meshopt
import numpy as np
import trimesh
lazy import opengl_basisu

import ndotl
from ndotl.assets.loading import load_model
from ndotl_plugins.readers import READERS
from ndotl_plugins.readers.fbx import assimp

sys.path.append(str(Path(__file__).parents[1]))
from readers.cad_builders import Fbx, encode_3mf_model, encode_3mf_object, encode_step
from readers.model_builders import COLLADA_INPUT, Gltf, encode_collada, encode_collada_source, encode_zip


def make_terrain(triangle_count):
    side = max(int((triangle_count / 2) ** 0.5), 2)
    x, z = np.mgrid[:side, :side].reshape(2, -1) / side
    y = 0.1 * np.sin(9 * x) * np.cos(7 * z) + np.random.default_rng(0).normal(0, 0.02 / side, len(x))
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    return trimesh.Trimesh(np.stack([x, y, z], axis=1), triangles, process=False)


def encode_glb(mesh):
    return mesh.export(file_type="glb", include_normals=True)


def encode_meshopt_glb(mesh):
    gltf = Gltf()
    gltf.attributes.clear()
    indices = mesh.faces.astype(np.uint32).ravel()
    for name, rows in ("POSITION", mesh.vertices), ("NORMAL", mesh.vertex_normals), ("indices", indices):
        owner, mode, kind, component_type = (
            (gltf.primitive, "TRIANGLES", "SCALAR", 5125)
            if rows is indices
            else (gltf.attributes, "ATTRIBUTES", "VEC3", 5126)
        )
        rows = rows if rows is indices else rows.astype(np.float32)
        index = gltf.add_buffer_view(meshopt.encode_gltf_buffer(rows, mode))
        extension = gltf["bufferViews"][index] | {"count": len(rows), "byteStride": rows[0].nbytes, "mode": mode}
        gltf["bufferViews"][index] = {"extensions": {"EXT_meshopt_compression": extension}}
        owner[name] = len(gltf["accessors"])
        gltf["accessors"].append(
            {"bufferView": index, "componentType": component_type, "count": len(rows), "type": kind}
        )
    return gltf.encode_glb()


def decode_meshopt_glb(path):
    data = path.read_bytes()
    json_end = 20 + int.from_bytes(data[12:16], "little")
    for view in json.loads(data[20:json_end])["bufferViews"]:
        if each := view.get("extensions", {}).get("EXT_meshopt_compression"):
            encoded = memoryview(data)[json_end + 8 + each["byteOffset"] :][: each["byteLength"]]
            meshopt.decode_gltf_buffer(encoded, each["count"], each["byteStride"], each["mode"])


def encode_dae(mesh):
    indices = " ".join(map(str, mesh.faces.repeat(2, axis=1).ravel().tolist()))
    primitives = f"""{encode_collada_source("normals", mesh.vertex_normals.round(6), "XYZ")}<triangles>{COLLADA_INPUT}
        <input semantic="NORMAL" source="#normals" offset="1"/><p>{indices}</p></triangles>"""
    return encode_collada(primitives, positions=mesh.vertices.round(6)).encode()


def load_with_trimesh(path):
    return trimesh.load_mesh(path, process=False).vertex_normals


def load_zip_with_trimesh(path):
    with zipfile.ZipFile(path) as archive:
        return trimesh.load_scene(io.BytesIO(archive.read("a.glb")), "glb", process=False)


def encode_3mf(mesh):
    """Uncompressed, so that the size is the XML's."""
    schema = "http://schemas.openxmlformats.org/package/2006"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("3D/a.model", encode_3mf_model(encode_3mf_object(1, "", (), mesh.vertices, mesh.faces)))
        package.writestr(
            "_rels/.rels",
            f"""<Relationships xmlns="{schema}/relationships"><Relationship Target="/3D/a.model" Id="a"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>""",
        )
        package.writestr(
            "[Content_Types].xml",
            f"""<Types xmlns="{schema}/content-types">
            <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
            <Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
            </Types>""",
        )
    return file.getvalue()


def load_with_lib3mf(path):
    model = lib3mf.get_wrapper().CreateModel()
    model.QueryReader("3mf").ReadFromFile(str(path))
    meshes = model.GetMeshObjects()
    while meshes.MoveNext():
        meshes.GetCurrentMeshObject().GetVertices(), meshes.GetCurrentMeshObject().GetTriangleIndices()


def encode_fbx(mesh):
    return Fbx(None, mesh.vertices.round(6), mesh.faces, None, mesh.vertex_normals.round(6)).encode().encode()


def encode_step_cylinders(mesh):
    """About as many triangles as `mesh` has."""
    return encode_step(np.linspace(1, 2, len(mesh.faces) // 84 + 1)).encode()


def load_with_cascadio(path):
    return cascadio.load(path.read_bytes(), "step", 0.005, 0.3, tol_relative=True, use_parallel=False)


# By file name: the encoder, the library's name, and a function that loads a path with it.
FORMATS = {
    "meshopt.glb": (encode_meshopt_glb, "meshopt", decode_meshopt_glb),
    "a.dae": (encode_dae, "pycollada", lambda path: collada.Collada(str(path))),
    "a.off": (lambda mesh: mesh.export(file_type="off").encode(), "trimesh", load_with_trimesh),
    "a.3mf": (encode_3mf, "lib3mf", load_with_lib3mf),
    "a.fbx": (encode_fbx, "Assimp", lambda path: assimp.import_scene(path.read_bytes(), {})),
    "a.step": (encode_step_cylinders, "cascadio", load_with_cascadio),
    "glb.zip": (lambda mesh: encode_zip({"a.glb": encode_glb(mesh)}), "trimesh", load_zip_with_trimesh),
    "a.vrm": (
        encode_glb,
        "trimesh",
        lambda path: trimesh.load_scene(path, "glb", process=False),
    ),
}


def get_cpu_seconds():
    """Includes the child processes in which native parsers run."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure_cpu_ms(load, path):
    """Returns the least of three times, or of one if the file is large."""
    durations = []
    for _ in range(3 if path.stat().st_size < 2e7 else 1):
        start = get_cpu_seconds()
        load(path)
        durations.append(get_cpu_seconds() - start)
    return 1000 * min(durations)


def main(*sizes):
    print(f"{'file':12}{'MB':>7}{'triangles':>12}{'ndotl ms':>10}{'library ms':>12}{'ratio':>7}  library")
    sample = make_terrain(50_000)
    with tempfile.TemporaryDirectory() as directory:
        for name, (encode, library, load) in FORMATS.items():
            path, bytes_per_triangle = Path(directory, name), len(encode(sample)) / len(sample.faces)
            for megabytes in map(float, sizes or (0.1, 100)):
                mesh = make_terrain(megabytes * 1e6 / bytes_per_triangle)
                size = path.write_bytes(encode(mesh)) / 1e6
                own, alone = measure_cpu_ms(lambda path: load_model(path, READERS), path), measure_cpu_ms(load, path)
                print(f"{name:12}{size:7.1f}{len(mesh.faces):12,}{own:10.1f}{alone:12.1f}{own / alone:7.1f}  {library}")
    # The transcoder cannot encode, so KTX2 is timed on the sample files.
    samples = Path(__file__).parents[3].glob("shared/gallery/formats/*.ktx2") if find_spec("opengl_basisu") else ()
    for path in samples:
        own = measure_cpu_ms(lambda path: ndotl.Texture.from_file(path).pixels, path)
        alone = measure_cpu_ms(lambda path: opengl_basisu.open(path).transcode("rgba8"), path)
        print(f"{path.name:31}{own:10.1f}{alone:12.1f}{own / alone:7.1f}  opengl-basisu")


if __name__ == "__main__":
    main(*sys.argv[1:])
