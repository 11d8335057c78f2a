"""Models in ZIP archives."""

import io
import struct
import zipfile

import numpy as np
import pytest

import ndotl
from ndotl import limits
from ndotl.assets.loading import load_model
from ndotl.extras import import_optional_dependency
from ndotl_plugins.readers import READERS
from readers.model_builders import (
    QUAD,
    QUAD_OBJ,
    RED_TOP_LEFT,
    Gltf,
    encode_png,
    encode_stl,
    encode_zip,
    load_model_file,
    write_file,
)

TEXTURED_OBJ = "mtllib a.mtl\nusemtl m\n" + QUAD_OBJ
STL = encode_stl([QUAD[:3]])


def get_texture_pixels(model):
    return model.parts[0].material.texture.texture.pixels[..., :3]


def encode_textured_model(reference, files):
    mtl = b"newmtl m\nmap_Kd " + (reference.encode() if isinstance(reference, str) else reference)
    return encode_zip({"chair/source/a.obj": TEXTURED_OBJ, "chair/source/a.mtl": mtl, **files})


@pytest.mark.parametrize(
    ("reference", "entry"),
    [
        ("wood.png", "chair/source/wood.png"),
        ("../textures/wood.png", "chair/textures/wood.png"),
        ("C:\\work\\Wood.PNG", "chair/textures/wood.png"),
        ("maps/wood.png", "chair\\source\\maps\\wood.png"),
        ("b\u00e4r.png", "chair/source/ba\u0308r.png"),
        ("wood.tga", "chair/textures/wood.png"),
        ("wood.jpg", "chair/textures/wood.jpg.png"),
    ],
)
def test_texture_is_found_nearest_to_model(tmp_path, reference, entry):
    files = {"other/wood.png": encode_png(np.zeros((2, 2, 3))), entry: encode_png()}
    model = load_model_file(tmp_path / "a.zip", encode_textured_model(reference, files))
    assert np.array_equal(get_texture_pixels(model), RED_TOP_LEFT)
    assert list(tmp_path.iterdir()) == [tmp_path / "a.zip"]


@pytest.mark.parametrize(
    ("name", "entry_encoding", "reference_encoding"),
    [("木材", "utf-8", "utf-8"), ("木材", "gbk", "gbk"), ("木材", "cp932", "utf-8"), ("bär", "cp437", "cp1252")],
)
def test_entry_name_without_utf8_flag(tmp_path, name, entry_encoding, reference_encoding):
    encoded = name.encode(entry_encoding)
    placeholder = "Q" * len(encoded)
    data = encode_textured_model(f"{name}.png".encode(reference_encoding), {f"{placeholder}.png": encode_png()})
    model = load_model_file(tmp_path / "a.zip", data.replace(f"{placeholder}.png".encode(), encoded + b".png"))
    assert np.array_equal(get_texture_pixels(model), RED_TOP_LEFT)


def test_nested_archive_reads_textures_of_outer_one(tmp_path):
    files = {"source/chair.zip": encode_textured_model("wood.png", {}), "textures/wood.png": encode_png()}
    assert np.array_equal(get_texture_pixels(load_model_file(tmp_path / "a.zip", encode_zip(files))), RED_TOP_LEFT)


def test_nesting_depth_is_bounded(tmp_path):
    data = encode_zip({"b.zip": encode_zip({"c.zip": encode_zip({"d.stl": STL})})})
    with pytest.raises(ndotl.Error, match=r"a\.zip: b\.zip: holds no model file"):
        load_model_file(tmp_path / "a.zip", data)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.stl": STL, "x/a.obj": QUAD_OBJ, "x/y/a.GLB": Gltf().encode_glb()}, "x/y/a.GLB"),
        ({"small.stl": STL, "large.stl": encode_stl([QUAD[:3], QUAD[1:]])}, "large.stl"),
        ({"upload.stl": STL, "large.stl": encode_stl([QUAD[:3], QUAD[1:]])}, "upload.stl"),
        ({"a.stl": STL, "a_collision.obj": QUAD_OBJ, "a_LOD2.obj": QUAD_OBJ}, "a.stl"),
    ],
)
def test_main_model_selection(tmp_path, files, expected):
    files |= {"__MACOSX/._a.glb": b"\0" * 9999, "._b.glb": b"\0", "readme.txt": ""}
    model = load_model_file(tmp_path / "upload.zip", encode_zip(files))
    assert len(model.ignored) == len(files) - 4
    assert all(item.endswith(f"the main model is {expected}") for item in model.ignored)
    assert model.bare_up == ("z" if expected.endswith("stl") else "y")


