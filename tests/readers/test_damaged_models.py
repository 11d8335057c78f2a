import json
import random
import tracemalloc

import numpy as np
import pytest

import ndotl
from ndotl import limits
from readers.model_builders import (
    QUAD,
    QUAD_OBJ,
    Gltf,
    encode_collada,
    encode_ply,
    encode_stl,
    encode_zip,
    load_model_file,
    write_file,
)

pytestmark = pytest.mark.filterwarnings("ignore::ndotl.Notice", "error::RuntimeWarning")

ELEMENTS = (
    ("vertex", ["float x", "float y", "float z"], QUAD.tolist()),
    ("face", ["list uchar int vertex_indices"], [[[0, 1, 2]], [[0, 1, 2, 3, 1]]]),
)
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
SAMPLES = {
    "text.obj": (QUAD_OBJ + "vn 0 0 1\ns 1\nusemtl a\nf -1//1 2//1 3//1 1//1 2//1\nl 1 2 3\np 1\n").encode(),
    "text.ply": encode_ply("ascii", *ELEMENTS),
    "binary.ply": encode_ply("binary_big_endian", *ELEMENTS),
    "text.stl": f"solid\n{FACET * 2}endsolid\n".encode(),
    "binary.stl": encode_stl([QUAD[:3]] * 3),
    "text.gltf": Gltf().encode_json().encode(),
    "binary.glb": Gltf().encode_glb(),
    "text.off": b"COFF 3 3 0\n0 0 0 1 0 0\n1 0 0 1 0 0\n0 1 0 1 0 0\n" + b"3 0 1 2 0 255 0\n" * 3,
    "text.dae": encode_collada(effect="<diffuse><color>1 0 0 1</color></diffuse>").encode(),
    "binary.zip": encode_zip({"a/b.obj": QUAD_OBJ}),
}


def assert_valid_or_rejected(path, content):
    try:
        model = load_model_file(path, content)
    except ndotl.Error as error:
        assert str(error).startswith(str(path))
        assert str(error).isprintable()
        return
    for mesh in (part.mesh for part in model.parts):
        indices = np.concatenate([mesh.triangles.ravel(), mesh.lines.ravel(), mesh.points])
        assert ((indices >= 0) & (indices < len(mesh.positions))).all()
        assert all(len(x) == len(mesh.positions) for x in (mesh.normals, mesh.uvs, mesh.colors) if x is not None)


@pytest.mark.parametrize("name", SAMPLES)
def test_random_corruption_loads_or_raises(tmp_path, name):
    rng = random.Random(name)
    for _ in range(150):
        data = bytearray(SAMPLES[name])
        for _ in range(rng.randint(1, 3)):
            offset = rng.randrange(len(data))
            replacements = [b"", b"-", b"/", b"\n", b"9" * 20, b"nan", b"\xff\xff\xff\x7f", rng.randbytes(1)]
            data[offset : offset + rng.choice([0, 1, 4])] = rng.choice(replacements)
        assert_valid_or_rejected(tmp_path / name, bytes(data))


def test_random_gltf_values_load_or_raise(tmp_path):
    def iterate_entries(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from iterate_entries(value[key])

    gltf, rng = (
        Gltf().set_material({"normalTexture": {"index": 0, "scale": 1}, "emissiveFactor": [1, 1, 1]}),
        random.Random(0),
    )
    gltf["nodes"] = [{"children": [1], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}, {"mesh": 0}]
    for _ in range(400):
        document = json.loads(gltf.encode_json())
        owner, key = rng.choice(list(iterate_entries(document)))
        owner[key] = rng.choice([None, -1, 0, 1, 2, 2**40, 0.5, float("nan"), "x", [], {}, [[]], True])
        assert_valid_or_rejected(tmp_path / "m.gltf", json.dumps(document))


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".obj")])
@pytest.mark.parametrize("fraction", [0, 0.1, 0.4, 0.7, 0.9])
def test_truncated_files_are_rejected(tmp_path, name, fraction):
    with pytest.raises(ndotl.Error, match=name):
        load_model_file(tmp_path / name, SAMPLES[name][: int(fraction * len(SAMPLES[name]))])


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "is empty"), ("version https://git-lfs.github.com/spec/v1\n", "LFS pointer"), ("<!DOCTYPE html>", "HTML")],
)
@pytest.mark.parametrize("name", ["m.glb", "m.obj", "m.zip"])
def test_failed_download_is_named(tmp_path, name, content, message):
    with pytest.raises(ndotl.Error, match=message):
        load_model_file(tmp_path / name, content)


