"""Reusing one Renderer across frames leaves no stale state and recompiles nothing."""

import logging
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ndotl
from engine.fixtures import (
    AOV_CHANNELS,
    HEADLIGHT,
    assert_frames_equal,
    make_document,
    make_emissive_material,
    make_triangle_soup,
    make_wall,
    random_generators,
)

LIGHTS = [{"direction": [-1, -2, -1]}, {"type": "point", "position": [1, 1, 1]}]
FACES = np.array([[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]])
OBJECTS = [
    {"mesh": "cube", "position": [-0.5, 0, 0]},
    {"mesh": "cube", "position": [0.6, 0, -0.5], "material": {"color": "coral"}},
    {"mesh": {"positions": np.eye(4, 3), "triangles": FACES}},
    {"mesh": "quad", "position": [0, 0, -1.5], "scale": 5},
]
SCENE = make_document(
    OBJECTS, LIGHTS, {"position": [1, 1, 3]}, size=(70, 40), channels=["color", *AOV_CHANNELS], ambient=0.1
)
CHANGES = [
    lambda rng, object_path: {"scene.camera.position": rng.normal((0, 0, 3), 1)},
    lambda rng, object_path: {"scene.camera.orthographic": rng.uniform(2, 4)},
    lambda rng, object_path: {"scene.camera.position": None},
    lambda rng, object_path: {"scene.lights": LIGHTS[: rng.integers(3)] * int(rng.integers(1, 3))},
    lambda rng, object_path: {"scene.lights": [{"direction": rng.normal(size=3), "color": rng.random(3)}]},
    lambda rng, object_path: {"scene.ambient": rng.random(3), "scene.background": rng.random(3)},
    lambda rng, object_path: {
        f"{object_path}.position": rng.normal(size=3),
        f"{object_path}.rotation": rng.uniform(0, 90, 3),
    },
    lambda rng, object_path: {f"{object_path}.scale": rng.choice([-1, 1, 1.5], 3)},
    lambda rng, object_path: {f"{object_path}.id": int(rng.integers(1, 99))},
    lambda rng, object_path: {f"{object_path}.material.color": rng.random(4)},
    lambda rng, object_path: {f"{object_path}.material": {"alpha": "blend", "color": rng.random(4)}},
    lambda rng, object_path: {f"{object_path}.material.double_sided": True},
    lambda rng, object_path: {f"{object_path}.mesh": str(rng.choice(["sphere", "cube", "quad"]))},
    lambda rng, object_path: {
        f"{object_path}.mesh": {"positions": rng.normal(size=(4, 3)), "triangles": rng.permuted(FACES, axis=1)}
    },
    lambda rng, object_path: {"scene.objects.2.mesh": {"positions": rng.normal(size=(4, 3)), "triangles": FACES}},
    lambda rng, object_path: {f"{object_path}.pipeline.vertex": {"use": "displace", "amount": rng.uniform(0, 0.3)}},
    lambda rng, object_path: {f"{object_path}.pipeline.raster": {"use": "points", "size": rng.uniform(1, 6)}},
    lambda rng, object_path: {"pipeline.raster.cull": "front"},
    lambda rng, object_path: {"pipeline.lighting": "half_lambert"},
    lambda rng, object_path: {"output.size": rng.integers(1, 140, 2).tolist()},
]


def assert_matches_fresh_renders(scene, frames, engine):
    renderer = ndotl.Renderer(scene, engine=engine)
    rendered = [renderer.render(overrides) for overrides in frames]
    for frame, overrides in zip(rendered, frames, strict=True):
        assert_frames_equal(frame, ndotl.render(scene, overrides, engine=engine))


@settings(max_examples=12)
@given(random_generators, st.lists(st.lists(st.sampled_from(CHANGES), max_size=2), min_size=6, max_size=6))
def test_override_sequence_matches_fresh_renders(engine, rng, steps):
    frames = [{} for _ in steps]
    for overrides, changes in zip(frames, steps, strict=True):
        for change in changes:
            overrides |= change(rng, f"scene.objects.{rng.integers(4)}")
    assert_matches_fresh_renders(SCENE, frames, engine)


def test_each_override_applies_and_reverts(engine):
    rng = np.random.default_rng(0)
    frames = [frame for change in CHANGES for frame in ({}, *(change(rng, "scene.objects.1") for _ in range(2)))]
    assert_matches_fresh_renders(SCENE, frames, engine)


def test_shadow_maps_update_when_scene_changes():
    scene = make_document(OBJECTS, [{"direction": [-1, -1, -2], "shadows": True}], {"position": [1, 1, 3]})
    moves = [
        {"scene.objects.0.position.1": 1},
        {"scene.lights.0.direction.0": 1},
        {"scene.objects.2.mesh.positions": -np.eye(4, 3)},
    ]
    assert_matches_fresh_renders(scene, [{}, *moves, {"scene.camera.position.0": 0}, {}], "compiled")


