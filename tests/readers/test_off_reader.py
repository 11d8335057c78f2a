"""OFF."""

from types import ModuleType

import numpy as np
import pytest

import ndotl
from ndotl.stages.registry import Registry
from readers.model_builders import QUAD, compute_area_vectors, load_model_file


def encode_off(header, vertex_suffix="", faces="4 0 1 2 3"):
    return "\n".join([header, *(f"{x} {y} {z} {vertex_suffix}" for x, y, z in QUAD), faces])


@pytest.mark.parametrize(
    "header", ["OFF\n4 1 0", "OFF4 1 0", "4 1", "\ufeff# a\r\nOFF # b\r\n\r\n4 1 4 # c\r\n", "nOFF\n3\n4 1 0"]
)
def test_header_variants(tmp_path, header):
    assert compute_area_vectors(load_model_file(tmp_path / "a.off", encode_off(header))).tolist() == [[0, 0, 2]] * 2


@pytest.mark.parametrize(
    ("keyword", "suffix", "expected"),
    [
        ("COFF", "255 51 0 255", {"colors": [1, 0.2, 0, 1]}),
        ("OFF", "1 0.2 0", {"colors": [1, 0.2, 0, 1]}),
        ("NOFF", "0 0.6 0.8", {"normals": [0, 0.6, 0.8]}),
        ("STCNOFF", "0 0.6 0.8 0 1 0 1 0.5 0.25", {"colors": [0, 1, 0, 1], "uvs": [0.5, 0.25]}),
        ("4OFF", "2", {"positions": [-0.5, -0.5, 0]}),
    ],
)
def test_vertex_columns(tmp_path, keyword, suffix, expected):
    mesh = load_model_file(tmp_path / "a.off", encode_off(f"{keyword} 4 1 0", suffix)).parts[0].mesh
    for name, values in expected.items():
        assert getattr(mesh, name)[0] == pytest.approx(values)


def test_face_colors_are_not_shared_across_faces(tmp_path):
    text = encode_off("OFF 4 2 0", faces="3 0 1 2 255 0 51\n3 0 2 3 7")
    mesh = load_model_file(tmp_path / "a.off", text).parts[0].mesh
    assert np.allclose(mesh.colors[mesh.triangles], [[[1, 0, 0.2, 1]], [[0.6, 0.6, 0.6, 1]]])
    assert np.array_equal(mesh.positions[mesh.triangles], QUAD[[[0, 1, 2], [0, 2, 3]]])


def test_file_without_faces_is_point_cloud(tmp_path):
    assert len(load_model_file(tmp_path / "a.off", encode_off("OFF 4 0 0", faces="")).parts[0].mesh.points) == 4


@pytest.mark.parametrize(
    ("header", "faces", "message"),
    [
        ("OFF 4 9999999999 0", "3 0 1 2", "is truncated"),
        ("OFF 4 1 0", "4 0 1 2", "face 0 has fewer indices"),
        ("OFF 4 1 0", "3 0 1 4", "a face has a vertex index outside 0 to 3"),
        ("OFF 4 1 0", "3 0 1 x", "line 6: expected a number, not 'x'"),
        ("OFF BINARY", "", "expected the keyword OFF"),
    ],
)
def test_damaged_file_is_refused(tmp_path, header, faces, message):
    with pytest.raises(ndotl.Error, match=rf"a\.off: {message}"):
        load_model_file(tmp_path / "a.off", encode_off(header, faces=faces))


def test_plugin_overrides_readers_that_first_release_lacked():
    extensions = Registry().readers.keys() - {".glb", ".gltf", ".obj", ".ply", ".stl"}
    plugin = ModuleType("plugin")
    plugin.ndotl_readers = ndotl.hookimpl(lambda: dict.fromkeys(extensions, print))
    registry = Registry([plugin])
    assert {registry.readers[extension] for extension in extensions} == {print}
    assert not registry.plugin_errors
