import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from PIL import Image

import ndotl
from docs.markdown import ROOT, extract_code_blocks

pytestmark = pytest.mark.filterwarnings("ignore:.*all that is drawn is black:ndotl.Notice")  # the darkest grey jobs

RECORD = ".ndotl-batch.jsonl"
SCENE = """
pipeline: {lighting: unlit}
scene:
  camera: {position: [0, 0, 2], fov: 20}
  objects: [{mesh: quad, material: {color: "#ff0000"}}]
output: {size: [8, 8], samples: 1}
"""
TRIANGLE = "v -9 -9 {0}\nv 9 -9 {0}\nv 0 9 {0}\nf 1 2 3\n"
COLOR = "scene.objects.0.material.color"

# Reads `.mock` files: logs the read, performs the action that the file names, and returns mesh.obj.
READER = """
import os, signal, time, warnings
from pathlib import Path
import ndotl
from ndotl.assets.loading import load_model
from ndotl.stages.registry import Registry

def read_mock(path, resolver):
    with Path(__file__).with_name("reads.log").open("a") as log:
        print(os.getpid(), path.name, file=log)
    action = path.read_text()
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "raise":
        raise RuntimeError("exception from the reader")
    if action == "edit":
        time.sleep(0.05)
        path.write_text("plain")
    if action == "warn":
        warnings.warn("notice from the reader", ndotl.Notice)
    while action == "wait" and Path(__file__).with_name("block").exists():
        time.sleep(0.01)
    return load_model(path.with_name("mesh.obj"), Registry().readers)[0]

@ndotl.hookimpl
def ndotl_readers():
    return {".mock": read_mock}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_text(SCENE)
    Path("mesh.obj").write_text(TRIANGLE.format(0))
    Path("reader.py").write_text(READER)
    for action in "plain", "die", "edit", "raise", "warn", "wait":
        Path(f"{action}.mock").write_text(action)


def make_job(name, mesh=None, **fields):
    return {"name": name, "source": "scene.yaml", "set": {"scene.objects.0.mesh": mesh} if mesh else {}, **fields}


def make_grey_jobs(job_count):
    return [
        make_job(f"views/{index}", set={COLOR: f"#{index:02x}{index:02x}{index:02x}"}) for index in range(job_count)
    ]


def run_batch(jobs, directory="out", **options):
    """Run on a thread, which starts faster than a process, unless `options` choose the workers."""
    with ThreadPoolExecutor(1) as executor:
        defaults = {"executor": executor} if {"workers", "scheduler"}.isdisjoint(options) else {}
        return ndotl.render_many(
            jobs, directory, on_result=lambda _: None, **{"engine": "numpy", **defaults, **options}
        )


def get_counts(report):
    return report.rendered, report.skipped, len(report.failures)


def read_centre_pixel(path):
    with Image.open(path) as image:
        return list(image.getpixel((4, 4)))


def read_directory(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file()
    }


def write_jobs(path, jobs):
    Path(path).write_text("".join(json.dumps(each) + "\n" for each in jobs))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_each_job_writes_image_and_data_channels():
    jobs = [make_job("red"), make_job(7, set={COLOR: "blue", "output.channels": ["image", "depth"]})]
    assert get_counts(run_batch(jobs, engine="compiled", workers=2)) == (2, 0, 0)
    assert sorted(read_directory("out")) == [RECORD, "7.npz", "7.png", "red.png"]
    assert (read_centre_pixel("out/red.png"), read_centre_pixel("out/7.png")) == ([255, 0, 0, 255], [0, 0, 255, 255])
    with np.load("out/7.npz") as arrays:
        assert [name for name in arrays if "." not in name] == ["depth"]
        np.testing.assert_allclose(arrays["depth"], 2, rtol=1e-6)


def test_frames_are_yielded_in_order_from_an_endless_stream():
    consumed_counter = count()
    jobs = ({"set": {"scene.camera.position": [0, 0, 1 + next(consumed_counter)]}} for _ in count())
    options = {"source": "scene.yaml", "overrides": {"output.channels": ["depth"], "scene.objects.0.scale": 99}}
    stream = ndotl.render_many(jobs, workers=2, engine="numpy", **options)
    depths = [result.frame.depth[4, 4] for result in islice(stream, 30)]
    stream.close()
    np.testing.assert_allclose(depths, range(1, 31), rtol=1e-5)
    assert next(consumed_counter) < 1000
    assert not list(Path().glob("*.png"))


def test_arrays_are_snapshotted_when_job_is_read():
    position = np.zeros(3)

    def generate_jobs():
        for position[2] in range(1, 9):
            yield {"set": {"scene.camera.position": position, "output.channels": ["depth"]}}

    results = ndotl.render_many(generate_jobs(), source="scene.yaml", workers=1, engine="numpy")
    np.testing.assert_allclose([result.frame.depth[4, 4] for result in results], range(1, 9), rtol=1e-5)


def test_rerun_renders_only_changed_jobs():
    Path("other.yaml").write_text("extends: scene.yaml\nscene: {objects: [{mesh: mesh.obj}]}")
    jobs = [make_job("a"), make_job("b", "mesh.obj"), make_job("c", source="other.yaml"), make_job("d")]

    def list_rendered(**options):
        names = []
        record_result = lambda result: result.skipped or names.append(result.name)  # noqa: E731
        with ThreadPoolExecutor(1) as executor:
            report = ndotl.render_many(
                jobs, "out", on_result=record_result, executor=executor, engine="numpy", **options
            )
        assert not report.failures
        return "".join(names)

    assert list_rendered() == "abcd"
    assert list_rendered() == ""
    os.utime("mesh.obj")
    assert list_rendered() == ""
    before = Path("mesh.obj").stat()
    Path("mesh.obj").write_text(TRIANGLE.format(1))
    os.utime("mesh.obj", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list_rendered() == "bc"
    Path("out/a.png").unlink()
    Path("out/b.png").write_bytes(b"cut short")
    assert list_rendered() == "ab"
    jobs[3] = make_job("d", set={COLOR: "lime"})
    assert list_rendered() == "d"
    assert read_centre_pixel("out/d.png") == [0, 255, 0, 255]
    Path("scene.yaml").write_text(SCENE.replace("#ff0000", "#0000ff"))
    assert list_rendered() == "abcd"
    assert list_rendered(force=True) == "abcd"
    assert list_rendered(plugins=["reader.py"]) == "abcd"
    assert list_rendered(plugins=["reader.py"]) == ""
    Path("reader.py").write_text(READER + "# edited")
    assert list_rendered(plugins=["reader.py"]) == "abcd"
    assert list_rendered(plugins=["reader.py"], overrides={"output.size": [9, 9]}) == "abcd"


@pytest.mark.filterwarnings("ignore::ndotl.Notice")
def test_created_or_modified_texture_invalidates_job():
    Path("mesh.obj").write_text("mtllib a.mtl\nusemtl a\nvt 0 0\n" + TRIANGLE.format(0).replace("1 2 3", "1/1 2/1 3/1"))
    Path("a.mtl").write_text("newmtl a\nKd 1 1 1\nmap_Kd a.png\n")
    jobs = [make_job("a", set={"scene.objects": [{"mesh": "mesh.obj"}]})]
    assert get_counts(run_batch(jobs)) == (1, 0, 0)
    for color in (0, 255, 0), (0, 0, 255):
        Image.new("RGB", (1, 1), color).save("a.png")
        assert get_counts(run_batch(jobs)) == (1, 0, 0)
        assert read_centre_pixel("out/a.png") == [*color, 255]


def test_file_modified_during_job_invalidates_it():
    runs = [get_counts(run_batch([make_job("a", "edit.mock")], plugins=["reader.py"])) for _ in range(3)]
    assert runs == [(1, 0, 0), (1, 0, 0), (0, 1, 0)]


def test_stale_data_file_is_deleted():
    run_batch([make_job("a", set={"output.channels": ["image", "depth"]})])
    run_batch([make_job("a")])
    assert sorted(read_directory("out")) == [RECORD, "a.png"]


def test_mesh_is_loaded_once_across_sources():
    def make_inline_source(index):
        return {"extends": "scene.yaml", "scene": {"objects": [{"mesh": "plain.mock", "scale": 1 + index}]}}

    jobs = [
        each
        for index in range(3)
        for each in (
            make_job(f"a{index}", "plain.mock"),
            make_job(f"b{index}"),
            make_job(index, source=make_inline_source(index)),
        )
    ]
    assert get_counts(run_batch(jobs, plugins=["reader.py"])) == (9, 0, 0)
    assert len(Path("reads.log").read_text().splitlines()) == 1


def test_alternating_models_stay_cached_within_budget(monkeypatch):
    for index in range(8):
        Path(f"{index}.mock").write_text("plain")
    jobs = [make_job(index, f"{index % 8}.mock") for index in range(24)]
    with ThreadPoolExecutor(1) as executor:
        run_batch(jobs, plugins=["reader.py"], executor=executor)
        assert len(Path("reads.log").read_text().splitlines()) == 8
        monkeypatch.setattr("ndotl.tools.batch.retention.MAX_RETAINED_BYTES", 0)
        run_batch(jobs, plugins=["reader.py"], executor=executor, force=True)
    assert len(Path("reads.log").read_text().splitlines()) == 8 + 24


def test_own_input_is_not_overwritten():
    Image.new("RGB", (1, 1), "blue").save("wood.png")
    before = Path("wood.png").read_bytes()
    report = run_batch([make_job("wood", set={"scene.objects.0.material.texture": "wood.png"})], ".")
    assert "one of the inputs" in report.failures[0].error
    assert Path("wood.png").read_bytes() == before


def test_invalid_jobs_report_their_line_and_batch_continues():
    lines = {
        json.dumps(make_job("first")): None,
        '{"name": "a", }': "not JSON at column",
        "[1, 2]": "expected one job",
        '{"name": "b", "sorce": "scene.yaml"}': "did you mean 'source'",
        '{"name": "c", "name": "d"}': "'name' is given twice",
        '{"source": "scene.yaml"}': "needs a 'name'",
        '{"name": "e"}': "needs a 'source'",
        '{"name": "f", "source": "scene.yaml", "set": [1]}': "'set' must hold",
        json.dumps(make_job("g", "missing.obj")): "no such file",
        json.dumps(make_job("h", "raise.mock")): "exception from the reader",
        json.dumps(make_job("i", "die.mock")): "killed by signal 9",
        json.dumps(make_job("x" * 300)): "too long",
        json.dumps(make_job("first", set={COLOR: "blue"})): "already used at jobs.jsonl:1",
        json.dumps(make_job("FIRST")): "the same file on some systems",
        "[" * 100_000: "nested too deeply",
        json.dumps(make_job("last")): None,
    }
    Path("jobs.jsonl").write_text("\n".join(lines))
    report = run_batch("jobs.jsonl", plugins=["reader.py"], workers=1)
    expected = [(f"jobs.jsonl:{index}", message) for index, message in enumerate(lines.values(), 1) if message]
    for failure, (location, message) in zip(report.failures, expected, strict=True):
        assert failure.place == location
        assert message in failure.error
    assert sorted(read_directory("out")) == [RECORD, "first.png", "last.png"]
    assert read_centre_pixel("out/first.png") == [255, 0, 0, 255]


def test_failures_and_notices_are_warned():
    jobs = [make_job("a", "warn.mock"), make_job("b", "warn.mock"), make_job("c", "missing.obj")]
    with pytest.warns(ndotl.Notice) as caught:
        ndotl.render_many(jobs, "out", plugins=["reader.py"], workers=2, engine="numpy")
    messages = [str(warning.message) for warning in caught if warning.category is ndotl.Notice]
    assert len(messages) == 2
    assert messages[0] == "notice from the reader"
    assert messages[1].startswith("job 2: c: ")


def test_names_cannot_escape_output_directory(tmp_path):
    Path("elsewhere").mkdir()
    Path("out").mkdir()
    Path("out/link").symlink_to("../elsewhere")
    Path("out/file.png").symlink_to("../elsewhere/file.png")
    before = read_directory(".")
    names = ["../a", str(tmp_path / "a"), "b/../../a", "..\\a", "", ".", "a/", "a\0", "link/a", "file", 1.5]
    assert get_counts(run_batch([make_job(name) for name in names])) == (0, 0, len(names))
    assert read_directory(".").keys() - before.keys() == {f"out/{RECORD}"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_job_list_encodings_comments_and_blank_lines(encoding):
    first, second = (json.dumps(make_job(name), ensure_ascii=False) for name in ("正面 1", "é"))
    Path("jobs.jsonl").write_bytes(f"{first}\r\n\r\n  \t\r\n# a comment\r\n// another\r\n {second} ".encode(encoding))
    assert get_counts(run_batch("jobs.jsonl")) == (2, 0, 0)
    assert sorted(read_directory("out")) == [RECORD, "é.png", "正面 1.png"]


def test_unreadable_job_list_error_names_cause():
    Path("latin.jsonl").write_bytes(json.dumps(make_job("é"), ensure_ascii=False).encode("cp1252"))
    assert "save the file as UTF-8" in run_batch("latin.jsonl").failures[0].error
    Path("pretty.json").write_text(json.dumps([make_job("a")], indent=2))
    with pytest.raises(ndotl.Error, match=r"pretty\.json:1: write each job on one line"):
        run_batch("pretty.json")
    with pytest.raises(ndotl.Error, match=r"missing\.jsonl: cannot read it"):
        run_batch("missing.jsonl", "never")
    assert not Path("never").exists()


def test_paths_are_relative_to_job_list(monkeypatch):
    write_jobs("jobs.jsonl", [make_job("a", "mesh.obj")])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert get_counts(run_batch("../jobs.jsonl")) == (1, 0, 0)
    monkeypatch.chdir("..")
    assert get_counts(run_batch("jobs.jsonl", "elsewhere/out")) == (0, 1, 0)


def test_corrupt_record_is_rebuilt_and_newer_version_is_rejected():
    jobs = make_grey_jobs(3)
    run_batch(jobs)
    expected = read_directory("out")
    header, first, second, third = expected[RECORD].splitlines(keepends=True)
    assert json.loads(header) == {"format": "ndotl-batch", "version": 1}
    assert list(json.loads(first)) == ["name", "job", "files", "contents", "outputs"]
    Path("out", RECORD).write_bytes(header + b"\xff\0\n[]\n" + first + second + b'{"name": "views/1"}\n' + third[:-9])
    Path("out/views/.0123.ndotl-partial").touch()
    assert get_counts(run_batch(jobs)) == (2, 1, 0)
    assert read_directory("out") == expected
    Path("out", RECORD).write_bytes(header.replace(b"1", b"2"))
    with pytest.raises(ndotl.Error, match="a newer ndotl"):
        run_batch(jobs)


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_concurrent_batch_in_same_directory_is_rejected(monkeypatch):
    monkeypatch.setattr("ndotl.output.locking.LOCK_TIMEOUT", 0)
    with pytest.raises(ndotl.Error, match="another batch"):
        ndotl.render_many(
            [make_job("a")], "out", workers=1, engine="numpy", on_result=lambda _: run_batch([make_job("b")])
        )


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count - 1, get_context("spawn"))]
)
def test_any_executor_gives_the_same_files(pool):
    jobs = make_grey_jobs(12)
    run_batch(jobs, "local", workers=1)
    with pool(2) as executor:
        assert get_counts(run_batch(jobs, executor=executor, workers=None)) == (12, 0, 0)
    assert read_directory("out") == read_directory("local")
    assert read_centre_pixel("out/views/11.png") == [11, 11, 11, 255]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def prepare_blocking_jobs():
    """Write a job list whose middle job blocks its worker while the file `block` exists."""
    jobs = make_grey_jobs(24)
    jobs.insert(12, make_job("blocked", "wait.mock"))
    write_jobs("jobs.jsonl", jobs)
    run_batch("jobs.jsonl", "uninterrupted", plugins=["reader.py"])
    Path("reads.log").write_text("")
    Path("block").touch()


def wait_for_blocked_worker():
    wait_until(lambda: Path("reads.log").read_text().endswith("\n") and Path("out/views/1.png").exists())
    return int(Path("reads.log").read_text().split()[0])


COMMAND = [sys.executable, "-m", "ndotl", "batch", "jobs.jsonl", "-o", "out", "--plugin", "reader.py", "--engine=numpy"]


@pytest.mark.skipif(sys.platform != "linux", reason="looks for workers in /proc")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGTERM"])
def test_killed_batch_leaves_no_workers_and_resumes_identically(signal_name):
    prepare_blocking_jobs()
    with subprocess.Popen([*COMMAND, "--workers", "2"]) as process:
        try:
            worker = wait_for_blocked_worker()
        finally:
            process.send_signal(getattr(signal, signal_name))
    wait_until(lambda: not is_running(worker))
    Path("block").unlink()
    rendered, skipped, failed = get_counts(run_batch("jobs.jsonl", plugins=["reader.py"]))
    assert (rendered + skipped, failed) == (25, 0)
    assert rendered >= 13 and skipped >= 1
    assert read_directory("out") == read_directory("uninterrupted")


@pytest.mark.skipif(os.name != "posix", reason="kills a worker with a signal")
def test_dask_worker_loss_gives_identical_output():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    prepare_blocking_jobs()
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        subprocess.Popen([*COMMAND, "--scheduler", cluster.scheduler_address]) as process,
    ):
        try:
            os.kill(wait_for_blocked_worker(), signal.SIGKILL)
            Path("block").unlink()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert len({line.split()[0] for line in Path("reads.log").read_text().splitlines()}) == 2
    assert read_directory("out") == read_directory("uninterrupted")


def test_unreachable_scheduler_is_an_error(monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr("ndotl.tools.batch.executors.CONNECT_TIMEOUT", 0.1)
    with socket.socket() as unresponsive, pytest.raises(ndotl.Error, match="cannot reach a Dask scheduler"):
        unresponsive.bind(("127.0.0.1", 0))
        run_batch([make_job("a")], scheduler=f"tcp://127.0.0.1:{unresponsive.getsockname()[1]}")


def test_floats_are_compressed_only_on_request():
    overrides, sizes = {"output.size": [64, 64], "output.channels": ["depth", "object_id"]}, []
    for compress in False, True:
        assert ndotl.render_many([make_job("a")], "out", overrides=overrides, compress=compress).rendered == 1
        with np.load("out/a.npz") as arrays:
            sizes.append(sum(arrays.zip.getinfo(f"{name}.npy").compress_size for name in ("depth", "object_id")))
            np.testing.assert_allclose(arrays["depth"], 2, rtol=1e-6)
            assert (arrays["object_id"] == 1).all()
    assert sizes[1] < 64 * 64 * 4 < sizes[0] < 1.1 * 64 * 64 * 4


def test_first_empty_frames_are_diagnosed():
    jobs = [make_job(name, set={"scene.objects.0.position": [0, 0, 5 * bool(name)]}) for name in range(9)]
    with pytest.warns(ndotl.Notice, match="nothing is drawn: .* behind the camera") as notices:
        assert ndotl.render_many(jobs, "out", workers=1, overrides={"output.channels": ["depth"]}).rendered == 9
    locations = [str(each.message).partition(":")[0] for each in notices if each.category is ndotl.Notice]
    assert locations[:2] == ["job 1", "job 2"] and len(locations) <= 3


def write_textured_model():
    Image.new("RGB", (1, 1), "blue").save("duck.png")
    Path("duck.mtl").write_text("newmtl a\nmap_Kd duck.png\n")
    faces = TRIANGLE.format(0).replace("1 2 3", "1/1 2/1 3/1")
    Path("duck.obj").write_text("mtllib duck.mtl\nusemtl a\nvt 0 0\n" + faces)
    return make_job("view", set={"scene.objects": [{"mesh": "duck.obj"}]})


@pytest.mark.parametrize(("step", "options"), [(1, {}), (-1, {}), (1, {"workers": 2})])
def test_job_does_not_overwrite_texture_of_another_job(step, options):
    jobs = [make_job("duck"), *make_grey_jobs(20), write_textured_model()][::step]
    expected = Path("duck.png").read_bytes()
    for expected_counts in (21, 0, 1), (0, 21, 1):
        report = run_batch(iter(jobs), ".", **options)
        assert get_counts(report) == expected_counts
        assert "duck.png: this file is one of the inputs" in report.failures[0].error
        assert Path("duck.png").read_bytes() == expected
    assert read_centre_pixel("view.png") == [0, 0, 255, 255]


BROKEN_LINES = {
    "invalid override": '{"name": "b", "source": "duck.obj", "set": {"scene.camera.fvo": 30}}',
    "unknown key": '{"name": "b", "sorce": "duck.obj"}',
    "no name": '{"source": "duck.obj"}',
    "repeated name": '{"name": "duck", "source": "duck.obj"}',
    "invalid JSON": '{"name": "b", "source": "d\\u0075ck.obj",}',
    "invalid pipeline file": '{"name": "b", "source": "invalid.yaml"}',
    "unparsable pipeline file": '{"name": "b", "source": "sub directory/unparsable.yaml"}',
    "damaged model": '{"name": "b", "source": "damaged.obj"}',
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("case", BROKEN_LINES)
def test_inputs_of_rejected_or_failed_job_are_protected(case, step):
    write_textured_model()
    expected = Path("duck.png").read_bytes()
    Path("invalid.yaml").write_text("scene:\n  camra: 1\n  objects:\n  - mesh: duck.obj  # a comment", "utf-16")
    Path("sub directory").mkdir()
    Path("sub directory/unparsable.yaml").write_text("scene: {{background: ../duck.png")
    Path("damaged.obj").write_text("mtllib DUCK.MTL\nf 1 2 3\n")
    Path("jobs.jsonl").write_text("\n".join([json.dumps(make_job("duck")), BROKEN_LINES[case]][::step]))
    assert get_counts(run_batch("jobs.jsonl", ".")) == (0, 0, 2)
    assert Path("duck.png").read_bytes() == expected


def test_inputs_of_rejected_mapping_are_protected_and_other_files_are_replaced():
    broken = write_textured_model() | {"sett": {}}
    Path("old.png").write_bytes(b"old")
    assert get_counts(run_batch([make_job("duck"), make_job("old"), broken], ".")) == (1, 0, 2)
    assert Image.open("duck.png").size == (1, 1)
    assert read_centre_pixel("old.png") == [255, 0, 0, 255]


def test_inputs_of_job_that_kills_its_worker_are_protected():
    crashing = write_textured_model()
    crashing["set"]["scene.objects"].append({"mesh": "die.mock"})
    assert get_counts(run_batch([crashing, make_job("duck")], ".", plugins=["reader.py"], workers=1)) == (0, 0, 2)
    assert Image.open("duck.png").size == (1, 1)


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("input_file", ["duck.png", "jobs.jsonl", "reader.py", "scene.yaml"])
def test_linked_output_does_not_overwrite_input(link, input_file):
    write_jobs("jobs.jsonl", [make_job("a"), write_textured_model()])
    link(input_file, "a.png")
    expected = Path(input_file).read_bytes()
    assert get_counts(run_batch("jobs.jsonl", ".", plugins=["reader.py"])) == (1, 0, 1)
    assert Path(input_file).read_bytes() == Path("a.png").read_bytes() == expected


def test_stale_data_that_the_user_replaced_is_not_deleted():
    run_batch([make_job("a", set={"output.channels": ["image", "depth"]})])
    Path("out/a.npz").write_bytes(b"user data")
    run_batch([make_job("a")])
    assert Path("out/a.npz").read_bytes() == b"user data"


def test_batch_streams_into_empty_directory():
    def generate_jobs():
        for index in range(2000):
            if Path("out/0.png").exists():
                return
            yield make_job(index)

    assert 0 < run_batch(generate_jobs()).rendered < 20


def test_change_in_transitively_imported_module_invalidates_jobs(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("plugin.py").write_text(READER + "\ndef get_gain():\n    from gains.table import GAIN\n")
    Path("gains").mkdir()
    Path("gains/table.py").write_text("from .constants import GAIN")
    for gain, expected in (1, (1, 0, 0)), (1, (0, 1, 0)), (2, (1, 0, 0)):
        Path("gains/constants.py").write_text(f"GAIN = {gain}")
        assert get_counts(run_batch([make_job("a")], plugins=["plugin.py"])) == expected


ENVIRONMENT_PLUGIN = """
import os
import ndotl