@pytest.mark.parametrize("missing_count", [3, 7, 9])
def test_off_truncated_in_its_last_color_is_rejected(tmp_path, missing_count):
    with pytest.raises(ndotl.Error, match="is truncated"):
        load_model_file(tmp_path / "a.off", SAMPLES["text.off"][:-missing_count])


def encode_gltf_with_count(count, has_buffer_view):
    gltf = Gltf()
    gltf["accessors"][0]["count"] = count
    if not has_buffer_view:
        del gltf["accessors"][0]["bufferView"]
    return gltf.encode_glb()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.stl", bytes(80) + b"\xff\xff\xff\x0f" + bytes(50)),
        ("m.ply", SAMPLES["text.ply"].replace(b"vertex 4", b"vertex 400000000")),
        ("m.ply", SAMPLES["binary.ply"].replace(b"face 2", b"face 400000000")),
        ("m.ply", SAMPLES["text.ply"].replace(b"\n3 0", b"\n400000000 0")),
        ("m.glb", encode_gltf_with_count(400_000_000, has_buffer_view=True)),
        ("m.glb", encode_gltf_with_count(400_000_000, has_buffer_view=False)),
        ("m.gltf", b"[" * 100_000),
    ],
    ids=range(7),
)
def test_invalid_counts_allocate_little_memory(tmp_path, name, content):
    load_model_file(tmp_path / "warm.glb", SAMPLES["binary.glb"])
    tracemalloc.start()
    try:
        with pytest.raises(ndotl.Error, match=name):
            load_model_file(tmp_path / name, content)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_node_cycles_and_exponential_trees_are_rejected_but_deep_trees_load(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_PARTS", 5000)
    gltf = Gltf()
    gltf["nodes"] = [{"children": [1]}, {"mesh": 0, "children": [0]}]
    with pytest.raises(ndotl.Error, match="cycle"):
        load_model_file(tmp_path / "m.glb", gltf.encode_glb())
    gltf["nodes"] = [*({"children": [index + 1] * 2} for index in range(60)), {"mesh": 0}]
    with pytest.raises(ndotl.Error, match="limit of 5,000"):
        load_model_file(tmp_path / "m.glb", gltf.encode_glb())
    gltf["nodes"] = [*({"children": [index + 1]} for index in range(2000)), {"mesh": 0}]
    assert len(load_model_file(tmp_path / "m.glb", gltf.encode_glb()).parts) == 1


def test_instances_count_toward_triangle_limit(tmp_path):
    gltf = Gltf()
    gltf.primitive["indices"] = gltf.add_accessor(np.zeros(30_000), "u1")
    attributes = {"SCALE": gltf.add_accessor(np.ones((20_000, 3)))}
    gltf["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    with pytest.raises(ndotl.Error, match="200,000,000 triangles"):
        load_model_file(tmp_path / "m.glb", gltf.encode_glb())


def test_corrupt_texture_error_names_the_file(tmp_path):
    write_file(tmp_path / "wood.png", b"\x89PNG")
    write_file(tmp_path / "m.mtl", "newmtl a\nmap_Kd wood.png")
    with pytest.raises(ndotl.Error, match=r"wood\.png"):
        load_model_file(tmp_path / "m.obj", "mtllib m.mtl\nusemtl a\n" + QUAD_OBJ)
