"""Closed-form cases in which a naive lowering differs from NumPy."""

import logging
import sys
import types
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from ndotl.backends import BACKEND_NAMES, evaluate_on_backend
from ndotl.shading import take
from ndotl.testing import check_laws

CASES = {
    "boolean ordering": (lambda x: (x > 0) > (x > 9), 5, True),
    "large divisor": (lambda x: x / 2**31, 2**30, 0.5),
    "floor division": (lambda x: x // 0.1, 0.5, 4),
    "constant exponent": (lambda x: np.floor(x**3), 5, 125),
    "variable exponent": (lambda x: np.floor(5**x), 3, 125),
    "fractional exponent": (lambda x: np.floor(x**1.5), 25, 125),
    "cube root": (lambda x: np.floor(np.cbrt(x)), 125, 5),
    "decimal logarithm": (lambda x: np.floor(np.log10(x)), 1e7, 7),
    "float exponent": (lambda x: x.astype(np.int32) ** 2.0, 70_000, 4.9e9),
    "int64 product": (lambda x: x.astype(int) * 1103515245 % 1000, 15, 15 * 1103515245 % 1000),
    "int64 to float64": (lambda x: (x.astype(int) * 2**30 + 1) / 2 % 1, 7, 0.5),
    "int32 sum": (lambda x: np.tile(x.astype(np.int32), 4).sum(axis=-1, keepdims=True), 2**30, 2**32),
    "interp of NaN": (lambda x: np.isnan(np.interp(x, [0, 1], [2, 3])), np.nan, True),
    "interp of close knots": (lambda x: np.interp(x, [1e8 - 1, 1e8 + 1], [0, 1]), 1e8, 0.5),
}


@pytest.mark.parametrize("name", CASES)
def test_closed_form_result(name):
    function, argument, expected = CASES[name]
    assert evaluate_on_backend(function, np.float32([[argument]])).item() == expected


def test_int64_parameter_keeps_high_bits():
    result = evaluate_on_backend(
        lambda gain, seed, x: x.astype(int) + seed, np.ones((1, 1)), inputs=(1.0, np.array([2**40, -3]))
    )
    assert result.tolist() == [[2**40 + 1, -2]]


@pytest.mark.parametrize("engine", BACKEND_NAMES)
@pytest.mark.parametrize("is_constant", [True, False])
@pytest.mark.parametrize("table_rows, rows", [(1, 3), (2, 3), (5, 3), (2, 6), (9, 6)])
def test_take_stays_in_bounds(engine, is_constant, table_rows, rows):
    table = np.arange(100, dtype=np.float32)[:table_rows, None]
    indices = [-(2**40), -1, 0, 1, 2**32, 2**40]

    def read_rows(parameter, index):
        return take(table if is_constant else parameter, index.astype(int), rows)

    starts = [max(min(index, table_rows - rows), 0) for index in indices]
    expected = [[min(start + offset, table_rows - 1) for offset in range(rows)] for start in starts]
    assert (
        evaluate_on_backend(read_rows, np.float32(indices)[:, None], inputs=[table], engine=engine).tolist() == expected
    )


def test_take_reads_uint16_table_with_odd_column_count():
    table = np.arange(30, dtype=np.uint16).reshape(10, 3)
    assert evaluate_on_backend(take, np.int32([[3]]), inputs=[table]).tolist() == [[9, 10, 11]]


def make_stage_class(compute_color):
    @dataclass(frozen=True)
    class Expression(ndotl.Lighting):
        def indirect(self, surface, environment):
            return compute_color(surface) + 0 * surface.position

    return Expression


def open_renderer(stage, **options):
    source = {"pipeline": {"lighting": stage}, "scene": {"objects": [{"mesh": "cube"}]}}
    return ndotl.Renderer(source, {"output.size": 8, "output.channels": ["color"]}, **options)


def render_red(stage, **options):
    return open_renderer(stage, **options).render().color[4, 4, 0]


@pytest.mark.parametrize("engine", BACKEND_NAMES)
def test_take_rejects_empty_table(engine):
    stage_class = make_stage_class(lambda surface: take(np.zeros((0, 3)), surface.uv[..., :1].astype(np.int32)))
    with pytest.raises(ndotl.Error, match=r"test_numpy_semantics.py:\d+.*at least one row.*\(0, 3\)"):
        render_red(stage_class(), engine=engine)


@dataclass(frozen=True, eq=False)
class Palette(ndotl.Lighting):
    colors: np.ndarray
    is_index_computed: bool = False

    def indirect(self, surface, environment):
        return self.colors[np.full_like(surface.uv[:, 0], 5, int) if self.is_index_computed else 5]


@pytest.mark.filterwarnings("error::ndotl.Notice")
def test_table_parameter_is_indexed_by_a_constant():
    colors = np.arange(24, dtype=np.float32).reshape(8, 3)
    assert [render_red(Palette(colors * gain)) for gain in (1, 2)] == [15, 30]


def test_table_parameter_with_a_computed_index_falls_back():
    class DynamicPalette(Palette):
        pass

    with pytest.warns(ndotl.Notice, match=r"use take\(table, index\)"):
        assert render_red(DynamicPalette(np.arange(24, dtype=np.float32).reshape(8, 3), True)) == 15


GLOBAL_GAIN = 1.0


def test_new_renderer_reads_changed_external_state(monkeypatch):
    module, array, closure_gain = types.ModuleType("settings"), np.ones(1, np.float32), 1.0
    module.gain = 1.0

    def read_global_gain():
        return GLOBAL_GAIN

    stage_class = make_stage_class(lambda _: read_global_gain() * module.gain * array * closure_gain * stage_class.gain)
    stage_class.gain = 1.0
    stage = stage_class()
    first_renderer = open_renderer(stage)
    assert first_renderer.render().color[4, 4, 0] == 1
    monkeypatch.setattr(sys.modules[__name__], "GLOBAL_GAIN", 2.0)
    assert render_red(stage) == 2
    module.gain, array[0], closure_gain, stage_class.gain = 3.0, 5.0, 7.0, 11.0
    assert render_red(stage) == 2 * 3 * 5 * 7 * 11
    assert first_renderer.render().color[4, 4, 0] == 1


def test_vertex_and_tonemap_stages_read_changed_external_state():
    settings = {"offset": 0.0, "level": 0.0}

    class Shifted(ndotl.Vertex):
        def transform(self, vertex, model):
            return vertex.replace(position=vertex.position + settings["offset"])

    class Constant(ndotl.Tonemap):
        def map(self, color):
            return 0 * color + settings["level"]

    source = {"pipeline": {"vertex": Shifted(), "tonemap": Constant()}, "scene": {"objects": [{"mesh": "cube"}]}}
    for offset, level in (0.0, 0.0), (10.0, 1.0):
        settings.update(offset=offset, level=level)
        frame = ndotl.render(source, {"output.size": 8, "output.channels": ["image", "position"]})
        assert frame.position[4, 4] == pytest.approx([offset] * 3, abs=1)
        assert frame.image[4, 4, 0] == 255 * level


def test_retrace_of_unchanged_stage_compiles_nothing(caplog, monkeypatch, tmp_path):
    stage = make_stage_class(lambda surface: 0.25)()
    render_red(stage)
    monkeypatch.setenv("NDOTL_CACHE", str(tmp_path))
    with caplog.at_level(logging.INFO, "ndotl.compile"):
        assert render_red(stage) == 0.25
    assert not caplog.records


def check_compiled_agrees(compute_factor):
    class Noise(ndotl.Attenuation):
        def factor(self, distance, range):
            return compute_factor(distance)

    return next(outcome for outcome in check_laws(Noise()) if outcome.law == "compiled_agrees")


@pytest.mark.parametrize("prepare", [np.positive, lambda x: np.floor(x * 16)], ids=["continuous", "cell"])
def test_check_reports_sine_hash_as_ill_conditioned(prepare):
    outcome = check_compiled_agrees(lambda x: np.sin(prepare(x)) * 43758.5453 % 1)
    assert outcome.status == "untried" and "ill-conditioned" in outcome.words


def test_check_passes_well_conditioned_sine():
    assert check_compiled_agrees(lambda x: 0.5 + 0.5 * np.sin(x)).status == "holds"


def test_ill_conditioned_term_does_not_hide_a_mismatch():
    def compute_factor(x):
        return np.sin(x) * 43758.5453 % 1 + (0 if isinstance(x, np.ndarray) else 100)

    assert check_compiled_agrees(compute_factor).status == "broken"