SETTINGS = {"green": float(os.environ["GREEN"])}

def get_color():
    return [0, SETTINGS["green"], 1]

class Flat(ndotl.Lighting):
    def indirect(self, surface, environment):
        return surface.albedo * 0 + get_color()

@ndotl.hookimpl
def ndotl_stages():
    return {"flat": Flat}
"""


def test_change_in_global_that_stage_reads_invalidates_jobs(monkeypatch):
    Path("flat.py").write_text(ENVIRONMENT_PLUGIN)
    for green, expected in (0, (1, 0, 0)), (0, (0, 1, 0)), (1, (1, 0, 0)):
        monkeypatch.setenv("GREEN", str(green))
        assert (
            get_counts(run_batch([make_job("a", set={"pipeline.lighting": "flat"})], plugins=["flat.py"])) == expected
        )
        assert read_centre_pixel("out/a.png") == [0, 255 * green, 255, 255]


NAN_PLUGIN = """
import numpy as np
import ndotl

class Surface(ndotl.Lighting):
    def indirect(self, surface, environment):
        return np.where(surface.position[..., :1] > 0, np.sqrt(-1 - surface.albedo), 1)

class Curve(ndotl.Tonemap):
    def map(self, color):
        return np.sqrt(color - 0.5)

@ndotl.hookimpl
def ndotl_stages():
    return {"nan_surface": Surface, "nan_curve": Curve}
