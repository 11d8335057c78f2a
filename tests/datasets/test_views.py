"""Datasets of a box, whose depth must unproject onto its faces through each format's own camera values."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl.config import Output
from ndotl.tools.cli import main
from ndotl.tools.datasets.viewpoints import compute_viewpoints

HALF_SIDES = np.array([0.5, 0.25, 0.125])  # of the normalized box
QUADS = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]


@pytest.fixture
def box(tmp_path):
    path = tmp_path / "models/box.obj"
    path.parent.mkdir()
    corners = [f"v {x} {y} {z}\n" for x, y, z in product((10, 18), (0, 4), (-1, 1))]
    path.write_text("".join(corners + [f"f {quad}\n" for quad in QUADS]))
    return path


def render_views(models, directory, overrides=None, count=3, **options):
    overrides = {"output.size": [32, 24], "output.samples": 1, "pipeline.lighting": "lambert", **(overrides or {})}
    with ThreadPoolExecutor(1) as executor:
        return ndotl.render_views(
            models, directory, count=count, overrides=overrides, engine="numpy", executor=executor, **options
        )


def read_json(path):
    return json.loads(path.read_text())


def read_image(path):
    with Image.open(path) as image:
        return np.array(image)


def unproject_depth(depth, fx, fy, cx, cy):
    """Camera-space points in OpenCV's axes, for pixel centres at halves."""
    rows, columns = np.nonzero(depth)
    assert len(rows) > 15 and not depth[[0, -1]].any()
    return (
        np.column_stack([(columns + 0.5 - cx) / fx, (rows + 0.5 - cy) / fy, rows * 0 + 1]) * depth[rows, columns, None]
    )


def assert_on_box(points):
    assert_allclose((np.abs(points) - HALF_SIDES).max(axis=-1), 0, atol=1e-3)


def test_nerf_depth_unprojects_onto_the_model(box, tmp_path):
    render_views(box, tmp_path / "out", {"output.channels": ["normal"]})
    transforms = read_json(tmp_path / "out/transforms.json")
    assert len(transforms["frames"]) == 3
    assert_allclose(16 / np.tan(transforms["camera_angle_x"] / 2), transforms["fl_x"])
    assert_allclose(np.dot(transforms["model_to_world"], [18, 4, 1, 1])[:3], HALF_SIDES)
    for frame in transforms["frames"]:
        depth = read_image(tmp_path / "out" / frame["depth_file_path"]) * transforms["integer_depth_scale"]
        points = unproject_depth(depth, *map(transforms.get, ("fl_x", "fl_y", "cx", "cy"))) * [1, -1, -1]
        pose = np.array(frame["transform_matrix"])
        assert_on_box(points @ pose[:3, :3].T + pose[:3, 3])
        assert_array_equal(read_image(tmp_path / "out" / frame["file_path"])[..., 3] > 0, depth > 0)
    with np.load(tmp_path / "out/data/000000.npz") as arrays:
        assert arrays["normal"].shape == (24, 32, 3)


def test_colmap_depth_and_points_lie_on_the_model(box, tmp_path):
    render_views(box, tmp_path / "out", format="colmap", layout="ring", count=4)
    model = tmp_path / "out/sparse/0"
    camera_id, kind, *numbers = (model / "cameras.txt").read_text().split()
    assert [camera_id, kind, *numbers[:2]] == ["1", "PINHOLE", "32", "24"]
    fx, fy, cx, cy = map(float, numbers[2:])
    points = np.loadtxt(model / "points3D.txt")
    assert_on_box(points[:, 1:4])
    lines = (model / "images.txt").read_text().splitlines()
    assert len(lines) == 8
    for header, observations in zip(lines[::2], lines[1::2], strict=True):
        w, *axis = np.array(header.split()[1:5], float)
        cross, translation = np.cross(np.eye(3), axis), np.array(header.split()[5:8], float)
        rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
        depth = read_image(tmp_path / "out/depth" / header.split()[-1]) / 1000
        assert_on_box((unproject_depth(depth, fx, fy, cx, cy) - translation) @ rotation)
        observed = np.array(observations.split(), float).reshape(-1, 3)
        x, y, z = (points[observed[:, 2].astype(int) - 1, 1:4] @ rotation.T + translation).T
        assert_allclose([fx * x / z + cx, fy * y / z + cy], observed[:, :2].T, atol=1e-3)


def test_bop_depth_unprojects_onto_its_model_file(box, tmp_path):
    trimesh = pytest.importorskip("trimesh", reason="needs trimesh")
    render_views(box, tmp_path / "out", format="bop", layout="random")
    scene, mesh = tmp_path / "out/train/000001", trimesh.load(tmp_path / "out/models/obj_000001.ply")
    assert_allclose([*mesh.bounds[1], mesh.volume], [*HALF_SIDES * 1000, 1e9 / 8])
    assert_allclose(read_json(tmp_path / "out/models/models_info.json")["1"]["diameter"], np.linalg.norm(mesh.extents))
    for view, camera in read_json(scene / "scene_camera.json").items():
        (pose,), (fx, _, cx, _, fy, cy, *_) = read_json(scene / "scene_gt.json")[view], camera["cam_K"]
        depth = read_image(scene / f"depth/{int(view):06}.png") * camera["depth_scale"]
        points = unproject_depth(depth, fx, fy, cx + 0.5, cy + 0.5)
        assert_on_box((points - pose["cam_t_m2c"]) @ np.reshape(pose["cam_R_m2c"], (3, 3)) / 1000)
        assert_array_equal(read_image(scene / f"mask_visib/{int(view):06}_000000.png"), 255 * (depth > 0))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("distance", [None, 0.6])
