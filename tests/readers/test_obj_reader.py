import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from readers.model_builders import (
    QUAD,
    QUAD_OBJ,
    QUAD_UVS,
    RED_TOP_LEFT,
    compute_area_vectors,
    encode_png,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

ROOF = "v 0 0 0\nv 0 1 0\nv 1 0 -0.2\nv -1 0 -0.2\n{}\nf 1 3 2\n{}\nf 1 2 4\n"


def load_material(directory, statements):
    write_file(directory / "m.mtl", f"newmtl Material #25\r\n{statements}\r\n")
    return load_model_file(directory / "m.obj", "mtllib m.mtl\nusemtl Material #25\n" + QUAD_OBJ).parts[0].material


@pytest.mark.parametrize(
    "text",
    [
        QUAD_OBJ.rstrip(),
        "\ufeff" + QUAD_OBJ.replace("\n", "\r\n"),
        QUAD_OBJ.replace("\n", "\r"),
        QUAD_OBJ.encode("utf-16"),
        "\t" + QUAD_OBJ.replace(" ", " \t").replace("\n", "  # 頂点 1 2\n\n  "),
        "# from C:\\models\\\n" + QUAD_OBJ.replace("2/2 ", "2/2 \\\n \\\n"),
        QUAD_OBJ.replace("1/1 2/2 3/3 4/4", "-4/-4/ -3/-3/ 3/3/ +4/4/"),
        QUAD_OBJ.replace("v 1 1 0", "v 1e0 +1. -.0 1").replace("vt 1 0", "vt 1"),
        QUAD_OBJ.replace("1/1 2/2", "1/1/1 2/2") + "vn -1.#IND00 -1.#IND00 -1.#IND00\n",
    ],
)
def test_encoding_and_whitespace_variants(tmp_path, text):
    mesh = load_model_file(tmp_path / "mô hình 1.OBJ", text).parts[0].mesh
    order = [[0, 1, 2], [0, 2, 3]]
    assert_array_equal(mesh.positions[mesh.triangles], QUAD[order])
    assert_array_equal(mesh.uvs[mesh.triangles], QUAD_UVS[order])
    assert_allclose(mesh.normals, [[0, 0, 1]] * 4, atol=1e-6)


def test_negative_indices_are_relative_to_their_line(tmp_path):
    model = load_model_file(
        tmp_path / "m.obj", "".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (1, 2))
    )
    assert_array_equal(get_triangle_vertices(model)[..., 2], [[1, 1, 1], [2, 2, 2]])