@pytest.mark.parametrize("reference", ["../../../wood.png", "{directory}/wood.png", "wood.png"])
def test_archive_reads_no_outside_file(tmp_path, reference):
    write_file(tmp_path / "wood.png", encode_png())
    data = encode_textured_model(reference.format(directory=tmp_path), {})
    with pytest.warns(ndotl.Notice, match="is not in the archive"):
        model = load_model_file(tmp_path / "a.zip", data, allow=[tmp_path])
    assert model.parts[0].material.texture is None


def test_plugin_reader_reads_member_and_sibling(tmp_path):
    def read_link(path, folder):
        return READERS[".stl"](folder.find(path.read_text()), folder)

    path = write_file(tmp_path / "a.zip", encode_zip({"x/a.link": "a.bin", "x/a.bin": STL}))
    model, files = load_model(path, READERS | {".link": read_link})
    assert np.array_equal(model.parts[0].mesh.positions, QUAD[:3])
    assert files == (path,)


def test_format_whose_extra_is_missing_is_skipped(tmp_path):
    readers = READERS | {".glb": lambda path, folder: import_optional_dependency("absent_library", "step")}
    model, _ = load_model(write_file(tmp_path / "a.zip", encode_zip({"a.glb": "", "a.stl": STL})), readers)
    assert model.ignored == ("a.glb, as the main model is a.stl",)
    with pytest.raises(ndotl.Error, match=r"a\.zip: a\.glb: .*`step` extra"):
        load_model(write_file(tmp_path / "a.zip", encode_zip({"a.glb": ""})), readers)


def patch_directory_entry(data, offset, value):
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (24, struct.pack("<I", limits.ARCHIVE_BYTES + 1), "bytes when uncompressed; the limit is 2,147,483,648"),
        (24, struct.pack("<I", 100), "'a.stl' cannot be decompressed"),
        (10, struct.pack("<H", 99), "'a.stl' cannot be decompressed"),
        (8, b"\1", "'a.stl' is encrypted"),
        (0, b"XX", "not a ZIP archive"),
    ],
)
def test_bad_directory_entry_is_refused(tmp_path, offset, value, message):
    with pytest.raises(ndotl.Error, match=rf"a\.zip: .*{message}"):
        load_model_file(tmp_path / "a.zip", patch_directory_entry(encode_zip({"a.stl": STL}), offset, value))


def test_entry_limit_includes_nested_archives(tmp_path, monkeypatch):
    data = encode_zip({"b.zip": encode_zip({"a.stl": STL, "b.txt": "", "c.txt": ""})})
    monkeypatch.setattr(limits, "ARCHIVE_ENTRIES", 3)
    with pytest.raises(ndotl.Error, match="has 4 entries; the limit is 3"):
        load_model_file(tmp_path / "a.zip", data)


def test_symbolic_link_entry_is_skipped(tmp_path):
    entry, file = zipfile.ZipInfo("a.stl"), io.BytesIO()
    entry.external_attr = 0o120777 << 16
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(entry, str(write_file(tmp_path / "b.stl", STL)))
    with pytest.raises(ndotl.Error, match="holds no model file"):
        load_model_file(tmp_path / "a.zip", file.getvalue())


def test_damaged_member_is_named(tmp_path):
    with pytest.raises(ndotl.Error, match=r"a\.zip: x/b\.stl: is truncated"):
        load_model_file(tmp_path / "a.zip", encode_zip({"x/b.stl": STL[:-9]}))