def test_coco_annotations_load_in_pycocotools(box, tmp_path, distance):
    coco_module = pytest.importorskip("pycocotools.coco", reason="needs pycocotools")
    render_views(box, tmp_path / "out", format="bop", distance=distance)
    scene = tmp_path / "out/train/000001"
    coco = coco_module.COCO(scene / "scene_gt_coco.json")
    assert len(coco.anns) == 3 and coco.cats[1]["name"] == "box"
    for annotation in coco.anns.values():
        mask = read_image(scene / f"mask_visib/{annotation['image_id']:06}_000000.png") > 0
        assert_array_equal(coco.annToMask(annotation), mask)
        assert_array_equal(coco_module.maskUtils.toBbox(coco.annToRLE(annotation)), annotation["bbox"])
        assert annotation["area"] == mask.sum()


def test_bop_box_extends_past_the_frame(box, tmp_path):
    camera = {"scene.camera.opencv.K": [[48, 0, 15.5], [0, 48, 11.5], [0, 0, 1]]}  # the front face is 48 × 24 pixels
    render_views(box, tmp_path / "out", camera, format="bop", layout="ring", count=1, elevation=0, distance=1.125)
    (info,) = read_json(tmp_path / "out/train/000001/scene_gt_info.json")["0"]
    assert (info["bbox_obj"], info["bbox_visib"]) == ([-8, 0, 48, 24], [0, 0, 32, 24])
    assert (info["px_count_all"], info["visib_fract"]) == (48 * 24, 2 / 3)


def test_directory_resumes_and_survives_a_bad_model(box, tmp_path):
    (box.parent / "a.glb").write_text("not a model")
    output, failures = box.parent / "out", []  # below the models, so that a rerun could mistake its PLY for one
    assert render_views(box.parent, output, format="bop", count=2, on_result=failures.append).rendered == 2
    files = {path: path.read_bytes() for path in output.rglob("*.*") if path.is_file()}
    (output / "train/000002/depth/000001.png").unlink()
    (output / "train/000002/scene_gt.json").unlink()
    with pytest.warns(ndotl.Notice, match="a.glb") as notices:
        report = render_views(box.parent, output, format="bop", count=2)
    assert (report.rendered, report.skipped, len(report.failures), len(notices)) == (1, 1, 2, 1)
    assert {path: path.read_bytes() for path in output.rglob("*.*") if path.is_file()} == files


def test_interrupted_run_leaves_no_outdated_index(box, tmp_path):
    def interrupt_run(result):
        raise KeyboardInterrupt

    render_views(box, tmp_path / "out", count=2)
    with pytest.raises(KeyboardInterrupt):
        render_views(box, tmp_path / "out", count=2, elevation=10, on_result=interrupt_run)
    assert not (tmp_path / "out/transforms.json").exists()


def test_lighting_is_the_same_in_every_view(box, tmp_path):
    render_views(box, tmp_path / "out", layout="ring", elevation=80)
    centres = [read_image(path)[12, 16] for path in (tmp_path / "out/images").iterdir()]
    assert centres[0][0] > 100 and np.ptp(centres, axis=0).max() <= 1


def test_viewpoints_are_even_and_seeded():
    _, elevations = np.transpose(compute_viewpoints("sphere", 1000, (0, 90), 0, "a"))
    assert elevations.min() > 0 and (elevations < 30).sum() == 500  # half of a hemisphere's area
    assert compute_viewpoints("ring", 3, (20, 20), 0, "a") == [[0, 20], [120, 20], [240, 20]]
    first = compute_viewpoints("random", 5, (-90, 90), 1, "a")
    assert (
        first
        == compute_viewpoints("random", 9, (-90, 90), 1, "a")[:5]
        != compute_viewpoints("random", 5, (-90, 90), 2, "a")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--elevation", "60,0"], "minimum and a maximum"),
        (["--layout", "ring", "--elevation", "0,60"], "one elevation"),
        (["--set", "scene.camera.orthographic=2"], "transforms.json describes"),
        (["--set", "scene.coordinates=unity"], "right-handed"),
        (["--distance", "0"], "distance"),
    ],
)
def test_command_refuses_invalid_options(box, tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit) as exit_info:
        main(["views", str(box), "-o", str(tmp_path / "out"), *arguments])
    assert exit_info.value.code == 2 and message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_overrides_may_be_a_typed_section(box, tmp_path):
    overrides = Output(size=(16, 12), samples=1)
    with ThreadPoolExecutor(1) as executor:
        ndotl.render_views(box, tmp_path / "out", count=1, overrides=overrides, engine="numpy", executor=executor)
    (frame,) = read_json(tmp_path / "out/transforms.json")["frames"]
    assert read_image(tmp_path / "out" / frame["file_path"]).shape == (12, 16, 4)
