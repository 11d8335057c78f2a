"""Programs, uniforms and pass state in Unity shaders, run on llvmpipe against stubs of Unity's includes."""

import re
from dataclasses import dataclass, field

import numpy as np
import pytest

import ndotl
from export.test_exported_programs import PROGRAMS, TRIANGLE, Cel, Expression, Flag, Impostor, make_source
from export.test_unity_behavior import IDENTITY, MAIN_PASS
from export.test_unity_shaders import assert_compiles, export_shader
from export.unity_host import parse_passes, run_pass
from ndotl.shading import vector

# Perspective projections with near = 1 and far = 5, by graphics API: keywords, matrix and the sign of y.
PROJECTIONS = {
    "opengl": ([], "float4x4(2, 0, 0, 0, 0, 3, 0, 0, 0, 0, -1.5, -2.5, 0, 0, -1, 0)", 1),
    "direct3d": (["UNITY_REVERSED_Z"], "float4x4(2, 0, 0, 0, 0, -3, 0, 0, 0, 0, 0.25, 1.25, 0, 0, -1, 0)", -1),
}


def export_source(source, target):
    return ndotl.export_shaders(source, target)["shader.shader"]


def format_camera(api):
    _, matrix, y_sign = PROJECTIONS[api]
    transforms = f"UNITY_MATRIX_M = UNITY_MATRIX_V = {IDENTITY}; _WorldSpaceCameraPos = 0;"
    return f"{transforms} UNITY_MATRIX_P = {matrix}; _ProjectionParams.x = {y_sign};"


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("flag", "unity"),
        ("flag", "urp"),
        ("impostor", "unity"),
        ("cel", "urp"),
        ("ray_marcher", "unity"),
        ("screen_quad", "urp"),
        ("refraction", "unity"),
        ("refraction", "urp"),
    ],
)
def test_program_compiles(name, target, tmp_path):
    assert_compiles(export_source(PROGRAMS[name], target), target, tmp_path)


@pytest.mark.parametrize("target", MAIN_PASS)
@pytest.mark.parametrize(
    ("name", "statements", "expected"),
    [
        ("time", "_Time = float4(0.15, 3, 6, 9);", [3, 3, 0]),
        ("screen_size", "SIZE.xy = float2(64, 48); _ProjectionParams.yz = float2(1, 9);", [64, 48, 91]),
        ("camera_position", "_WorldSpaceCameraPos = float3(1, 2, 3);", [1, 2, 3]),
        ("attribute", "i.heat = float2(4, 5); i.float_value = 6;", [4, 5, 6]),
    ],
)
def test_stage_reads_unity_input(name, statements, expected, target, tmp_path):
    shader = export_source(make_source({"lighting": Expression(name)}, [TRIANGLE]), target)
    statements = statements.replace("SIZE", {"unity": "_ScreenParams", "urp": "_ScaledScreenParams"}[target])
    assert run_pass(shader, MAIN_PASS[target], [], f"{statements} return frag(i);", tmp_path)[:3].tolist() == expected
    assert ("float2 heat : TEXCOORD2;" in shader.partition("\n\n")[0]) == (name == "attribute")


@pytest.mark.parametrize("api", PROJECTIONS)
def test_clip_space_is_the_same_on_every_graphics_api(api, tmp_path):
    shader = export_source(make_source({"lighting": Expression("clip_space")}), "unity")
    statements = f"{format_camera(api)} i.position = float3(1, 1, -2); return frag(i);"
    actual = run_pass(shader, "ForwardBase", PROJECTIONS[api][0], statements, tmp_path)
    np.testing.assert_allclose(actual[:3], [3, 0.75, 2])


@pytest.mark.parametrize(("api", "expected"), [("opengl", [2, 3, 0.5, 2]), ("direct3d", [2, -3, 0.75, 2])])
def test_clip_position_is_converted_to_the_graphics_api(api, expected, tmp_path):
    shader = export_source(make_source({"program": Flag(amplitude=0.0)}), "urp")
    statements = f"{format_camera(api)} v.vertex = float4(1, 1, -2, 1); return vert(v).pos;"
    np.testing.assert_allclose(run_pass(shader, "DepthOnly", PROJECTIONS[api][0], statements, tmp_path), expected)


@pytest.mark.parametrize(("api", "expected"), [("opengl", 0.625), ("direct3d", 0.375)])
def test_depth_output_is_converted_to_the_graphics_api(api, expected, tmp_path):
    """The surface is 2.8 from the camera, and the program moves it to 2."""
    shader = export_source(make_source({"program": Impostor()}), "unity")
    statements = f"{format_camera(api)} i.position.z = -2.8; float depth; frag(i, depth); return depth;"
    for light_mode in "ForwardBase", "ShadowCaster":
        np.testing.assert_allclose(
            run_pass(shader, light_mode, PROJECTIONS[api][0], statements, tmp_path), expected, 1e-6
        )


