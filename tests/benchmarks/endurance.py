"""Memory over many renderers and frames, and a batch that is killed and run again."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from scenes import make_document, make_marble_texture, make_sphere
from timing import DATA_DIRECTORY, NDOTL_COMMAND

import ndotl


def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def report_memory_growth(name, count, step):
    readings = []
    for iteration in range(1, count + 1):
        step(iteration)
        if iteration % (count // 5) == 0:
            readings.append(f"{get_resident_megabytes():.1f}")
    print(f"{count:,} {name}: {', '.join(readings)} MB after each fifth", flush=True)


def make_scene():
    return make_document(
        [{"mesh": make_sphere(32, 16), "material": {"texture": make_marble_texture(64)}}],
        [0, 0.2, 1.5],
        [96, 96],
        samples=4,
    )


def make_overrides(iteration):
    fraction = iteration / 100_000
    return {
        "scene.camera.position": [fraction, 0.2, 1.5],
        "scene.lights.0.intensity": fraction,
        "scene.objects.0.rotation": [0, iteration, 0],
        "scene.objects.0.material.color": [fraction, 0.5, 0.5],
    }


def check_killed_batch_resumes(directory):
    bunny = str(DATA_DIRECTORY / "meshes/stanford-bunny.obj")
    jobs = ({"name": str(i), "source": bunny, "set": {"scene.camera.azimuth": i}} for i in range(300))
    (directory / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))

    def start_batch(name):
        command = [
            *NDOTL_COMMAND,
            "batch",
            "jobs.jsonl",
            "-o",
            name,
            "--size",
            "256",
            "--channels",
            "image,depth,normal",
        ]
        return subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    start_batch("uninterrupted").wait()
    process = start_batch("killed")
    while len(list(directory.glob("killed/*.png"))) < 100:
        time.sleep(0.01)
    process.kill(), process.wait()
    completed_count = len(list(directory.glob("killed/*.png")))
    start_batch("killed").wait()
    expected, resumed = (
        {path.name: path.read_bytes() for path in (directory / name).iterdir()} for name in ("uninterrupted", "killed")
    )
    assert expected == resumed, [name for name in expected | resumed if expected.get(name) != resumed.get(name)]
    print(
        f"a batch killed after {completed_count} of 300 jobs and run again "
        f"has the same {len(expected)} files as an uninterrupted one"
    )


if __name__ == "__main__":
    report_memory_growth("new renderers", 2000, lambda _: ndotl.Renderer(make_scene()).render())
    renderer = ndotl.Renderer(make_scene())
    report_memory_growth("frames", 100_000, lambda iteration: renderer.render(make_overrides(iteration)))
    with tempfile.TemporaryDirectory() as name:
        check_killed_batch_resumes(Path(name))
