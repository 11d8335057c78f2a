"""Invariants of every bundled pipeline."""

import pytest

import ndotl
import ndotl_plugins
from course.reference_shading import ASSETS

PIPELINES = ndotl_plugins.ndotl_pipelines()


def test_pipeline_names_are_unique():
    assert len(PIPELINES) == len(list(ASSETS.parent.rglob("*.yaml")))


@pytest.mark.parametrize("name", PIPELINES)
def test_compiled_image_matches_numpy(name):
    overrides = {"output.size": [64, 40], "pipeline.shadow_map.resolution": 256}  # NumPy takes seconds for a full map
    compiled, reference = (
        ndotl.render(name, overrides, engine=engine).image.astype(int) for engine in ("compiled", "numpy")
    )
    assert (reference != reference[0, 0]).any(axis=-1).mean() > 0.05
    assert (abs(compiled - reference).max(axis=-1) > 1).mean() < 0.005  # rounding can flip a step or a shadow test


@pytest.mark.parametrize("name", sorted(PIPELINES.keys() - {"fog"}))  # fog is in the scene's units
def test_stages_are_scale_invariant(name):
    def render_at_scale(scale):
        overrides = {"scene.objects.0.scale": scale, "output.size": 24, "output.samples": 1, "scene.studio": "plain"}
        return ndotl.render(ASSETS / "coarse_ball.ply", overrides, pipeline=name, engine="numpy").image[..., :3]

    small, large = render_at_scale(1 / 64), render_at_scale(256)
    assert (small.max(axis=-1) > 40).mean() > 0.2
    assert (abs(small.astype(int) - large).max(axis=-1) > 1).mean() < 0.01
