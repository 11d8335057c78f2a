"""Checks the probe's replay against separately rendered frames."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ndotl

WIDTH, HEIGHT = 20, 14
MASK_TEXTURE = np.array([[[255, 80, 40, 255], [0, 0, 255, 0]], [[0, 0, 0, 0], [90, 255, 90, 255]]], np.uint8)
FORWARD = [{"name": "base", "lights": "main"}, {"name": "add", "lights": "additional"}]
PIPELINES = {
    "one pass": {"lighting": "blinn_phong", "tonemap": "reinhard", "fog": {"use": "exp", "density": 0.2}},
    "forward": {"passes": FORWARD},
    "gouraud": {"interpolation": "gouraud", "passes": FORWARD},
    "two pass groups": {"passes": [{}, {"raster": {"cull": "none"}, "blend": "add", "depth_test": "always"}]},
}
MATERIALS = {
    "opaque": {},
    "alpha test": {"alpha": "mask", "texture": MASK_TEXTURE},
    "glass": {"alpha": "blend", "double_sided": True},
}
LENS = {"K": [[16, 0, 9.5], [0, 16, 6.5], [0, 0, 1]], "R": [[1, 0, 0], [0, -1, 0], [0, 0, -1]], "t": [0, 0, 2]}
CAMERAS = {
    "perspective": {"position": [0.3, 0.4, 2]},
    "clipping": {"position": [0.1, 0.2, 0.9], "near": 0.5, "fov": 90},
    "orthographic": {"position": [1, 1, 2], "orthographic": 2},
    "lens": {"opencv": LENS | {"distortion": [-0.2, 0.02, 0.01, 0, 0]}},
    "lens with unmapped pixels": {"opencv": LENS | {"distortion": [-0.4, 0, 0, 0, 0]}},
}


def make_random_scene(seed, materials, camera):
    random = np.random.default_rng(seed)

    def draw_uniform(low, high, count=3):
        return random.uniform(low, high, count).tolist()

    objects = [
        {
            "mesh": str(random.choice(["sphere", "cube", "quad", "torus"])),
            "position": draw_uniform(-0.5, 0.5),
            "rotation": draw_uniform(-60, 60),
            "scale": draw_uniform(0.6, 1.4),
            "layers": [int(random.integers(2))],
            "material": MATERIALS[material] | {"color": [*draw_uniform(0, 1), random.uniform(0.6, 0.9)]},
        }
        for material in materials
    ]
    lights = [
        {"type": "directional", "direction": draw_uniform(-1, 0), "layers": [0, 1]},
        {"type": "point", "position": draw_uniform(-1, 2), "range": random.uniform(1, 4), "color": draw_uniform(0, 3)},
        {"type": "spot", "position": draw_uniform(1, 2), "look_at": draw_uniform(-0.3, 0.3), "layers": [0, 1]},
    ]
    background = ["transparent", draw_uniform(0, 1)][seed % 2]
    return {"objects": objects, "lights": lights, "camera": camera, "background": background, "ambient": [0.1] * 3}


def assert_probe_matches_frame(renderer, overrides, seed):
    frame = renderer.render(overrides | {"output.channels": ["image", "color", "triangle_id", "object_id"]})
    edges = np.argwhere(np.diff(frame.object_id, axis=1, prepend=0))
    random = np.random.default_rng(seed)
    for y, x in [*random.permutation(edges)[:3], *random.integers((HEIGHT, WIDTH), size=(2, 2)), (0, 0)]:
        probe = renderer.probe(x, y, overrides)
        report, output = probe.as_dict(), probe.as_dict()["output"]
        assert report["color"] == frame.color[y, x].tolist()
        assert report["image"] == frame.image[y, x].tolist()
        assert output["mean"] == pytest.approx(report["color"], abs=2e-4, rel=2e-4)
        assert output["bytes"] == pytest.approx(report["image"], abs=1)
        assert f"pixel ({x}, {y})" in str(probe)
        # Each draw's destination is the previous draw's result, and its source is the sum of the terms it lists.
        colors = [report["background"]] * len(output["samples"])
        for fragment in report["fragments"]:
            (color,) = {tuple(colors[sample]) for sample in fragment["samples"]}
            for each in fragment["passes"]:
                for draw in each["draws"]:
                    terms = [each["lights"][light]["contribution"] for light in draw["lights"]]
                    terms += [each["base"] if draw["base"] else [0, 0, 0]]
                    assert draw["lit"] == pytest.approx(np.sum(terms, axis=0), abs=1e-5)
                    assert draw["destination"] == list(color)
                    color = draw["result"]
                assert all(bool(light["reason"]) != any(light["contribution"]) for light in each["lights"])
            for sample in fragment["samples"]:
                colors[sample] = list(color)
        assert np.mean(colors, axis=0) == pytest.approx(report["color"], abs=2e-4, rel=2e-4)
        if len(colors) == 1 and frame.object_id[y, x]:
            drawn_triangles = [(each["object"]["id"], each["triangle"]) for each in report["fragments"]]
            assert (frame.object_id[y, x], frame.triangle_id[y, x]) in drawn_triangles


@cache
def get_renderer(pipeline, engine):
    return ndotl.Renderer({"pipeline": PIPELINES[pipeline], "output": {"size": [WIDTH, HEIGHT]}}, engine=engine)


def make_overrides(scene, samples):
    camera_reset = {"scene.camera": None}
    return camera_reset | {f"scene.{key}": value for key, value in scene.items()} | {"output.samples": samples}


SEEDS = st.integers(0, 2**16)


@pytest.mark.parametrize("pipeline", PIPELINES)
@settings(max_examples=6)
@given(SEEDS, st.permutations([*MATERIALS, "glass"]), st.sampled_from(list(CAMERAS)), st.sampled_from([4, 1]))
def test_probe_matches_the_numpy_backend(pipeline, seed, materials, camera, samples):
    scene = make_random_scene(seed, materials[:3], CAMERAS[camera])
    assert_probe_matches_frame(get_renderer(pipeline, "numpy"), make_overrides(scene, samples), seed)


@pytest.mark.parametrize(("pipeline", "camera"), [("forward", "lens with unmapped pixels"), ("gouraud", "perspective")])
@settings(max_examples=6)
@given(SEEDS)
def test_probe_matches_the_compiled_backend(pipeline, camera, seed):
    scene = make_random_scene(seed, list(MATERIALS), CAMERAS[camera])
    assert_probe_matches_frame(get_renderer(pipeline, "compiled"), make_overrides(scene, 4), seed)
