"""A Unity shader's frame against the same formula as a NumPy stage, and the latency of an edit to a shader."""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import yaml
from timing import measure_median_ms

import ndotl

ROOT = Path(__file__).parents[2]
SETTINGS = yaml.safe_load((ROOT / "docs/builder/course_shaders.yaml").read_text("utf-8"))
CHAPTERS = "lambert", "phong", "cook_torrance", "multiple_lights", "mixed_lights", "shadows", "normal_map", "urp_lit"
MAX_RATIO, MAX_EDIT_MS = 1.2, 1000
EDITED_SHADERS = "toon", "forward", "raymarch"


def measure_frame_ms(chapter, size, settings):
    """The camera's field of view changes in every frame, so that no frame is reused."""
    overrides = {key: yaml.safe_load(value) for key, value in (each.split("=", 1) for each in settings)}
    renderer, counter = ndotl.Renderer(chapter, overrides | {"output.size": size}), itertools.count()
    fov = renderer.source.document().scene.camera.fov

    def render_frame():
        renderer.render({"scene.camera.fov": fov + next(counter) % 2 * 1e-3})

    render_frame()
    return measure_median_ms(render_frame, 21)


def measure_edit_ms(name, directory):
    """From saving a new formula to its frame in the default scene, with a kernel that is not cached."""
    source, path = (ROOT / f"pipelines/shaderlab/{name}.shader").read_text("utf-8"), directory / f"{name}.shader"
    path.write_text(source, "utf-8")
    renderer = ndotl.Renderer(path)
    renderer.render()

    def save_and_render():
        factor = 1 + int.from_bytes(os.urandom(2)) * 1e-6
        path.write_text(source.replace("_LightColor0.rgb", f"_LightColor0.rgb * {factor}"), "utf-8")
        renderer.render()

    return measure_median_ms(save_and_render, 3), source.count("\n")


def main():
    os.chdir(ROOT)
    is_passed = True
    for chapter, size in itertools.product(CHAPTERS, ([512, 512], [1920, 1080])):
        stage_ms, shader_ms = (measure_frame_ms(chapter, size, settings) for settings in ([], SETTINGS[chapter]))
        ratio = shader_ms / stage_ms
        is_passed &= ratio <= MAX_RATIO
        print(f"{chapter:16} {size[0]:4} px: stage {stage_ms:6.2f} ms, shader {shader_ms:6.2f} ms, {ratio:.2f}×")
    with tempfile.TemporaryDirectory() as directory:
        for name in EDITED_SHADERS:
            edit_ms, line_count = measure_edit_ms(name, Path(directory))
            is_passed &= edit_ms <= MAX_EDIT_MS
            print(f"an edit to {name}.shader ({line_count} lines): {edit_ms:.0f} ms")
    return not is_passed


if __name__ == "__main__":
    sys.exit(main())
