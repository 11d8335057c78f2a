"""Colors, opacity and precision as scanners and modelling programs store them."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl.meshes import from_trimesh
from readers.model_builders import (
    QUAD,
    QUAD_OBJ,
    QUAD_UVS,
    encode_ply,
    encode_png,
    encode_stl,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

XYZ, RGB = ["float x", "float y", "float z"], ["uchar red", "uchar green", "uchar blue"]
INDICES = "list uchar int vertex_indices"
VERTICES = "vertex", XYZ, QUAD.tolist()
FACETS = QUAD[[[0, 1, 2], [0, 2, 3]]]
ORANGE = [1, 0.4, 0.2]  # 0xFF6633
ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]


def get_face_colors(model):
    """The product of the vertex and material colors at each triangle's first corner."""
    return np.concatenate([p.mesh.colors[p.mesh.triangles[:, 0], :3] * p.material.color[:3] for p in model.parts])


def load_material(directory, statements):
    write_file(directory / "m.mtl", f"newmtl a\n{statements}\n")
    return load_model_file(directory / "m.obj", "mtllib m.mtl\nusemtl a\n" + QUAD_OBJ).parts[0].material


def view_as_float(bits):
    return float(np.uint32(bits).view(np.float32))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("properties", "values"),
    [
        (["float scalar_Red", "float scalar_Green", "float scalar_Blue"], [255, 102, 51]),
        (["double r", "double g", "double b", "uchar a"], [*ORANGE, 0]),
        (["int rgb"], [0xFF6633]),
        (["int rgba"], [0xFFFF6633 - 2**32]),
        (["float rgb"], [view_as_float(0xFF6633)]),
        ([f"float f_dc_{index}" for index in range(3)], [(value - 0.5) / 0.28209479 for value in ORANGE]),
    ],
)
def test_ply_vertex_colors(tmp_path, encoding, properties, values):
    (part,) = load_model_file(
        tmp_path / "m.ply", encode_ply(encoding, ("vertex", XYZ + properties, [[0, 0, 0, *values]]))
    ).parts
    assert_allclose(part.mesh.colors, [[*ORANGE, 1]], atol=1e-6)


def test_pcl_colors_with_opaque_alpha(tmp_path):
    vertex = "vertex", [*XYZ, "float rgb"]
    text = encode_ply("ascii", (*vertex, [[0, 0, 0, 0xFF996633]]))
    binary = encode_ply("binary_little_endian", (*vertex, [[0, 0, 0, 0]]))[:-4] + struct.pack("<I", 0xFF996633)  # a NaN
    for content in text, binary:
        assert_allclose(load_model_file(tmp_path / "m.ply", content).parts[0].mesh.colors, [[0.6, 0.4, 0.2, 1]])


def test_splat_coefficients_take_precedence_over_rgb(tmp_path):
    properties = XYZ + RGB + [f"float {name}" for name in ("f_dc_0", "f_dc_1", "f_dc_2", "opacity")]
    content = encode_ply("ascii", ("vertex", properties, [[0] * 6 + [1, 0, -1, 0]]))
    (part,) = load_model_file(tmp_path / "m.ply", content).parts
    assert_allclose(part.mesh.colors, [[0.78209, 0.5, 0.21791, 0.5]], atol=1e-5)
    assert part.material.lighting == "unlit"


def test_compressed_splats(tmp_path):
    chunk = "chunk", [f"float {bound}_{axis}" for bound in ("min", "max") for axis in "xyz"], [[1, 2, 3, 4, 5, 6]]
    vertex = "vertex", ["int packed_position", "int packed_color"], [[1023 << 11, 0x336699FF]]
    (part,) = load_model_file(tmp_path / "m.ply", encode_ply("binary_little_endian", chunk, vertex)).parts
    assert_allclose(part.mesh.positions, [[1, 5, 3]])
    assert_allclose(part.mesh.colors, [[0.2, 0.4, 0.6, 1]])


@pytest.mark.parametrize(
    "elements",
    [
        [VERTICES, ("face", [INDICES, "list uchar float color"], [([0, 1, 2], ORANGE * 3)])],
        [
            VERTICES,
            ("face", [INDICES, "int material_index"], [([0, 1, 2], 1)]),
            ("material", [f"uchar diffuse_{name}" for name in ("red", "green", "blue")], [(0, 0, 0), (255, 102, 51)]),
        ],
        [
            ("vertex", XYZ + RGB, [(*position, 255, 102, 51) for position in QUAD]),
            ("face", [INDICES, *RGB], [([0, 1, 2], 192, 192, 192)]),
        ],
    ],
    ids=["wedge", "material", "default face color"],
)
def test_ply_face_colors(tmp_path, elements):
    assert_allclose(get_face_colors(load_model_file(tmp_path / "m.ply", encode_ply("ascii", *elements))), [ORANGE])


