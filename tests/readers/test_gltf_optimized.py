"""What optimizers write: meshopt buffers, and KTX2 and AVIF textures."""

import io
import sys

import meshopt
import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl_plugins.readers.gltf.compressed_views import MeshoptDecoder
from readers.model_builders import (
    QUAD,
    RED_TOP_LEFT,
    Gltf,
    compute_area_vectors,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

KTX2_HEADER = b"\xabKTX 20\xbb\r\n\x1a\n"


def compress_view(gltf, accessor_index, rows, mode, extension, **fields):
    """Replaces an accessor's view by one in a fallback buffer that has no data."""
    encoded = meshopt.encode_gltf_buffer(rows, mode, version=int(extension.startswith("KHR")))
    source = gltf["bufferViews"][gltf.add_buffer_view(encoded)]
    description = source | {"count": len(rows), "byteStride": rows[0].nbytes, "mode": mode} | fields
    view = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {extension: description}}
    gltf["bufferViews"][gltf["accessors"][accessor_index]["bufferView"]] = view
    gltf.update(extensionsRequired=[extension], buffers=[{"byteLength": len(gltf.data)}, {"byteLength": rows.nbytes}])


def add_texture_extension(extension, data, has_fallback):
    gltf = Gltf().set_material({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})
    gltf["images"].append({"bufferView": gltf.add_buffer_view(data)})
    gltf["textures"] = [{"extensions": {extension: {"source": 1}}} | ({"source": 0} if has_fallback else {})]
    gltf["extensionsRequired"] = [] if has_fallback else [extension]
    return gltf.encode_glb()


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
def test_meshopt_quad(tmp_path, extension, mode):
    gltf = Gltf()
    compress_view(gltf, 0, meshopt.encode_filter_exp(QUAD, 12), "ATTRIBUTES", extension, filter="EXPONENTIAL")
    compress_view(gltf, 2, np.array([0, 1, 2, 0, 2, 3], np.uint16), mode, extension)
    model = load_model_file(tmp_path / "a.glb", gltf.encode_glb())
    assert compute_area_vectors(model).tolist() == [[0, 0, 2]] * 2


@pytest.mark.parametrize(
    ("name", "encode", "dtype"),
    [
        ("OCTAHEDRAL", meshopt.encode_filter_oct, "<i2"),
        ("QUATERNION", meshopt.encode_filter_quat, "<i2"),
        ("COLOR", meshopt.encode_filter_color, "<u2"),
    ],
)
def test_meshopt_filter(name, encode, dtype):
    values = np.array([[0.36, 0.48, 0.8, 0]])
    data = meshopt.encode_gltf_buffer(encode(values, 8, 14), "ATTRIBUTES")
    extension = {"count": 1, "byteStride": 8, "mode": "ATTRIBUTES", "filter": name}
    decoded = np.frombuffer(MeshoptDecoder().decode_view(0, extension, memoryview(data)), dtype)
    assert decoded / np.iinfo(dtype).max == pytest.approx(values[0], abs=1e-3)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"count": 10**8}, "declares 100,000,000 rows"),
        ({"byteLength": 9}, r"meshopt data of bufferViews\[0\] is damaged"),
        ({"filter": "OCTAHEDRAL"}, "is damaged"),
    ],
)
def test_damaged_meshopt_view_is_refused(tmp_path, fields, message):
    gltf = Gltf()
    compress_view(gltf, 0, QUAD, "ATTRIBUTES", "EXT_meshopt_compression", **fields)
    with pytest.raises(ndotl.Error, match=rf"a\.glb: .*{message}"):
        load_model_file(tmp_path / "a.glb", gltf.encode_glb())


@pytest.mark.parametrize("name", ["truck-gltfpack.glb", "truck-optimize.glb"])
def test_optimized_truck_has_bounds_of_original(shared, name):
    paths = shared / "gallery/formats" / name, shared / "data/meshes/CesiumMilkTruck.glb"
    actual, expected = (get_triangle_vertices(load_model_file(path)) for path in paths)
    assert np.allclose(np.quantile(actual, [0, 1], axis=(0, 1)), np.quantile(expected, [0, 1], axis=(0, 1)), atol=2e-3)


def test_avif_texture(tmp_path):
    Image.new("RGB", (8, 8), (200, 100, 50)).save(file := io.BytesIO(), "AVIF")
    model = load_model_file(tmp_path / "a.glb", add_texture_extension("EXT_texture_avif", file.getvalue(), False))
    assert model.parts[0].material.texture.texture.pixels[0, 0].tolist() == pytest.approx([200, 100, 50, 255], abs=3)


def test_missing_ktx2_decoder_uses_fallback_or_names_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    model = load_model_file(tmp_path / "a.glb", add_texture_extension("KHR_texture_basisu", KTX2_HEADER, True))
    assert np.array_equal(model.parts[0].material.texture.texture.pixels[..., :3], RED_TOP_LEFT)
    with pytest.raises(ndotl.Error, match=r"a\.glb: images\[1\].*KTX2.*pip install .opengl-basisu"):
        load_model_file(tmp_path / "a.glb", add_texture_extension("KHR_texture_basisu", KTX2_HEADER, False))


@pytest.mark.parametrize("name", ["lamp_emissive_etc1s", "lamp_normal_uastc"])
def test_ktx2_texture_matches_jpeg_twin(shared, tmp_path, name):
    pytest.importorskip("opengl_basisu")
    path = shared / f"gallery/formats/{name}.ktx2"
    model = load_model_file(tmp_path / "a.glb", add_texture_extension("KHR_texture_basisu", path.read_bytes(), False))
    actual = model.parts[0].material.texture.texture.pixels
    expected = Image.open(path.with_name(f"{name.rpartition('_')[0]}.jpg")).convert("RGBA").resize(actual.shape[1::-1])
    assert np.abs(actual - np.asarray(expected, float)).mean() < 2
    assert np.array_equal(ndotl.Texture.from_file(path).pixels, actual)
    with pytest.raises(ndotl.Error, match=r"cut\.ktx2: the image is damaged"):
        _ = ndotl.Texture.from_file(write_file(tmp_path / "cut.ktx2", path.read_bytes()[:9000])).pixels
