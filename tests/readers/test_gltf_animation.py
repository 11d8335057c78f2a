"""glTF's clips, against closed forms and three.js."""

import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.render_graph import lighting
from ndotl.tools.cli import main
from readers.model_builders import QUAD, Gltf, write_file

CAMERA = {"position": [0, 0, 10], "orthographic": 0.001}


def rotate_about_y(degrees):
    return [0, np.sin(np.radians(degrees / 2)), 0, np.cos(np.radians(degrees / 2))]


def add_clip(gltf, path, times, values, interpolation="LINEAR", node=0, name="clip"):
    sampler = {"input": gltf.add_accessor(times), "output": gltf.add_accessor(values), "interpolation": interpolation}
    channel = {"sampler": 0, "target": {"node": node, "path": path}}
    gltf.setdefault("animations", []).append({"name": name, "samplers": [sampler], "channels": [channel]})


def add_skin(gltf, has_normals=True):
    """The quad follows a fixed joint by a quarter, and node 2, whose parent is at z = 1, by three quarters."""
    gltf["nodes"] = [{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"children": [2], "translation": [0, 0, 1]}, {}]
    unbind = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 1]
    gltf["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.add_accessor([unbind] * 2)}]
    gltf.attributes["JOINTS_0"] = gltf.add_accessor([[0, 1, 0, 0]] * 4, "u1")
    gltf.attributes["WEIGHTS_0"] = gltf.add_accessor([[0.25, 0.75, 0, 0]] * 4)
    if has_normals:
        gltf.attributes["NORMAL"] = gltf.add_accessor([[0, 0, 1]] * 4)


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def create_renderer(tmp_path, gltf):
    def create_renderer(engine="numpy", objects=({},), **scene):
        path = write_file(tmp_path / "m.glb", gltf.encode_glb())
        scene = {"camera": CAMERA, "objects": [{"mesh": path, "animation": 0, **each} for each in objects], **scene}
        output = {"size": 1, "channels": ["position", "normal"]}
        return ndotl.Renderer({"scene": scene, "output": output}, engine=engine)

    return create_renderer


def sample_heights(renderer, *times):
    return [renderer.render({"scene.time": time}).position[0, 0, 2] for time in times]


@pytest.mark.parametrize(
    ("interpolation", "heights", "expected"),
    [
        ("STEP", [2, 4], [2, 2, 2, 4]),
        ("LINEAR", [2, 4], [2, 2.5, 3, 4]),
        ("CUBICSPLINE", [9, 0, 0, 12, 8, 9], [0, 0.125, 1, 8]),  # (t − 1)³
    ],
)
def test_interpolation(gltf, create_renderer, interpolation, heights, expected):
    add_clip(gltf, "translation", [1, 3], [[0, 0, z] for z in heights], interpolation)
    assert_allclose(sample_heights(create_renderer(), 0.5, 1.5, 2, 3), expected, atol=1e-5)


def test_clip_repeats(gltf, create_renderer):
    add_clip(gltf, "translation", [0, 2], [[0, 0, 0], [0, 0, 2]])
    assert_allclose(sample_heights(create_renderer(), 2, 2.5, 41, -0.5), [2, 0.5, 1, 1.5], atol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_rotation_is_uniform_along_the_shorter_arc(gltf, create_renderer, sign):
    add_clip(gltf, "rotation", [0, 1], [rotate_about_y(0), sign * np.array(rotate_about_y(160))])
    normal = create_renderer().render({"scene.time": 0.25}).normal[0, 0]
    assert_allclose(normal, [np.sin(np.radians(40)), 0, np.cos(np.radians(40))], atol=1e-5)


def test_node_of_zero_scale_grows_and_moves_its_children(gltf, create_renderer):
    gltf["nodes"] = [{"children": [1], "scale": [0, 0, 0]}, {"children": [2]}, {"mesh": 0, "translation": [0, 0, 3]}]
    add_clip(gltf, "scale", [0, 1], [[0, 0, 0], [2, 2, 2]])
    assert_allclose(sample_heights(create_renderer(), 0.25, 1), [1.5, 6], atol=1e-5)


def test_objects_that_share_a_skinned_mesh_play_their_own_clips(gltf, create_renderer, engine):
    add_skin(gltf)
    add_clip(gltf, "translation", [0, 1], [[0, 0, 0], [0, 0, 4]], node=2, name="rise")
    add_clip(gltf, "translation", [0, 1], [[0, 0, 0], [0, 0, -4]], node=2, name="sink")
    renderer = create_renderer(engine, [{"animation": "rise"}, {"animation": "sink", "position": [5, 0, 0]}])
    assert_allclose(sample_heights(renderer, 0.5, 1, 1), [1.5, 3, 3], atol=1e-5)
    camera = {"position": [5, 0, 10], "look_at": [5, 0, 0], "orthographic": 0.001}
    assert renderer.render({"scene.time": 0.5, "scene.camera": camera}).position[0, 0, 2] == pytest.approx(-1.5)
    assert renderer.render({"scene.objects.0.animation": None}).position[0, 0, 2] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("has_normals", [True, False])
def test_skin_turns_normals(gltf, create_renderer, has_normals):
    add_skin(gltf, has_normals)
    add_clip(gltf, "rotation", [0], [rotate_about_y(60)], node=2)
    blended = 0.25 * np.array([0, 0, 1]) + 0.75 * np.array([np.sin(np.pi / 3), 0, 0.5])
    frame = create_renderer(objects=[{"position": [0.5, 0, 0]}]).render()
    assert_allclose(frame.normal[0, 0], blended / np.linalg.norm(blended), atol=1e-5)


def test_morph_targets_add_and_flat_normals_follow(gltf, create_renderer, engine):
    displacements = [[0, 0, 1]] * 4, QUAD[:, :1] * [0, 0, 1]  # the second tilts the quad to z = wx
    gltf.primitive["targets"] = [{"POSITION": gltf.add_accessor(each)} for each in displacements]
    add_clip(gltf, "weights", [0, 1], [0, 0, 4, 2])
    frame = create_renderer(engine).render({"scene.time": 0.5})
    assert_allclose([frame.position[0, 0], frame.normal[0, 0]], [[0, 0, 2], [-(0.5**0.5), 0, 0.5**0.5]], atol=1e-5)


@pytest.mark.parametrize("lights", ["all", {"use": "ranked", "role": "add"}])
def test_lights_are_selected_again_only_if_they_read_bounds(gltf, tmp_path, monkeypatch, lights):
    add_skin(gltf)
    add_clip(gltf, "translation", [0, 1], [[0, 0, 0], [0, 0, 4]], node=2)
    objects = [{"mesh": write_file(tmp_path / "m.glb", gltf.encode_glb()), "animation": 0}]
    scene = {"camera": CAMERA, "objects": objects, "lights": [{"type": "point", "position": [0, 0, 4], "range": 3}]}
    document = {"scene": scene, "pipeline": {"lights": lights}, "output": {"size": 1}}
    expected = ndotl.Renderer(document, engine="numpy").render({"scene.time": 1}).image
    monkeypatch.setattr(lighting, "build_lighting_inputs", build := Mock(wraps=lighting.build_lighting_inputs))
    renderer = ndotl.Renderer(document, engine="numpy")
    first, _, last = (renderer.render({"scene.time": time}).image for time in (0, 0.1, 1))
    assert np.array_equal(last, expected) and last[0, 0, 0] > first[0, 0, 0]
    assert build.call_count == (1 if lights == "all" else 3)


def test_model_camera_follows_its_node(gltf, create_renderer):
    gltf["cameras"] = [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}]
    gltf["nodes"].append({"camera": 0, "translation": [0, 0, 2]})
    gltf["scenes"][0]["nodes"].append(1)
    add_clip(gltf, "translation", [0, 1], [[0, 0, 2], [0, 0, 6]], node=1)
    frame = create_renderer(camera={"from_model": 0}).render({"scene.time": 0.5, "output.channels": ["depth"]})
    assert frame.depth[0, 0] == pytest.approx(4)


@pytest.mark.parametrize(
    ("animation", "message"),
    [("clop", "animation: .* did you mean 'clip'"), (1, "no animation clip 1"), (True, "expected a clip's name")],
)
def test_unknown_clip_is_located(gltf, create_renderer, animation, message):
    add_clip(gltf, "scale", [0], [[1, 1, 1]])
    with pytest.raises(ndotl.Error, match=message):
        create_renderer(objects=[{"animation": animation}]).render()


@pytest.mark.parametrize(
    ("times", "values", "node"),
    [([1, 0], [[1] * 3] * 2, 0), ([0, 1], [[1] * 3] * 3, 0), ([0], [[np.nan] * 3], 0), ([0], [[1] * 3], 7)],
)
def test_damaged_clip_fails_only_when_played(gltf, create_renderer, times, values, node):
    add_clip(gltf, "scale", times, values, node=node)
    assert create_renderer(objects=[{"animation": None}]).render().normal[0, 0, 2] == pytest.approx(1)
    with pytest.raises(ndotl.Error, match=r"m\.glb: "):
        create_renderer().render()


def run_command(line):
    with pytest.raises(SystemExit) as exit_info:
        main(line.split())
    return exit_info.value.code


@pytest.mark.parametrize(
    ("arguments", "travel"),
    [("m.glb --animate", 4), ("--animate m.glb", 4), ("m.glb --animate 000", 8), ("m.glb --animate 1", 8)],
)
def test_animate_keeps_one_framing(gltf, tmp_path, monkeypatch, arguments, travel):
    monkeypatch.chdir(tmp_path)
    add_clip(gltf, "translation", [0, 2], [[0, 0, 0], [0, 0, 4]], name="a")
    add_clip(gltf, "translation", [0, 2], [[0, 0, 0], [0, 0, 8]], name="000")
    Path("m.glb").write_bytes(gltf.encode_glb())
    view = "--set scene.camera.azimuth=0 --set scene.camera.elevation=0"
    assert run_command(f"render {arguments} --fps 2 --size 33 --channels depth --engine numpy {view} -o out/") == 0
    depths = [np.load(path)["depth"][16, 16] for path in sorted(Path("out").glob("*.npz"))]
    assert_allclose(np.diff(depths), [-travel / 4] * 3, atol=1e-4)


def test_info_lists_contents_and_omissions(gltf, tmp_path, capsys):
    add_clip(gltf, "scale", [0, 1.5], [[1] * 3] * 2, name="\x1b[2Jgrow")
    gltf.set_material({"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}})
    gltf["textures"].append({"source": 1})
    gltf["images"].append({"uri": "missing.png"})
    gltf["extensionsUsed"] = ["ACME_fur"]
    path = write_file(tmp_path / "m.glb", gltf.encode_glb())
    assert run_command(f"info {path} --json") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["size"], report["triangles"], len(report["materials"])) == ([2, 2, 0], 2, 1)
    assert [each["size"] for each in report["textures"]] == [[2, 2]]
    assert report["clips"] == [{"name": "\x1b[2Jgrow", "duration": 1.5}]
    assert "missing.png" in report["not_drawn"][0] and "ACME_fur" in report["not_drawn"][1]
    assert run_command(f"info {path}") == 0
    assert "0: 1.5 s  \\x1b[2Jgrow" in capsys.readouterr().out


def test_public_models_match_three_js(shared):
    gallery = shared / "gallery"
    poses = json.loads((gallery / "poses.json").read_text())
    for pose, expected in zip(poses, np.load(gallery / "poses.npz")["depths"], strict=True):
        material = {"alpha": "opaque", "double_sided": True}
        item = {"mesh": gallery / pose["model"], "animation": pose["animation"], "material": material}
        scene = {"camera": pose["camera"], "time": pose["time"], "objects": [item]}
        output = {"size": len(expected), "channels": ["depth"]}
        depth = ndotl.render({"scene": scene, "output": output}, engine="numpy").depth
        assert (np.abs(depth - expected) > pose["tolerance"]).sum() <= 0.01 * (expected > 0).sum(), pose
