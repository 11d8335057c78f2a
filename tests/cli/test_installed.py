"""The command in a minimal installation: from the wheel, with no extras, little memory and no writable cache."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from ndotl.tools.cli.messages import report_diagnostics

ROOT = Path(__file__).parents[2]
RED_BACKGROUND_SCENE = "{pipeline: {lighting: unlit}, scene: {background: red, objects: [{material: {color: lime}}]}}"
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys("OpenEXR distributed matplotlib starlette trimesh uvicorn watchfiles".split()))
import ndotl, ndotl_plugins
from ndotl.tools.cli import main

assert "unpacked" in ndotl.__file__ and "unpacked" in ndotl_plugins.__file__
names = ndotl.Renderer({}).registry.pipelines
for name in (name for name, path in names.items() if "unpacked" in str(path)):
    ndotl.Renderer(name, engine="numpy").build_scene()  # reads every model and texture
    print(name)
main(["render", "red.yaml", "--size", "16", "-o", "red.png"])
"""


def run_python(directory, *arguments, **environment):
    (directory / "red.yaml").write_text(RED_BACKGROUND_SCENE)
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=directory, env=os.environ | environment, capture_output=True, text=True)


def test_wheel_is_not_shadowed_by_source_directory_names(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "unpacked")
        member_names = set(archive.namelist())
    assert {
        "ndotl/py.typed",
        "ndotl/tools/preview/page/index.html",
        "ndotl/tools/cli/templates/pipeline.yaml.in",
    } <= member_names
    includes = [path for path in (ROOT / "plugins/ndotl_plugins").rglob("*") if path.suffix in (".hlsl", ".cginc")]
    assert includes and {path.relative_to(ROOT / "plugins").as_posix() for path in includes} <= member_names
    for name in ("pipeline", "pipelines", "plugins"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('imported')")

    result = run_python(
        tmp_path, "-c", WITHOUT_EXTRAS, PYTHONPATH=str(tmp_path / "unpacked"), NDOTL_CACHE="red.yaml/cache"
    )
    assert result.returncode == 0, result.stderr
    assert sorted(result.stdout.split()) == sorted(path.stem for path in ROOT.glob("pipelines/*/*.yaml"))
    with Image.open(tmp_path / "red.png") as image:
        assert (image.getpixel((0, 0)), image.getpixel((8, 8))) == ((255, 0, 0, 255), (0, 255, 0, 255))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_out_of_memory_prints_one_line_and_preserves_output(tmp_path):
    (tmp_path / "out.npz").write_text("previous")
    program = "import resource as r; r.setrlimit(r.RLIMIT_AS, (2**32, 2**32)); from ndotl.tools.cli import main; main()"
    arguments = ["render", "red.yaml", "--size", "16384", "--channels", "color", "--threads", "1", "-o", "out.npz"]
    result = run_python(tmp_path, "-c", program, *arguments, OPENBLAS_NUM_THREADS="1")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: out of memory")
    assert (tmp_path / "out.npz").read_text() == "previous"


@pytest.mark.parametrize(
    ("exception", "status", "message"),
    [(KeyboardInterrupt(), 130, ""), (OSError(28, "No space left"), 2, "error: [Errno 28] No space left\n")],
)
def test_interrupts_and_os_errors_print_no_traceback(capsys, exception, status, message):
    with pytest.raises(SystemExit) as exit_info, report_diagnostics():
        raise exception
    assert (exit_info.value.code, capsys.readouterr().err) == (status, message)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names do not follow the locale")
def test_unencodable_job_name_fails_only_that_job(tmp_path):
    jobs = (f'{{"name": "{name}", "source": "red.yaml", "set": {{"output.size": 8}}}}\n' for name in ("é", "e"))
    (tmp_path / "jobs.jsonl").write_text("".join(jobs), "utf-8")
    arguments = ["-m", "ndotl", "batch", "jobs.jsonl", "--engine", "numpy", "--workers", "1", "-o", "out/"]
    result = run_python(tmp_path, *arguments, LC_ALL="C", PYTHONUTF8="0")
    assert (result.returncode, "UTF-8 locale" in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.glob("out/*.png")] == ["e.png"]