"""


@pytest.mark.parametrize("override", [{"pipeline.lighting": "nan_surface"}, {"pipeline.tonemap": "nan_curve"}])
def test_every_nan_frame_is_reported_even_when_skipped(tmp_path, override):
    Path("faulty.py").write_text(NAN_PLUGIN)
    jobs = [make_job("finite"), *(make_job(index, set={"scene.camera.fov": 60, **override}) for index in range(5))]
    for expected_counts in (6, 0, 0), (0, 6, 0):
        with pytest.warns(ndotl.Notice, match="NaN") as caught:
            assert get_counts(run_batch(jobs, plugins=["faulty.py"])) == expected_counts
        locations = {str(each.message).partition(":")[0] for each in caught if "NaN" in str(each.message)}
        assert locations == {f"job {index}" for index in range(1, 6)}
    assert "faulty.py" not in Path("out", RECORD).read_text()


@pytest.mark.filterwarnings("error:.*NaN:ndotl.Notice")
def test_record_names_no_directory_above_the_inputs(tmp_path, tmp_path_factory):
    jobs = [make_job("a", str(tmp_path / "mesh.obj")), {"name": "b", "source": "lambert", "set": {"output.size": 8}}]
    output_directory = tmp_path_factory.mktemp("published")
    run_batch(jobs, output_directory)
    entries = map(json.loads, (output_directory / RECORD).read_text().splitlines()[1:])
    files = {file.partition(":")[2] for entry in entries for file in entry["files"]}
    assert {"mesh.obj", "scene.yaml", "lambert.yaml"} <= files
    assert not any("/" in file for file in files)
    assert get_counts(run_batch(jobs, output_directory)) == (0, 2, 0)


def test_released_record_resumes_and_is_migrated(tmp_path):
    jobs = [make_job("a", "mesh.obj")]
    run_batch(jobs)
    expected = read_directory("out")
    files = [tmp_path / "mesh.obj", tmp_path / "scene.yaml"]
    file_digests = " ".join(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    released_entry = {
        "name": "a",
        "job": json.loads(expected[RECORD].splitlines()[1])["job"],
        "files": list(map(str, files)),
        "contents": hashlib.sha256(file_digests.encode()).hexdigest()[:32],
        "outputs": {".png": len(expected["a.png"])},
    }
    write_jobs(Path("out", RECORD), [{"format": "ndotl-batch", "version": 1}, released_entry])
    assert get_counts(run_batch(jobs)) == (0, 1, 0)
    assert read_directory("out") == expected


def test_names_may_hold_unicode_spaces_and_joiners_but_no_controls():
    valid = ["10.15\u202fAM", "\u0645\u06cc\u200c\u0631\u0648\u0645", "\U0001f469\u200d\U0001f3a8"]
    report = run_batch([*map(make_job, valid), make_job("\x1b[2J"), make_job("a\u202eb"), {"\x1b[2J": 1}])
    assert sorted(read_directory("out")) == sorted([RECORD, *(f"{name}.png" for name in valid)])
    assert len(report.failures) == 3
    assert all(str(failure).isprintable() for failure in report.failures)


UNGUARDED_SCRIPT = """
import os, sys, threading
from dataclasses import dataclass
lazy import math
import ndotl