def test_lenses_samples_and_channels_change_between_frames(engine):
    def make_lens_overrides(k1):
        K = [[60, 0, 35], [0, 60, 20], [0, 0, 1]]
        return {"scene.camera.opencv": {"K": K, "distortion": [k1]}}

    frames = [
        make_lens_overrides(0.1),
        make_lens_overrides(0.11),
        {},
        {"output.samples": 4},
        {"output.channels": AOV_CHANNELS},
        make_lens_overrides(0.1),
        {"scene.objects": []},
        {},
    ]
    assert_matches_fresh_renders(SCENE, frames, engine)


def test_mutated_array_applies_only_when_passed_again(engine):
    positions = np.array([[-9, -9, -2], [9, -9, -2], [0, 9, -2]], np.float32)
    renderer = ndotl.Renderer(
        make_document([{"mesh": make_triangle_soup(positions)}], channels=AOV_CHANNELS), engine=engine
    )
    for depth in 3, 4:
        positions[:, 2] = -depth
        assert renderer.render().depth[32, 32] == pytest.approx(2)
        assert renderer.render({"scene.objects.0.mesh.positions": positions}).depth[32, 32] == pytest.approx(depth)


@pytest.mark.parametrize(("base", "method"), [(ndotl.Vertex, "transform"), (ndotl.Lighting, "direct")])
def test_renderer_recovers_after_stage_exception(engine, base, method):
    broken = type("Broken", (base,), {method: lambda *arguments: 1 / 0})
    renderer = ndotl.Renderer(SCENE, engine=engine)
    before = renderer.render()
    with pytest.raises(ndotl.Error, match="ZeroDivisionError"):
        renderer.render({f"scene.objects.3.pipeline.{base.kind}": broken(), "scene.objects.0.scale": 2})
    assert_frames_equal(renderer.render(), before)


def test_renderer_recovers_after_layer_limit_error():
    layer = [[-50, -50, -2], [50, -50, -2], [0, 50, -2]]
    renderer = ndotl.Renderer(
        make_document(
            [{"mesh": make_triangle_soup(layer), "material": make_emissive_material(1, 0.5) | {"alpha": "blend"}}],
            size=4,
        )
    )
    with pytest.raises(ndotl.Error, match="limit"):
        renderer.render({"scene.objects.0.mesh": make_triangle_soup([layer] * (ndotl.limits.LAYERS + 1))})
    assert (renderer.render().color[..., 0] == 0.5).all()


def test_uniform_changes_do_not_recompile(caplog, monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class Tinted(ndotl.Lighting):
        gain: float = 1.0
        tint: ndotl.Color = (1, 1, 1)

        def direct(self, surface, light):
            return surface.albedo * light.radiance * self.gain * self.tint

    texture = np.full((2, 2, 3), 255, np.uint8)
    scene = make_document(
        [make_wall(texture=texture)], [HEADLIGHT], pipeline={"lighting": Tinted()}, channels=["image", "color"]
    )
    renderer = ndotl.Renderer(scene)
    renderer.render()
    monkeypatch.setenv("NDOTL_CACHE", str(tmp_path))  # so that no earlier run hides a compilation
    caplog.set_level(logging.INFO, "ndotl.compile")
    caplog.clear()
    for overrides, red in [
        ({"pipeline.lighting": Tinted(0.5, (0.5, 1, 1))}, 0.25),
        ({"pipeline.lighting": Tinted(2)}, 2),
        ({"pipeline.tonemap.exposure": 1}, 1),
        ({"scene.lights.0.intensity": 3}, 3),
        ({"scene.lights": []}, 0),
        ({"scene.lights": [HEADLIGHT] * 70}, 70),
        ({"scene.lights": [HEADLIGHT, {"type": "point", "range": 1}, {"type": "spot", "range": 1}]}, 1),
        ({"scene.ambient": 0.5, "scene.background": "transparent"}, 1.5),
        ({"scene.objects.0.material": {"color": 0.5, "shininess": 3, "emission": 2, "roughness": 1}}, 2.5),
        ({"scene.objects.0.material.texture": np.zeros((9, 5, 3), np.uint8)}, 0),
        ({"scene.objects.0.scale": [-90, 80, 1], "scene.camera": {"fov": 20, "position": [0, 1, 0]}}, 1),
        ({"scene.objects": [make_wall(3, texture=texture), make_wall(2, texture=texture, color=0.5)]}, 0.5),
        ({"output.size": [200, 100]}, 1),
    ]:
        assert renderer.render(overrides).color[32, 32, 0] == pytest.approx(red, rel=1e-5), overrides
        assert not caplog.messages, overrides
    renderer.render({"pipeline.attenuation": "linear"})
    assert caplog.messages


@pytest.mark.filterwarnings("error")
def test_data_channels_skip_lighting(engine):
    broken = type("Broken", (ndotl.Lighting,), {"indirect": lambda *arguments: 1 / 0})
    scene = make_document(
        [make_wall()], [HEADLIGHT | {"shadows": True}], pipeline={"lighting": broken()}, channels=AOV_CHANNELS
    )
    assert ndotl.render(scene, engine=engine).object_id.all()
