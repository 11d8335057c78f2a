"""`ndotl render` on a directory or several files, and what `ndotl batch` shares with it."""

from pathlib import Path

import numpy as np
import pytest

import ndotl
from ndotl.tools.batch.model_files import list_model_jobs, overlaps_inputs

TALL_TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 4 0\nf 1 2 3\n"
OPTIONS = "--size 16 --engine numpy -j 1 --channels depth"


def write_models(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(TALL_TRIANGLE)


def list_images(directory):
    return sorted(path.relative_to(directory).as_posix() for path in Path(directory).rglob("*.png"))


def test_directory_renders_models_only_and_resumes(run_ndotl):
    write_models("in/a.obj", "in/sub/b.OBJ", "in/.hidden/c.obj", "in/._a.obj", "in/notes.txt", "in/scene.yaml")
    Path("in/broken.glb").write_bytes(b"glTF\0")
    lines = run_ndotl(f"render in -o out {OPTIONS}", status=2).err.splitlines()
    assert lines[0].startswith("error: in/broken.glb: ") and lines[0].count("broken.glb") == 1
    assert lines[1:] == ["2 rendered, 0 skipped, 1 failed: in/broken.glb"]
    assert list_images("out") == ["a.png", "sub/b.png"]
    Path("in/broken.glb").unlink()
    assert run_ndotl(f"render in/a.obj in/notes.txt in/sub -o out {OPTIONS}").err == "0 rendered, 2 skipped, 0 failed\n"


@pytest.mark.parametrize(
    ("files", "output", "expected"),
    [
        (["in/a.obj", "in/a.stl", "in/b.obj"], "out", ["a.obj", "a.stl", "b"]),
        (["in/a.obj", "in/a.obj.stl"], "out", ["a", "a.obj.stl"]),
        (["in/a.obj"], "in", ["a.obj"]),
        (["in/A.obj", "in/a.obj"], "out", ["A.obj", "a.obj-2"]),
        (["in/a\x1b[0m\\.obj"], "out", ["a_x1b[0m_"]),
    ],
)
def test_names_are_distinct_and_spare_textures(tmp_path, monkeypatch, files, output, expected):
    monkeypatch.chdir(tmp_path)
    write_models(*files)
    assert [job["name"] for job in list_model_jobs([Path("in")], [".obj", ".stl"], Path(output))] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("render in -o a.png", "need an output directory"),
        ("render in --turntable 3 -o out/", "take one source"),
        ("render in missing.obj -o out/", "missing.obj: no such file"),
        ("render empty -o out/", "found no model files"),
        ("batch in/a.obj -o out", "not a job list"),
        ("batch in/a.obj", "not a job list"),
        ("render in --view -o out/", "take one source"),
        ("batch in -o out", "not a job list"),
        ("batch data.bin -o out", "not a job list"),
    ],
)
def test_misuse_is_one_line(run_ndotl, arguments, message):
    write_models("in/a.obj", "empty/a.txt")
    Path("data.bin").write_bytes(b"\x89data" + bytes(range(256)))
    (line,) = run_ndotl(arguments, status=2).err.splitlines()
    assert message in line and not Path("out").exists()


def test_only_recorded_files_are_replaced_among_the_inputs(run_ndotl):
    write_models("in/a.obj", "in/b.obj", "in/previews/a.png")
    command = f"render in -o in/previews {OPTIONS} --force"
    for _ in range(2):
        lines = run_ndotl(command, status=2).err.splitlines()
        assert "a.png exists" in lines[0] and lines[1] == "1 rendered, 0 skipped, 1 failed: in/a.obj"
        assert Path("in/previews/a.png").read_text() == TALL_TRIANGLE


@pytest.mark.parametrize(("output", "expected"), [("in", True), ("in/x", True), (".", True), ("input", False)])
def test_overlap_with_inputs(tmp_path, output, expected):
    assert overlaps_inputs(tmp_path / output, [tmp_path / "in/a.obj"]) is expected


def test_batch_up_axis_applies_to_model_files(tmp_path):
    (path := tmp_path / "a.obj").write_text(TALL_TRIANGLE)
    overrides = {"output": {"size": 32, "channels": ["position"]}}
    jobs = [{"source": path}, {"source": path, "set": {"scene.objects.0.up": "y"}}]
    z_up, y_up = ndotl.render_many(jobs, overrides=overrides, up="z", engine="numpy", workers=1)
    assert np.abs(z_up.frame.position[..., 1]).max() < 1e-6 and z_up.frame.position[..., 2].min() < -2
    assert np.abs(y_up.frame.position[..., 2]).max() < 1e-6 and y_up.frame.position[..., 1].max() > 2