def test_survey_coordinates_retain_precision(tmp_path):
    positions = np.array([[0, 0, 0], [0.01, 0, 0], [0, 0.01, 0]]) + 5_400_000.123
    model = load_model_file(tmp_path / "m.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in positions) + "f 1 2 3")
    assert_allclose(get_triangle_vertices(model)[0], positions, atol=1e-6, rtol=0)


def test_concave_polygon_area_is_preserved(tmp_path):
    outline = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    model = load_model_file(tmp_path / "m.obj", "".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6")
    assert compute_area_vectors(model)[:, 2].sum() == np.abs(compute_area_vectors(model)).sum() == 3


def test_triangles_keep_their_order_across_materials(tmp_path):
    write_file(tmp_path / "m.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0")
    faces = (f"usemtl {m}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z, m in enumerate("abba"))
    model = load_model_file(tmp_path / "m.obj", "mtllib m.mtl\n" + "".join(faces))
    assert_array_equal(get_triangle_vertices(model)[:, 0, 2], range(4))
    assert [(part.material.color[0], len(part.mesh.positions)) for part in model.parts] == [(1, 3), (0, 6), (1, 3)]


@pytest.mark.parametrize(
    ("first", "second", "smooth"), [("", "", 1), ("s 1", "", 1), ("s off", "", 0), ("s 1", "s 2", 0)]
)
def test_smoothing_groups(tmp_path, first, second, smooth):
    mesh = load_model_file(tmp_path / "m.obj", ROOF.format(first, second)).parts[0].mesh
    assert mesh.normals[mesh.triangles[0, 0], 0] == pytest.approx(0 if smooth else 0.2 / np.hypot(1, 0.2), abs=1e-6)


def test_lines_points_and_clouds_are_unlit(tmp_path):
    _, lines, points = load_model_file(tmp_path / "m.obj", QUAD_OBJ + "l 1 2 3\nl 4 1\np 2 4").parts
    assert_array_equal(lines.mesh.positions[lines.mesh.lines], QUAD[[[0, 1], [1, 2], [3, 0]]])
    assert_array_equal(points.mesh.positions[points.mesh.points], QUAD[[1, 3]])
    (cloud,) = load_model_file(tmp_path / "m.obj", "v 0 0 0 255 0 51\nv 1 0 0 0 0 0").parts
    assert_allclose(cloud.mesh.colors[cloud.mesh.points], [[1, 0, 0.2, 1], [0, 0, 0, 1]])
    assert {part.material.lighting for part in (lines, points, cloud)} == {"unlit"}


def test_texture_options_are_not_part_of_the_name(tmp_path):
    write_file(tmp_path / "Tex" / "My Wood.PNG", encode_png())
    material = load_material(tmp_path, "Kd 0 0 0\nmap_Kd -s 2 2 1 -clamp on tex\\my wood.png\nmap_Ke Tex/My Wood.PNG")
    assert_array_equal(material.texture.texture.pixels[..., :3], RED_TOP_LEFT)
    assert_array_equal(material.texture.transform, [2, 0, 0, 0, 2, 0])
    assert_array_equal(material.color, 1)
    assert material.texture.texture.wrap == ("clamp", "clamp")
    assert material.emission_map.texture.pixels is material.texture.texture.pixels


@pytest.mark.parametrize(
    ("statements", "lighting", "opacity"),
    [
        ("Ks 0 0 0\nNs 10", None, 1),
        ("Ks .5\nNs 10\nd 0.25", "blinn_phong", 0.25),
        ("Ks 1 1 1\nNs 0\nTr 1", None, 1),
        ("Ks 1 1 1\nillum 1\nTr 0.25", None, 0.75),
        ("Pr 0.2\nd 1\nTr 0.5", "pbr", 1),
    ],
)
def test_lighting_and_opacity(tmp_path, statements, lighting, opacity):
    material = load_material(tmp_path, statements)
    assert (material.lighting, material.color[3], material.alpha == "blend") == (lighting, opacity, opacity < 1)


def test_opacity_map_becomes_texture_alpha(tmp_path):
    write_file(tmp_path / "color.png", encode_png())
    write_file(tmp_path / "mask.png", encode_png([[0, 64], [128, 255]]))
    pixels = load_material(tmp_path, "map_Kd color.png\nmap_d mask.png").texture.texture.pixels
    assert_array_equal(pixels, np.dstack([RED_TOP_LEFT, [[0, 64], [128, 255]]]))


def test_bump_map_is_used_only_if_it_is_a_normal_map(tmp_path):
    write_file(tmp_path / "normals.png", encode_png([[[128, 128, 255]]]))
    write_file(tmp_path / "heights.png", encode_png([[200]]))
    material = load_material(tmp_path, "map_Bump -bm 0.5 normals.png")
    assert (material.normal_map.texture.srgb, material.normal_scale) == (False, 0.5)
    assert load_material(tmp_path, "bump heights.png").normal_map is None


def test_missing_files_emit_one_notice(tmp_path):
    with pytest.warns(ndotl.Notice, match=r"a\.png.*b\.png") as notices:
        material = load_material(tmp_path, "map_Kd a.png\nmap_Ks a.png\nnorm b.png")
    assert (len(notices), material.texture) == (1, None)
    with pytest.warns(ndotl.Notice, match=r"gone\.mtl") as notices:
        default_material = (
            load_model_file(tmp_path / "m.obj", "mtllib gone.mtl\nusemtl a\n" + QUAD_OBJ).parts[0].material
        )
    assert (len(notices), default_material.double_sided) == (1, True)
    assert 0.4 < default_material.color[0] < 0.9


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f 1 2 5", "no 'v' number 5"),
        ("f 1 2 0", "no 'v' number 0"),
        ("f 1/9 2/1 3/1", "no 'vt' number 9"),
        ("f 1 2", "truncated"),
        ("v 1 2", "needs 3 numbers"),
        ("v 1,5 2 3", "not '1,5'"),
    ],
)
def test_errors_report_line_number(tmp_path, line, message):
    with pytest.raises(ndotl.Error, match=rf"m\.obj: line 10: .*{message}"):
        load_model_file(tmp_path / "m.obj", QUAD_OBJ + line)
