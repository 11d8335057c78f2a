from pathlib import Path

import numpy as np
import pytest

from ndotl.stages.registry import Registry
from ndotl.tools.plot import curves
from ndotl.tools.plot.subjects import parse_subjects

PLUGIN = """
from dataclasses import dataclass
import ndotl

@dataclass(frozen=True)
class Ramp(ndotl.Attenuation):
    note: str = ""

    def factor(self, distance, range):
        return 1 + distance / range

@ndotl.hookimpl
def ndotl_stages():
    return {"ramp": Ramp}
"""


def make_subjects(*arguments, plugins=()):
    return parse_subjects(arguments, Registry(plugins), {})


def test_argument_parsing():
    subjects = make_subjects("toon:bands=2,roughness=0.25", "attenuation", "linear", "urp", "cone")
    assert [(subject.kind, subject.label) for subject in subjects[1:]] == [
        *(("attenuation", name) for name in ("linear", "urp")),
        *(("cone", name) for name in Registry().stages["cone"]),
    ]
    assert (subjects[0].shader_pass.lighting.bands, subjects[0].material.roughness) == (2, 0.25)


def test_lobes_match_closed_forms():
    phong, half_lambert = make_subjects("phong:shininess=2", "half_lambert")
    angles = np.array([-60.0, 0, 30, 80])
    lobe = np.cos(np.radians(30)) + np.maximum(np.cos(np.radians(angles - 30)), 0) ** 2
    assert curves.evaluate_lighting(phong, -30, angles) == pytest.approx(lobe, abs=1e-5)
    assert curves.evaluate_lighting(half_lambert, np.array([0.0, 90, 180]), 0.0) == pytest.approx(
        [1, 0.25, 0], abs=1e-6
    )


def test_curves_use_plugin_and_are_zero_outside_range(run_command):
    Path("ramp.py").write_text(PLUGIN)
    ramp, linear = make_subjects("ramp", "cone.linear", plugins=["ramp.py"])
    assert curves.evaluate_attenuation(ramp, np.array([0, 2, 4.0]), 4).tolist() == [1, 1.5, 0]
    assert curves.evaluate_cone(linear, np.array([0, 60, 90.0]), 0, 180) == pytest.approx([1, 0.5, 0], abs=1e-6)


def test_curve_labels_are_literal(run_command):
    pytest.importorskip("matplotlib", reason="needs the plot extra")
    Path("ramp.py").write_text(PLUGIN)
    run_command(
        r"plot phong pbr ramp:note=$\x$ cone.hard --plugin ramp.py --material roughness=0.2 --log -o curves.svg"
    )
    assert all(label in Path("curves.svg").read_text() for label in ("phong", "pbr", r"ramp: note=$\x$", "hard"))


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("linear", "attenuation.linear or cone.linear"),
        ("phnog", "did you mean 'phong'"),
        ("fog.exp", "cannot plot fog"),
        ("toon:band=2", "did you mean 'bands'"),
        ("cone --angle 10 --inner-angle 20", "--inner-angle"),
        ("urp --range nan", "--range"),
    ],
)
def test_bad_input(run_command, arguments, cause):
    assert cause in run_command(f"plot {arguments} -o curves.png", status=2).err
