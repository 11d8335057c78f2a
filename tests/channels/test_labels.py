"""Part and material ids, their names, the model's own space, and integer PNGs."""

import json

import numpy as np
import pytest
from PIL import Image

import ndotl
from channels.scenes import create_plugin, create_renderer, render_objects
from ndotl.stages.registry import Registry
from ndotl.tools.model_info import describe_model
from readers.model_builders import COLLADA_INSTANCE, QUAD, Gltf, encode_collada, write_file

LABELS = ["part_id", "material_id"]
LEFT, RIGHT, EMPTY = (4, 4), (4, 12), (12, 4)
OBJ_VERTICES = "".join(f"v {x} {y} 0\n" for y in (0, 1) for x in (-1, 0, 1))


@pytest.fixture
def gltf():
    """Node 2 covers the top left quadrant with material 1, and node 0 the top right one with no material."""
    gltf = Gltf()
    gltf.attributes["POSITION"] = gltf.add_accessor((QUAD - QUAD.min(axis=0)) / np.ptp(QUAD[:, 0]))
    gltf["meshes"].append({"primitives": [gltf.primitive | {"material": 1}]})
    gltf["nodes"] = [
        {"mesh": 0, "name": "lid"},
        {"children": [2], "translation": [-1, 0, 0.25]},
        {"mesh": 1, "name": "Körper"},
    ]
    gltf.update(scenes=[{"nodes": [1, 0]}], materials=[{"name": "unused"}, {"name": "steel"}])
    return gltf


def write_gltf(tmp_path, gltf):
    return str(write_file(tmp_path / "model.gltf", gltf.encode_json()))


def read_labels(frame, *pixels):
    return [(frame.part_id[pixel], frame.material_id[pixel]) for pixel in pixels]


def test_gltf_ids_are_indices_in_the_file(tmp_path, gltf):
    item = {"mesh": write_gltf(tmp_path, gltf), "position": [0, 0, -3]}
    frame = render_objects([item], [*LABELS, "object_position"])
    assert read_labels(frame, LEFT, RIGHT, EMPTY) == [(2, 1), (0, 2), (-1, -1)]
    assert frame.part_names == [("lid", "", "Körper")] and frame.material_names == [("unused", "steel", "")]
    np.testing.assert_allclose(frame.object_position[LEFT], [-3.5 / 8, 3.5 / 8, 0.25], atol=1e-6)


def test_ids_survive_variants_and_material_overrides(tmp_path, gltf):
    gltf["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "other"}]}}
    mappings = {"mappings": [{"material": 0, "variants": [0]}]}
    gltf["meshes"][1]["primitives"][0]["extensions"] = {"KHR_materials_variants": mappings}
    item = {"mesh": write_gltf(tmp_path, gltf), "variant": "other", "material": {"color": "red"}}
    assert read_labels(render_objects([item], LABELS), LEFT, RIGHT) == [(2, 0), (0, 2)]


def test_animated_model_keeps_its_ids_and_moves_in_its_own_space(tmp_path, gltf):
    sampler = {"input": gltf.add_accessor([0, 1]), "output": gltf.add_accessor([[0, 0, 0], [0, -1, 2]])}
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    gltf["animations"] = [{"samplers": [sampler], "channels": [channel]}]
    item = {"mesh": write_gltf(tmp_path, gltf), "animation": 0}
    overrides = {"scene.time": 0.25, "output.flow_interval": 0.5}
    frame = create_renderer([item], [*LABELS, "object_position", "flow"]).render(overrides)
    assert read_labels(frame, LEFT, RIGHT) == [(2, 1), (0, 2)]
    np.testing.assert_allclose(frame.object_position[RIGHT], [4.5 / 8, 3.5 / 8, 0.5], atol=1e-6)
    np.testing.assert_allclose([frame.flow[LEFT], frame.flow[RIGHT]], [[0, 0], [0, 4]], atol=1e-5)


def test_object_position_undoes_the_fit_axis_and_pose(tmp_path, gltf):
    item = {"mesh": write_gltf(tmp_path, gltf), "fit": 1.5, "up": "z", "rotation": [70, 20, 0], "scale": [1, 2, 1]}
    frame = render_objects([item], ["position", "object_position", "object_id"])
    matrix, is_covered = frame.object_matrices[0], frame.object_id > 0
    assert is_covered.sum() > 20
    expected = frame.object_position[is_covered] @ matrix[:3, :3].T + matrix[:3, 3]
    np.testing.assert_allclose(frame.position[is_covered], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "part_names", "material_names", "expected"),
    [
        ("o a\ng x", "o b", ("a", "b"), ("",), [(0, 0), (1, 0)]),
        ("o all\ng default\ng a", "g b\nusemtl m", ("a", "b"), ("m", ""), [(0, 1), (1, 0)]),
        ("o all\nusemtl m", "usemtl n", ("all",), ("m", "n"), [(0, 0), (0, 1)]),
        ("", "g b", ("", "b"), ("",), [(0, 0), (1, 0)]),
    ],
)
def test_obj_objects_or_groups_are_parts(tmp_path, first, second, part_names, material_names, expected):
    """The two faces share an edge."""
    path = write_file(tmp_path / "a.obj", f"{OBJ_VERTICES}{first}\nf 1 2 5 4\n{second}\nf 2 3 6 5\n")
    frame = render_objects([{"mesh": str(path), "crease_angle": 30}], LABELS)
    assert read_labels(frame, (4, 7), (4, 8)) == expected
    assert (frame.part_names, frame.material_names) == ([part_names], [material_names])
    assert [each["name"] for each in describe_model(path, Registry(), [])["nodes"]] == list(part_names)