class Tinted(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        return vector(0.5 * (inputs.sum_lights(lambda light: light.color) + 10), 1)


@pytest.mark.parametrize(("light_mode", "expected"), [("ForwardBase", [6, 7, 8]), ("ForwardAdd", [1, 2, 3])])
def test_forward_add_outputs_only_what_its_light_adds(light_mode, expected, tmp_path):
    statements = "_LightColor0 = float4(2, 4, 6, 1); return frag(i);"
    actual = run_pass(export_shader("unity", {"program": Tinted()}), light_mode, [], statements, tmp_path)
    assert actual[:3].tolist() == expected


def test_forward_add_refuses_a_program_that_is_nonlinear_in_the_lights():
    with pytest.raises(ndotl.Error, match=r"Cel\.shade_fragment.*not linear in the lights"):
        export_shader("unity", {"program": Cel()})
    passes = parse_passes(export_shader("unity", {"program": Cel(), "lights": "main"}))
    assert [each.light_mode for each in passes] == ["ForwardBase", "ShadowCaster"]


@pytest.mark.parametrize("target", MAIN_PASS)
def test_pass_state_is_written_in_shaderlab(target):
    stencil = {
        "reference": 3,
        "compare": "greater_equal",
        "on_pass": "incr_sat",
        "on_depth_fail": "zero",
        "read_mask": 7,
    }
    state = {"stencil": stencil, "color_mask": "ga", "queue": 2999, "depth_offset": [-1, -2.5], "depth_write": True}
    shader = export_shader(target, {"passes": [state]}, {"alpha": "blend"})
    states = " ".join(parse_passes(shader)[0].states.split())
    assert '"Queue" = "Transparent-1"' in shader
    assert "ZWrite On Cull Back Offset -1, -2.5 ColorMask GA" in states
    assert "Stencil { Ref 3 ReadMask 7 WriteMask 255 Comp GEqual Pass IncrSat Fail Keep ZFail Zero }" in states


@pytest.mark.parametrize(("on_pass", "expected"), [("keep", "ZTest LEqual.*Comp Equal"), ("zero", "ZTest Equal")])
def test_forward_add_draws_the_fragments_that_passed_the_stencil_test(on_pass, expected):
    shader = export_shader("unity", {"passes": [{"stencil": {"reference": 1, "compare": "equal", "on_pass": on_pass}}]})
    states = parse_passes(shader)[1].states
    assert re.search(expected, states, re.S)
    assert ("Stencil" in states) == (on_pass == "keep")


@pytest.mark.parametrize("target", MAIN_PASS)
def test_stencil_mask_has_no_depth_or_shadow_pass(target):
    mask = {"color_mask": "none", "depth_write": False, "stencil": {"reference": 1, "on_pass": "replace"}}
    (only_pass,) = parse_passes(export_shader(target, {"passes": [mask]}))
    assert "ColorMask 0" in only_pass.states


@pytest.mark.parametrize("target", MAIN_PASS)
def test_passes_in_different_queues_are_refused(target):
    with pytest.raises(ndotl.Error, match=r"one queue, not \[2000, 3000\]"):
        export_shader(target, {"passes": [{}, {"queue": "transparent"}]})


@pytest.mark.parametrize("target", MAIN_PASS)
def test_program_that_samples_the_opaque_scene_is_drawn_after_it(target):
    shader = export_source(PROGRAMS["refraction"], target)
    assert '"Queue" = "AlphaTest+51"' in shader
    assert [each.light_mode for each in parse_passes(shader)] == [MAIN_PASS[target]]
    assert ('GrabPass { "_OpaqueColor" }' in shader) == (target == "unity")


@dataclass(frozen=True)
class Ramp(ndotl.Lighting):
    ramp: ndotl.Texture = field(default_factory=lambda: ndotl.Texture.from_pixels(np.eye(4, dtype=np.float32)))

    def direct(self, surface, light):
        return (self.ramp.sample(light.direction[..., :2]) * self.ramp.sample(3 * surface.uv))[..., :3]


def test_urp_takes_no_derivatives_of_per_light_uvs():
    shader = export_shader("urp", {"lighting": Ramp()})
    assert "SAMPLE_TEXTURE2D_LOD(_RampRamp, sampler_RampRamp, light.direction.xy, 0.0)" in shader
    assert "SAMPLE_TEXTURE2D(_RampRamp, sampler_RampRamp, 3.0 * surface.uv)" in shader


def test_urp_does_not_merge_passes_with_different_color_masks():
    passes = parse_passes(export_shader("urp", {"passes": [{}, {"color_mask": "r"}]}))
    assert ["ColorMask R" in each.states for each in passes[:2]] == [False, True]