def test_ply_edge_colors(tmp_path):
    edges = "edge", ["int vertex1", "int vertex2", *RGB], [(0, 1, 255, 0, 0), (1, 2, 0, 0, 255)]
    mesh = load_model_file(tmp_path / "m.ply", encode_ply("ascii", VERTICES, edges)).parts[0].mesh
    assert_array_equal(mesh.positions[mesh.lines], QUAD[[[0, 1], [1, 2]]])
    assert_array_equal(mesh.colors[mesh.lines, :3], [[[1, 0, 0]] * 2, [[0, 0, 1]] * 2])


def test_ply_untextured_faces_keep_their_colors(tmp_path):
    write_file(tmp_path / "m.png", encode_png())
    properties = [INDICES, "list uchar float texcoord", "int texnumber", *RGB]
    faces = "face", properties, [([0, 1, 2], [0, 0, 1, 0, 1, 1], 0, 9, 9, 9), ([0, 2, 3], [], -1, 255, 102, 51)]
    textured, colored = load_model_file(
        tmp_path / "m.ply", encode_ply("ascii", VERTICES, faces, comments=["TextureFile m.png"])
    ).parts
    assert (textured.mesh.colors, colored.material.texture) == (None, None)
    assert_array_equal(textured.mesh.uvs, QUAD_UVS[:3])
    assert_allclose(colored.mesh.colors[0, :3], ORANGE)


def test_artec_texture(tmp_path):
    write_file(tmp_path / "m_0.png", encode_png())
    faces = "face", [INDICES], [[[0, 1, 2]], [[0, 2, 3]]]
    uvs = "multi_texture_vertex", ["uchar tx", "float u", "float v"], [(0, u, 1 - v) for u, v in QUAD_UVS]
    properties = ["uchar tx", "int tn", "list uchar int texture_vertex_indices"]
    uv_faces = "multi_texture_face", properties, [(0, 1, [0, 2, 3]), (0, 0, [0, 1, 2])]
    (part,) = load_model_file(tmp_path / "m.ply", encode_ply("ascii", VERTICES, faces, uvs, uv_faces)).parts
    assert_array_equal(part.mesh.uvs, (part.mesh.positions[:, :2] + 1) / 2)
    assert part.material.texture is not None


@pytest.mark.parametrize(
    ("suffix", "comments"),
    [
        (" 1 0.4 0.2", ""),
        (" 255 102 51", ""),
        (" 1 0.4 0.2 1", ""),
        ("", "#MRGB ffff6633ffFF6633\n#MRGB 00ff6633ffff6633\n# End of MRGB block\n"),
    ],
)
@pytest.mark.parametrize("diffuse", [0, 0.752941])
def test_obj_vertex_colors_replace_a_gray_material(tmp_path, suffix, comments, diffuse):
    write_file(tmp_path / "m.mtl", f"newmtl a\nKd {diffuse} {diffuse} {diffuse}\n")
    text = "".join(f"v {x} {y} {z}{suffix}\n" for x, y, z in QUAD) + comments + "mtllib m.mtl\nusemtl a\nf 1 2 3\n"
    assert_allclose(get_face_colors(load_model_file(tmp_path / "m.obj", text)), [ORANGE])


def test_polypaint_of_one_subtool(tmp_path):
    triangle = "v 0 0 {0}\nv 1 0 {0}\nv 0 1 {0}\n{1}\nf -3 -2 -1\n"
    text = triangle.format(0, "") + triangle.format(1, "#MRGB " + "ffff6633" * 3)
    assert_allclose(get_face_colors(load_model_file(tmp_path / "m.obj", text)), [[1, 1, 1], ORANGE])
    with pytest.raises(ndotl.Error, match="line 4: expected hexadecimal"):
        load_model_file(tmp_path / "m.obj", triangle.format(0, "#MRGB orange"))


def test_obj_texture_replaces_vertex_colors(tmp_path):
    write_file(tmp_path / "a.png", encode_png())
    write_file(tmp_path / "m.mtl", "newmtl a\nmap_Kd a.png\n")
    text = "mtllib m.mtl\nusemtl a\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvt 0 0\nf 1/1 2/1 3/1\n"
    assert load_model_file(tmp_path / "m.obj", text).parts[0].mesh.colors is None