def test_obj_lines_belong_to_their_group(tmp_path):
    path = write_file(tmp_path / "a.obj", f"{OBJ_VERTICES}g a\nl 1 5\ng b\nl 5 3\n")
    part_id = render_objects([{"mesh": str(path)}], LABELS).part_id
    assert (part_id[4, 3], part_id[4, 12]) == (0, 1)


def test_collada_nodes_are_numbered_in_document_order(tmp_path):
    pytest.importorskip("collada")
    path = write_file(tmp_path / "a.dae", encode_collada(node=f'<node name="child">{COLLADA_INSTANCE}</node>'))
    frame = render_objects([{"mesh": str(path), "fit": 2}], LABELS)
    assert read_labels(frame, LEFT) == [(1, 0)]
    assert (frame.part_names, frame.material_names) == ([("root", "child")], [("material",)])


def test_info_lists_ids_and_names(tmp_path, gltf):
    description = describe_model(tmp_path / write_gltf(tmp_path, gltf), Registry(), [])
    assert description["nodes"] == [{"id": 0, "name": "lid"}, {"id": 2, "name": "Körper"}]
    assert [(each["id"], each["name"]) for each in description["materials"]] == [(1, "steel"), (2, "")]


def test_names_are_stored_with_the_ids(tmp_path, gltf):
    renderer = create_renderer([{"mesh": "quad", "position": [0, -1, 0]}, {"mesh": write_gltf(tmp_path, gltf)}], LABELS)
    renderer.render().save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as file:
        assert json.loads(str(file["objects.part_names"])) == [[""], ["lid", "", "Körper"]]
    with pytest.raises(ndotl.Error, match="add part_id or material_id"):
        _ = renderer.render({"output.channels": ["depth"]}).part_names


@pytest.mark.parametrize(("channel", "offset", "expected"), [("object_id", 0, [65535, 0]), ("part_id", 1, [3, 0])])
def test_raw_png_holds_the_ids(tmp_path, gltf, channel, offset, expected):
    frame = render_objects([{"mesh": write_gltf(tmp_path, gltf), "id": 65535}], [channel])
    frame.save(tmp_path / "a.png", raw=True)
    with Image.open(tmp_path / "a.png") as file:
        assert [np.array(file)[pixel] for pixel in (LEFT, EMPTY)] == expected and int(file.info["id_offset"]) == offset


@pytest.mark.parametrize(
    ("name", "channel", "message"),
    [("a.png", "object_id", "0 to 65536"), ("a.png", "uv", "'uv' is neither"), ("a.jpg", "object_id", "needs a .png")],
)
def test_raw_png_refuses_to_lose_data(tmp_path, name, channel, message):
    frame = render_objects([{"mesh": "quad", "id": 65536}], [channel])
    with pytest.raises(ndotl.Error, match=message):
        frame.save(tmp_path / name, raw=True)
    assert not list(tmp_path.iterdir())


def test_input_without_its_resource_names_reads():
    class Broken(ndotl.Channel):
        def evaluate(self, inputs):
            return inputs.part_id

    with pytest.raises(ndotl.Error, match=r"reads = \('labels',\)"):
        render_objects([{"mesh": "quad"}], ["broken"], plugins=[create_plugin(broken=Broken)])
