import math
import re
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from ndotl.shading import dot, saturate, watch
from ndotl.tools.cli import main

TARGETS = "glsl", "unity", "urp"


@dataclass(frozen=True)
class Wrap(ndotl.Lighting):
    amount: float = 0.25
    angle: float = 0.0

    def direct(self, surface, light):
        n_dot_l = watch("cosine", dot(surface.normal, light.direction))
        return surface.albedo * light.radiance * saturate((n_dot_l + self.amount) * (2 * math.cos(self.angle)))


class Sorted(ndotl.Lighting):
    def direct(self, surface, light):
        return np.sort(surface.albedo)


class Difference(ndotl.Blend):
    def combine(self, source, destination):
        return np.abs(source - destination)


def export_text(source, target, **options):
    return "\n".join(ndotl.export_shaders(source, target, **options).values())


def run_export(*arguments):
    with pytest.raises(SystemExit) as raised:
        main(["export", *map(str, arguments)])
    return raised.value.code


def test_plugin_variable_names_and_parameters_are_preserved():
    code = export_text({"pipeline": {"lighting": Wrap()}}, "unity")
    assert '_WrapAmount ("Wrap Amount", Float) = 0.25' in code
    assert "float n_dot_l = dot(surface.normal, light.direction);" in code
    assert "return surface.albedo * light.radiance * saturate((n_dot_l + _WrapAmount) * 2.0);" in code
    assert "wrap angle = 0.0. Export again" in code


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("kind", "stage"), [("lighting", Sorted()), ("blend", Difference())])
def test_export_error_names_stage_and_line(target, kind, stage):
    with pytest.raises(ndotl.Error, match=rf"test_export_command.py:\d+: in {kind} stage {type(stage).__name__}"):
        export_text({"pipeline": {kind: stage}}, target)


@pytest.mark.parametrize("target", TARGETS)
def test_names_cannot_inject_source(target):
    name = '../x" } */ ENDCG\n#error \\'
    source = {"pipeline": {"passes": [{"name": name}]}, "scene": {"objects": [{"name": name}]}}
    for file, code in ndotl.export_shaders(source, target, object=name).items():
        assert re.fullmatch(r"\w[\w.]*", file)
        assert not re.search(r"#error|\*/|\\|x\"", code)
        assert code.count("ENDCG") == code.count("CGPROGRAM") + code.count("CGINCLUDE")


def test_command_writes_selected_object(tmp_path, capsys):
    scene = tmp_path / "scene.yaml"
    scene.write_text("scene: {objects: [{name: floor}, {name: hero, pipeline: {lighting: toon}}]}")
    assert run_export(scene, "--to", "urp", "--object", "hero", "-o", tmp_path / "Hero.shader") == 0
    assert "direct_toon" in (tmp_path / "Hero.shader").read_text()
    assert run_export(scene, "--to", "glsl", "-o", tmp_path / "out") == 0
    assert "direct_lambert" in (tmp_path / "out/scene.1.frag").read_text()
    assert run_export(scene, "--to", "glsl", "-o", tmp_path / "all.glsl") == 0
    assert "#ifdef NDOTL_1_FRAG" in (tmp_path / "all.glsl").read_text()
    assert run_export(scene, "--to", "glsl", "-o", scene) == 2
    assert run_export(scene, "--to", "glsl", "--object", "her", "-o", tmp_path) == 2
    assert "did you mean 'hero'" in capsys.readouterr().err


def test_non_ascii_names_keep_labels_and_stay_distinct():
    @dataclass(frozen=True)
    class Tint(ndotl.Lighting):
        強度: float = 0.5
        明度: float = 0.25

        def direct(self, surface, light):
            return light.radiance * self.強度 + self.明度

    source = {"pipeline": {"lighting": Tint()}, "scene": {"objects": [{"name": "英雄"}, {"name": "地面"}]}}
    hero, floor = (ndotl.export_shaders(source, "urp", object=name) for name in ("英雄", "地面"))
    assert not hero.keys() & floor.keys()
    assert '_TintU5f37u5ea6 ("Tint 強度", Float) = 0.5' in "".join(hero.values())
    assert export_text(source, "glsl").isascii()


def test_integer_division_is_one_call():
    class Checkerboard(ndotl.Lighting):
        def direct(self, surface, light):
            cell = surface.position.astype(np.int32)
            return cell // 3 % 2

    assert "return float3(whole_mod(whole_divide(cell, " in export_text(
        {"pipeline": {"lighting": Checkerboard()}}, "unity"
    )


def test_tuple_parameter_is_one_property_or_a_listed_constant():
    @dataclass(frozen=True)
    class Warm(ndotl.Lighting):
        tint: tuple = (1, 0.5, 0.25)
        steps: tuple = (2, 0.5)

        def direct(self, surface, light):
            return sum(light.radiance * self.tint * self.steps[1] for _ in range(self.steps[0]))

    code = export_text({"pipeline": {"lighting": Warm()}}, "unity")
    assert '_WarmTint ("Warm Tint", Vector) = (1, 0.5, 0.25, 0)' in code
    assert "light.radiance * _WarmTint * 0.5" in code
    assert "warm steps = (2, 0.5). Export again" in code


def test_int64_overflow_is_refused():
    class Hash(ndotl.Lighting):
        def direct(self, surface, light):
            return surface.position.astype(int) * 1103515245 % 1000 / 1000

    with pytest.raises(ndotl.Error, match=r"int64 arithmetic.*np\.int32"):
        export_text({"pipeline": {"lighting": Hash()}}, "glsl")
