"""Every built-in stage is tested against the same laws as a third party's."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ndotl_plugins
from ndotl.shading import dot, length
from ndotl.stages.kinds import KINDS
from ndotl.testing import assert_laws, check_laws, strategies

STAGES = {key: stage.load() for key, stage in ndotl_plugins.ndotl_stages().items()}


@pytest.mark.parametrize("key", STAGES)
def test_builtin_obeys_its_laws_and_compiles(key):
    outcomes = check_laws(STAGES[key])
    assert [outcome for outcome in outcomes if outcome.status not in ("holds", "waived")] == []
    assert outcomes[-1].law == "compiled_agrees" or STAGES[key].kind == "shadow_map"


@pytest.mark.parametrize("key", [key for key, stage in STAGES.items() if stage.waives])
def test_builtin_waives_no_law_that_holds(key):
    strict = dataclass(frozen=True)(type("Strict", (STAGES[key],), {"waives": ("compiled_agrees",)}))
    unmet_laws = {outcome.law for outcome in check_laws(strict) if outcome.status in ("broken", "untried")}
    assert unmet_laws == set(STAGES[key].waives)


@pytest.mark.parametrize(
    "key", ["lighting.toon", "lighting.oren_nayar", "fog.linear", "lights.ranked", "effect.vignette"]
)
@settings(max_examples=4)
@given(data=st.data())
def test_laws_hold_for_drawn_parameters_and_cases(key, data):
    assert_laws(data.draw(strategies.stages(STAGES[key])), data.draw(strategies.cases(STAGES[key].kind)))


@settings(max_examples=3)
@given(strategies.lit_surfaces(rows=512))
def test_lit_surfaces_are_consistent_and_include_edge_cases(drawn):
    surface, light, environment = drawn
    assert length(light.direction) == pytest.approx(1, abs=1e-6)
    assert np.cross(surface.normal, surface.tangent) == pytest.approx(surface.bitangent, abs=1e-6)
    assert light.position == pytest.approx(surface.position + light.distance * light.direction, abs=1e-4)
    assert {-1, 0, 1} <= set(dot(surface.normal, light.direction)[:, 0].tolist())
    assert (light.direction == -surface.view).all(axis=-1).any()
    assert environment.diffuse(surface.normal).shape == (512, 3)


@settings(max_examples=2)
@given(st.data())
def test_every_strategy_returns_read_only_arrays(data):
    vertex, model = data.draw(strategies.vertices(5))
    values = [
        model.point(vertex.position) * 0 + vertex.normal, data.draw(strategies.unit_vectors(5)),
        data.draw(strategies.colors(5)), data.draw(strategies.surfaces(5)).view,
        data.draw(strategies.fragments(5)).weights, data.draw(strategies.shadow_texels(5)).lit(0, 0),
    ]  # fmt: skip
    assert all(len(value) == 5 and value.dtype == np.float32 for value in values)
    for kind in KINDS:
        assert not any(array.flags.writeable for array in data.draw(strategies.arrays(kind, 5)).values())