@pytest.mark.parametrize("statement", ["", "map_d a.png", "map_d copy.png", "d 0\nmap_d a.png"])
@pytest.mark.parametrize(
    ("row", "mode"), [([255] * 8, "opaque"), ([0, 0, 0, 128, 255, 255, 255, 255], "mask"), ([128] * 8, "blend")]
)
def test_texture_alpha_selects_the_alpha_mode(tmp_path, statement, row, mode):
    pixels = np.dstack([np.full((8, 8, 3), (200, 40, 40)), [row] * 8])
    for name in "a.png", "copy.png":
        write_file(tmp_path / name, encode_png(pixels))
    material = load_material(tmp_path, f"map_Kd a.png\n{statement}")
    assert (material.alpha, material.color[3]) == (mode, 1)
    assert_array_equal(material.texture.texture.pixels, pixels)


def test_unused_alpha_channel_is_ignored(tmp_path):
    write_file(tmp_path / "a.png", encode_png([[[200, 40, 40, 0]]]))
    assert load_material(tmp_path, "map_Kd a.png").alpha == "opaque"


@pytest.mark.parametrize("statement", ["-imfchan r -s 2 3 a -s b.png", "a -s b.png -imfchan r -s 2 3"])
def test_map_options_on_either_side_of_the_file_name(tmp_path, statement):
    write_file(tmp_path / "a -s b.png", encode_png([[[51, 255, 255]]]))
    texture = load_material(tmp_path, f"map_d {statement}").texture
    assert_array_equal(texture.texture.pixels, [[[255, 255, 255, 51]]])
    assert_array_equal(texture.transform, [2, 0, 0, 0, 3, 0])


def test_zero_opacity_with_zero_transparency_is_opaque(tmp_path):
    assert load_material(tmp_path, "d 0\nTr 0").alpha == "opaque"


@pytest.mark.parametrize("count", [0, 1, 2])
@pytest.mark.parametrize("trailer", [b"", b"\r\n", bytes(328), b" " * 100])
def test_stl_triangle_count_too_low(tmp_path, count, trailer):
    content = bytes(80) + struct.pack("<I", count) + encode_stl(FACETS)[84:] + trailer
    assert_array_equal(get_triangle_vertices(load_model_file(tmp_path / "m.stl", content)), FACETS)


def test_stl_trailer_that_is_not_triangles(tmp_path):
    with pytest.warns(ndotl.Notice, match="100 bytes"):
        assert_array_equal(
            get_triangle_vertices(load_model_file(tmp_path / "m.stl", encode_stl(FACETS) + b"\xff" * 100)), FACETS
        )


def test_meshlab_stl_colors(tmp_path):
    header = b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f \x7f\x7f\x7f \x7f\x7f\x7f"
    assert_array_equal(
        get_face_colors(load_model_file(tmp_path / "m.stl", encode_stl(FACETS, header, 0x801F))), [[1, 0, 0]] * 2
    )
    assert load_model_file(tmp_path / "m.stl", encode_stl(FACETS, header)).parts[0].mesh.colors is None


@pytest.mark.parametrize(("color_type", "channels"), [(0, [0]), (4, [0, 3]), (2, [0, 1, 2]), (6, [0, 1, 2, 3])])
def test_png_keeps_16_bits(color_type, channels):
    values = np.array([0x1234, 0x5678, 0x9ABC, 0xDEF0])
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, color_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\0" + values[channels].astype(">u2").tobytes()),
        b"IEND",
    ]
    data = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    expected = [*values[[0, 1, 2] if 1 in channels else [0, 0, 0]], values[3] if 3 in channels else 65535]
    assert_array_equal(ndotl.Texture.from_bytes(b"\x89PNG\r\n\x1a\n" + data, "a.png").pixels, [[expected]])
    with pytest.raises(ndotl.Error, match="damaged"):
        _ = ndotl.Texture.from_bytes(b"\x89PNG\r\n\x1a\n" + data[:-24], "a.png").pixels