print("script ran")
os.register_at_fork(before=lambda: print("forked"))
threading.Thread(target=threading.Event().wait, daemon=True).start()
GAIN = 1

@dataclass(frozen=True)
class Flat(ndotl.Lighting):
    green: float = 0.0

    def indirect(self, surface, environment):
        print("printed by the stage")
        return surface.albedo * 0 + [GAIN, self.green, math.floor(0.5)]

@ndotl.hookimpl
def ndotl_stages():
    return {"flat": Flat}

method = Flat.indirect
jobs = [{"name": name, "set": {"pipeline.lighting": stage}} for name, stage in [("a", "flat"), ("b", Flat(1.0))]]
for GAIN, directory in (1, "first"), (0, "second"):
    print(ndotl.render_many(jobs, directory, source="scene.yaml", plugins=[sys.modules[__name__]], workers=1))
assert Flat.indirect is method
"""


def test_unguarded_threaded_script_sends_its_stages_without_forking():
    result = subprocess.run([sys.executable, "-c", UNGUARDED_SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == ["script ran", *["2 rendered, 0 skipped, 0 failed"] * 2], result.stderr
    colors = [read_centre_pixel(f"{directory}/{name}.png")[:3] for directory in ("first", "second") for name in "ab"]
    assert colors == [[255, 0, 0], [255, 255, 0], [0, 0, 0], [0, 255, 0]]


def test_stage_class_in_job_is_up_to_date_on_rerun():
    from ndotl.stages.registry import Registry

    jobs = [make_job("a", set={"pipeline.lighting": Registry().stage("lighting", "unlit")})]
    assert [get_counts(run_batch(jobs)) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]


def test_python_example_in_manual_runs_as_script():
    (example,) = extract_code_blocks(ROOT / "docs/batch.md", "python")
    Path("example.py").write_text(example)
    result = subprocess.run([sys.executable, "-W", "error", "example.py"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    summary, *lines = result.stdout.splitlines()
    assert summary == "9 0 []"
    assert [line.split()[0] for line in lines] == [str(angle) for angle in range(0, 90, 10)]


def test_stage_from_module_outside_sys_path_reaches_workers(monkeypatch):
    module = ModuleType("loaded_by_path")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    code = "import ndotl\nclass Blue(ndotl.Lighting):\n def indirect(self, s, e): return s.albedo[..., ::-1]"
    exec(code, vars(module))
    assert get_counts(run_batch([make_job("a", set={"pipeline.lighting": module.Blue()})], workers=1)) == (1, 0, 0)
    assert read_centre_pixel("out/a.png") == [0, 0, 255, 255]


def test_allow_applies_to_pipeline_files_in_workers(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "base.yaml").write_text(SCENE)
    Path("derived.yaml").write_text(f"extends: {outside / 'base.yaml'}")
    jobs = [make_job("a", source="derived.yaml")]
    assert "--allow" in run_batch(jobs).failures[0].error
    assert get_counts(run_batch(jobs, allow=[outside])) == (1, 0, 0)
