from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from ndotl.tools.animation import ParameterSweep, generate_frame_overrides


def make_source(camera=None, coordinates="right_handed", **mesh):
    return {
        "scene": {"camera": camera or {}, "coordinates": coordinates, "objects": [mesh or {"mesh": "sphere"}]},
        "output": {"size": [48, 32], "samples": 1, "channels": ["object_id"]},
    }


def build_animation(source, frame_count, *sweeps, turntable=False, **options):
    renderer = ndotl.Renderer(source, engine="numpy", **options)
    return renderer, list(
        generate_frame_overrides(renderer, frame_count, [ParameterSweep.parse(text) for text in sweeps], turntable, {})
    )


def get_eye_positions(renderer, overrides):
    return np.array([renderer.resolve_view(frame_overrides).eye for frame_overrides in overrides])


def render_unclipped_masks(renderer, overrides):
    masks = np.array([renderer.render(frame_overrides).object_id > 0 for frame_overrides in overrides])
    assert masks.any(axis=(1, 2)).all()
    assert not masks[:, [0, -1]].any() and not masks[:, :, [0, -1]].any()
    return masks


def test_positioned_camera_orbits_its_target():
    renderer, overrides = build_animation(make_source({"position": [1, 2, 3], "look_at": [1, 0, 0]}), 4, turntable=True)
    np.testing.assert_allclose(
        get_eye_positions(renderer, overrides), [[1, 2, 3], [4, 2, 0], [1, 2, -3], [-2, 2, 0]], atol=1e-9
    )
    np.testing.assert_allclose(renderer.resolve_view(overrides[1]).back, np.array([3, 2, 0]) / 13**0.5, atol=1e-9)


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
@pytest.mark.parametrize(
    "sweeps", [(), ("scene.camera.azimuth=0..300",), ("scene.camera.elevation=-60..60",), ("scene.camera.fov=20..90",)]
)
def test_auto_framed_camera_keeps_distance_and_clips_nothing(sweeps, coordinates):
    rod = make_source(None, coordinates, mesh="cube", scale=[3, 0.5, 0.5], position=[5, 6, 7])
    renderer, overrides = build_animation(rod, 6, *sweeps, turntable=not sweeps)
    distances = np.linalg.norm(get_eye_positions(renderer, overrides) - [5, 6, 7], axis=1)
    np.testing.assert_allclose(distances, distances[0], rtol=1e-6)
    masks = render_unclipped_masks(renderer, overrides)
    assert masks.any(axis=(0, 1)).mean() > 0.5


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_moving_object_has_constant_framing(coordinates):
    source = make_source({"azimuth": 0, "elevation": 0}, coordinates)
    renderer, overrides = build_animation(source, 3, "scene.objects.0.position=[-2,0,0]..[2,0,0]")
    assert len(np.unique(get_eye_positions(renderer, overrides), axis=0)) == 1
    left, middle, right = (np.nonzero(mask)[1].mean() for mask in render_unclipped_masks(renderer, overrides))
    assert (left < 12, middle, right > 35) == (True, pytest.approx(23.5, abs=0.2), True)


def test_turntable_frames_growing_object():
    renderer, overrides = build_animation(make_source(), 4, "scene.objects.0.scale=1..3", turntable=True)
    areas = render_unclipped_masks(renderer, overrides).sum(axis=(1, 2))
    assert areas[-1] > 8 * areas[0]


def test_static_sweep_has_view_of_still_image():
    renderer, overrides = build_animation(make_source(), 2, "scene.objects.0.material.roughness=0..1")
    np.testing.assert_allclose(get_eye_positions(renderer, overrides), [renderer.resolve_view().eye] * 2)


def test_only_integer_keys_are_rounded():
    @dataclass(frozen=True)
    class Banded(ndotl.Lighting):
        bands: int = 2
        gain: float = 1.0

    class Plugin:
        @ndotl.hookimpl
        def ndotl_stages(self):
            return {"banded": Banded}

    source = {"pipeline": {"lighting": "banded"}, **make_source({"position": [0, 0, 3]})}
    _, overrides = build_animation(
        source, 4, "pipeline.lighting.bands=1..3", "pipeline.lighting.gain=1..3", plugins=[Plugin()]
    )
    assert [frame_overrides["pipeline.lighting.bands"] for frame_overrides in overrides] == [1, 2, 2, 3]
    assert [frame_overrides["pipeline.lighting.gain"] for frame_overrides in overrides] == pytest.approx(
        [1, 5 / 3, 7 / 3, 3]
    )


@pytest.mark.parametrize("sweep", ["scene.objects.0.rotation.1=0..1", "scene.camera.azimuth=35..36"])
@pytest.mark.parametrize("turntable", [False, True])
def test_bare_model_keeps_its_field_of_view(tmp_path, sweep, turntable):
    (tmp_path / "triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    renderer, overrides = build_animation(tmp_path / "triangle.obj", 2, sweep, turntable=turntable)
    assert [renderer.resolve_view(frame_overrides).fy for frame_overrides in overrides] == pytest.approx(
        [256 / np.tan(np.radians(15))] * 2
    )