@pytest.mark.parametrize("offset", [[512345.678, 310, 5412345.678], [4027894.006, -307045.6, -4919474.91]])
@pytest.mark.parametrize("radius", [0.01, 5000])
@pytest.mark.parametrize("stray_count", [0, 1, 9])
def test_survey_coordinates_keep_their_shape(tmp_path, offset, radius, stray_count):
    trimesh = pytest.importorskip("trimesh")
    positions = np.vstack([QUAD.astype(float) * radius + offset, np.zeros((stray_count, 3))])
    face = "face", [INDICES], [[[0, 1, 2]]]
    facet = "".join(f"vertex {x} {y} {z}\n" for x, y, z in positions[:3])
    files = [
        ("obj", "".join(f"v {x} {y} {z}\n" for x, y, z in positions) + "f 1 2 3\n"),
        ("ply", encode_ply("ascii", ("vertex", XYZ, positions.tolist()), face)),
        (
            "ply",
            encode_ply("binary_big_endian", ("vertex", ["double x", "double y", "double z"], positions.tolist()), face),
        ),
        ("stl", f"solid\nfacet normal 0 0 1\nouter loop\n{facet}endloop\nendfacet\nendsolid\n"),
    ]
    models = [load_model_file(tmp_path / f"m.{extension}", content) for extension, content in files]
    mesh = trimesh.Trimesh(positions, [[0, 1, 2]], process=False)
    for model in *models, from_trimesh(mesh), from_trimesh(trimesh.Scene(mesh)):
        assert_allclose(get_triangle_vertices(model)[0], positions[:3], atol=radius * 1e-6, rtol=0)


def test_distant_vertex_does_not_weld_normals(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 0 1.5\nv 0 1 1\nv 5e6 5e6 5e6\nf 1 2 3\nf 4 5 6\n"
    mesh = load_model_file(tmp_path / "m.obj", text).parts[0].mesh
    assert_allclose(mesh.normals[mesh.triangles[0]], [[0, 0, 1]] * 3, atol=1e-6)


def test_meshlab_face_colors_replace_default_vertex_colors(tmp_path):
    write_file(tmp_path / "m.mtl", "newmtl a\nKd 1 0.4 0.2\nnewmtl b\nKd 0.5 0.5 0.5\n")
    vertices = "".join(f"v {x} {y} {z} 0.752941 0.752941 0.752941\n" for x, y, z in QUAD)
    parts = load_model_file(tmp_path / "m.obj", vertices + "mtllib m.mtl\nusemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n").parts
    assert [part.mesh.colors for part in parts] == [None, None]
    assert_allclose([part.material.color[:3] for part in parts], [ORANGE, [0.5] * 3])


def test_opacity_map_alone_retains_vertex_colors(tmp_path):
    write_file(tmp_path / "mask.png", encode_png([[0, 255]]))
    write_file(tmp_path / "m.mtl", "newmtl a\nKd 0.8 0.8 0.8\nmap_d mask.png\n")
    text = "mtllib m.mtl\nusemtl a\n" + QUAD_OBJ.replace(" 0\nv", " 0 65535 26214 13107\nv", 4)
    assert_allclose(get_face_colors(load_model_file(tmp_path / "m.obj", text)), [ORANGE] * 2)


@pytest.mark.parametrize(
    ("color_tiling", "opacity_tiling"),
    [((1, 1, 0, 0), (1, 1, 0.5, 0)), ((4, 2, 0, 0), (1, 1, 0, 0)), ((1, 2, 0, 0.5), (2, -1, 0.25, 0))],
)
def test_opacity_map_has_its_own_tiling(tmp_path, color_tiling, opacity_tiling):
    images = {"Kd": np.uint8([[10, 20], [30, 40]]), "d": np.uint8([[0, 80], [160, 255]])}
    uvs = np.stack(np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2), axis=-1)
    statements, expected = [], []
    for (keyword, pixels), tiling in zip(images.items(), (color_tiling, opacity_tiling), strict=True):
        write_file(tmp_path / f"{keyword}.png", encode_png(np.kron(pixels, np.ones((32, 32)))))
        statements.append("map_{0} -s {1} {2} -o {3} {4} {0}.png".format(keyword, *tiling))
        texel = np.floor((uvs * tiling[:2] + tiling[2:]) * 2).astype(int) % 2
        expected.append(pixels[1 - texel[..., 1], texel[..., 0]])
    merged = load_material(tmp_path, "\n".join(statements)).texture
    matrix = merged.transform.reshape(2, 3) if merged.transform is not None else np.eye(2, 3)
    rgba = merged.texture.with_sampling(srgb=False).sample(np.float32(uvs @ matrix[:, :2].T + matrix[:, 2]))
    assert_allclose([rgba[..., 0] * 255, rgba[..., 3] * 255], expected, atol=0.01)
