"""Light selection for each pass."""

import numpy as np
import pytest
from pytest import approx

import ndotl
from ndotl.shading import DIRECTIONAL, POINT, SPOT, sh9
from plugins.fixtures import STAGES, make_direction, make_row

Ranked = STAGES["lights.ranked"]
DEFAULT_LIGHT = {
    "type": POINT, "position": [0, 0, 2], "direction": [0, 0, -1], "color": [1, 1, 1], "range": 10, "cos_inner": 0.95,
    "cos_outer": 0.9, "shadows": False, "layers": 1, "importance": 0,
}  # fmt: skip


def make_lights(*lights):
    def make_column(name, default):
        values = [light.get(name, default) for light in lights]
        dtype = np.int32 if name in ("type", "layers", "importance") else np.float32
        return np.array(values, dtype).reshape(len(lights), *np.shape(default))

    return ndotl.Lamps(**{name: make_column(name, default) for name, default in DEFAULT_LIGHT.items()})


def make_receivers(*positions, layers=1):
    centers = np.float32(positions or [[0, 0, 0]])
    return ndotl.Receivers(centers - 0.5, centers + 0.5, np.resize(np.int32(layers), len(centers)))


def make_directional(*color, **fields):
    return {"type": DIRECTIONAL, "color": color, **fields}


def classify_lights(lights, receivers=None, **parameters):
    """Return a string per receiver with a letter per light: M (main), A (additional), V (vertex) or - (other)."""
    base, add = (Ranked(role, **parameters).select(lights, receivers or make_receivers()) for role in ("base", "add"))
    assert add.separate and not base.separate
    assert (base.pixel + add.pixel + base.vertex).max() <= 1
    return ["".join(letters) for letters in np.select([base.pixel > 0, add.pixel > 0, base.vertex > 0], [*"MAV"], "-")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("all", [1, 1, 1, 1]), ("main", [0, 0, 1, 0]), ("additional", [1, 1, 0, 1]), ("none", [0] * 4)],
)
def test_main_light_is_first_directional_with_max_luminance(name, expected):
    lights = make_lights(
        {"color": [9, 9, 9]}, make_directional(0, 0, 3), make_directional(0, 1, 0), make_directional(0, 1, 0)
    )
    selection = STAGES[f"lights.{name}"]().select(lights, make_receivers())
    assert selection.pixel.tolist() == expected
    assert (selection.separate, selection.stand_in) == (name == "additional", name == "main")


def test_point_light_is_never_main_light():
    assert STAGES["lights.main"]().select(make_lights({}), make_receivers()).pixel.tolist() == [0]
    assert classify_lights(make_lights({})) == ["A"]


@pytest.mark.parametrize(("count", "expected"), [(0, "M---VVVV"), (1, "M---VVVV"), (2, "M--VVVVA"), (4, "MVVVVAAA")])
def test_lights_are_ranked_brightest_first(count, expected):
    lights = make_lights(make_directional(0.01, 0.01, 0.01), *({"position": [0, 0, 9 - step]} for step in range(7)))
    assert classify_lights(lights, pixel_lights=count) == [expected]


def test_importance_overrides_pixel_light_count():
    lights = make_lights(
        make_directional(1, 1, 1), {"color": [9, 9, 9], "importance": -1}, {"color": [0.1] * 3, "importance": 1}, {}
    )
    assert classify_lights(lights, pixel_lights=0) == classify_lights(lights, pixel_lights=2) == ["MVAV"]
    assert classify_lights(lights, pixel_lights=8) == ["MVAA"]
    assert classify_lights(make_lights(make_directional(9, 9, 9, importance=-1), make_directional(1, 1, 1))) == ["-M"]


def test_each_receiver_has_its_own_ranking():
    lights = make_lights({"position": [-3, 0, 0]}, {"position": [3, 0, 0]})
    assert classify_lights(lights, make_receivers([-2, 0, 0], [2, 0, 0]), pixel_lights=1) == ["AV", "VA"]


def test_culled_lights_use_no_slot():
    bright = {"color": [99, 99, 99]}
    culled = {**bright, "range": 1}, {**bright, "layers": 2}, {**bright, "type": SPOT, "direction": [1, 0, 0]}
    lights = make_lights(*culled, {"type": SPOT})
    assert classify_lights(lights, pixel_lights=1) == ["---A"]
    assert not Ranked(pixel_lights=1).select(lights, make_receivers()).harmonics.any()
    assert classify_lights(
        make_lights(make_directional(2, 2, 2, layers=2), make_directional(1, 1, 1)),
        make_receivers([0] * 3, [0] * 3, layers=[1, 2]),
    ) == ["-M", "M-"]


@pytest.mark.parametrize(("distance", "expected"), [(1, 0.8), (5, 0.1379), (9, 0.0471)])
def test_vertex_lights_use_shade4pointlights(distance, expected):
    light = ndotl.Light(direction=make_direction(60), color=make_row(2, 2, 2), distance=distance, range=10)
    assert Ranked().at_vertex(make_row(0, 0, 1), light)[0] == approx([expected] * 3, abs=1e-4)


@pytest.mark.parametrize(("light", "attenuation"), [({"type": DIRECTIONAL}, 1), ({}, 0.1379), ({"type": SPOT}, 0.1379)])
def test_remaining_lights_project_onto_three_sh_bands(light, attenuation):
    to_light, perpendicular = np.float32([0.48, 0.6, 0.64]), np.float32([0.8, 0, -0.6])
    lights = make_lights(
        {**light, "position": 5 * to_light, "direction": -to_light, "color": [1, 2, 0], "importance": -1}
    )
    (coefficients,) = Ranked(vertex_lights=0).select(lights, make_receivers()).harmonics
    actual = sh9(coefficients, np.stack([to_light, perpendicular, -to_light]))
    assert actual == approx(attenuation * np.outer([1.0625, 0.09375, 0.0625], [1, 2, 0]), abs=1e-4)
