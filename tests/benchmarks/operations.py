"""Durations of commands, model loading, image encoding and document validation."""

import json
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import trimesh
from scenes import TIMED, make_marble_texture
from timing import DATA_DIRECTORY, NDOTL_COMMAND, measure_median_ms, measure_subprocess

import ndotl
from ndotl.assets.loading import load_model
from ndotl.document import DocumentSource
from ndotl.stages.registry import Registry

READERS = Registry().readers
MODELS = sorted(path for path in DATA_DIRECTORY.rglob("*") if path.suffix.lower() in READERS)


def print_timing(name, duration_ms):
    print(f"{name:40} {duration_ms:8.1f} ms", flush=True)


def measure_loading(path):
    return measure_median_ms(lambda: load_model(path, READERS)), measure_median_ms(lambda: trimesh.load(path))


def benchmark_readers(directory):
    sphere = trimesh.creation.icosphere(7)
    for extension in "obj", "ply", "stl", "glb":
        sphere.export(path := directory / f"ball.{extension}")
        print(
            "327,680 triangles, .{}   ndotl {:6.1f} ms   trimesh {:6.1f} ms".format(extension, *measure_loading(path))
        )
    times = {}
    for path in MODELS:
        try:
            trimesh.load(path)
        except Exception:
            continue
        times[path.name] = measure_loading(path)
    ndotl_ms, trimesh_ms = np.array(list(times.values())).T
    print(f"{len(times)} public models   ndotl {ndotl_ms.sum():.0f} ms   trimesh {trimesh_ms.sum():.0f} ms")
    slower = {name: round(float(a - b), 1) for name, (a, b) in times.items() if a > b}
    print(f"slower on {len(slower)}, by ms: {dict(sorted(slower.items(), key=lambda item: -item[1]))}")


def benchmark_images(directory):
    for side in 256, 4096:
        pixels = make_marble_texture(side)
        print_timing(
            f"mipmaps, {side}²",
            measure_median_ms(lambda: ndotl.Texture.from_pixels(pixels).to_kernel_input()),  # noqa: B023
        )
    print_timing(
        "environment, 1024×512 .hdr",
        measure_median_ms(lambda: ndotl.Sky.from_file(DATA_DIRECTORY / "env/venice_sunset_1k.hdr"), 1),
    )
    for size in [512, 512], [3840, 2160]:
        frame = ndotl.render(TIMED["textured"](), {"output.size": size})
        print_timing("PNG, {}×{}".format(*size), measure_median_ms(lambda: frame.save(directory / "a.png")))  # noqa: B023


def benchmark_documents(directory):
    for count in 20, 20_000:
        rows = (
            f"  - {{mesh: cube, position: [{i}, 0, 0], material: {{color: [{i / count:.5f}, 0.5, 0.5]}}}}\n"
            for i in range(count)
        )
        (directory / "many.yaml").write_text("scene:\n  objects:\n" + "".join(rows))
        print_timing(
            f"reading and validating {count:,} objects",
            measure_median_ms(lambda: DocumentSource(directory / "many.yaml", Registry()), 3),
        )


def benchmark_commands(directory):
    bunny = str(DATA_DIRECTORY / "meshes/stanford-bunny.obj")
    jobs = ({"name": str(i), "source": bunny, "set": {"scene.camera.azimuth": i * 0.36}} for i in range(1000))
    (directory / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    batch = ["batch", "jobs.jsonl", "-o", "views", "--size", "256", "--channels", "image,depth,normal"]
    turntable = ["render", bunny, "--turntable", "60", "-o", "a.gif"]
    measure_subprocess([*NDOTL_COMMAND, *turntable], cwd=directory)
    for name, command in [
        ("render --turntable 60, 512² GIF", turntable),
        ("check, one stage", ["check", "lighting.pbr"]),
        ("batch, 1,000 views at 256² with data", batch),
        ("the same batch again, all skipped", batch),
    ]:
        print_timing(name, measure_subprocess([*NDOTL_COMMAND, *command], cwd=directory)[0])
    peaks = {
        path.name: measure_subprocess(
            [*NDOTL_COMMAND, "render", path, "--size", "1920x1080", "-o", "a.png"], cwd=directory
        )[1]
        for path in MODELS
    }
    print(f"peak memory for a public model at 1080p: {max(peaks.values()):.0f} MB, {max(peaks, key=peaks.get)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        # Commands run first, since a child's peak memory starts at its parent's.
        for benchmark in benchmark_commands, benchmark_readers, benchmark_images, benchmark_documents:
            benchmark(Path(name))
