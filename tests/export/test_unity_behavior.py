"""What Unity does with an exported shader: which passes it draws, and which values they compute."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from export.test_unity_shaders import OUTLINE, export_shader
from export.unity_host import parse_passes, run_pass
from ndotl.shading import vector

# The LightModes that URP draws, in order, from its DrawObjectsPass and UniversalRenderer.
FORWARD = "SRPDefaultUnlit", "UniversalForward", "UniversalForwardOnly"
DEFERRED = "UniversalForwardOnly", "SRPDefaultUnlit", "LightweightForward"
MAIN_PASS = {"unity": "ForwardBase", "urp": "UniversalForwardOnly"}
IDENTITY = "float4x4(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)"
CULL_MODES = "back", "front", "none"


def list_drawn_cull_modes(source, light_modes):
    passes = {each.light_mode: each for each in parse_passes(source)}
    assert len(passes) == len(parse_passes(source)), "URP draws only one pass for each LightMode"
    return [re.search(r"Cull (\w+)", passes[mode].states)[1] for mode in light_modes if mode in passes]


@pytest.mark.parametrize("alpha", ["opaque", "mask", "blend"])
@pytest.mark.parametrize("pass_count", [1, 2, 3])
def test_urp_draws_each_pass_once_on_every_rendering_path(pass_count, alpha):
    passes = [{"raster": {"use": "triangles", "cull": cull}} for cull in CULL_MODES[:pass_count]]
    source = export_shader("urp", {"passes": passes}, {"alpha": alpha})
    expected = ["Back", "Front", "Off"][:pass_count]
    assert list_drawn_cull_modes(source, FORWARD) == expected
    is_reordered = pass_count == 3 and alpha != "blend"
    assert ("Deferred draws the third pass before" in source) == is_reordered
    if alpha != "blend":  # URP draws transparent objects with FORWARD on every path
        assert list_drawn_cull_modes(source, DEFERRED) == (["Off", "Back", "Front"] if is_reordered else expected)
        assert list_drawn_cull_modes(source, ["DepthNormalsOnly", "DepthOnly", "ShadowCaster"]) == ["Back"] * 3


def test_built_in_shader_qualifies_for_forward_fallback_under_deferred():
    """Unity draws a shader with no Deferred pass in forward, and takes its depth from ShadowCaster."""
    light_modes = [each.light_mode for each in parse_passes(export_shader("unity", {"lights": "main"}))]
    assert light_modes == ["ForwardBase", "ShadowCaster"]


@pytest.mark.parametrize("is_punctual", [False, True])
@pytest.mark.parametrize(("z_keywords", "depth"), [(["UNITY_REVERSED_Z"], 3), ([], -3)])
def test_urp_clamps_shadow_depth_only_for_directional_lights(is_punctual, z_keywords, depth, tmp_path):
    keywords = z_keywords + ["_CASTING_PUNCTUAL_LIGHT_SHADOW"] * is_punctual
    statements = f"UNITY_MATRIX_M = {IDENTITY}; v.vertex = float4(0, 0, {depth}, 1); return vert(v).pos;"
    position = run_pass(export_shader("urp", {}), "ShadowCaster", keywords, statements, tmp_path)
    assert position[2] / position[3] == (depth if is_punctual else np.sign(depth))


@pytest.mark.parametrize(("keywords", "expected"), [([], [0.6, 0, 0.8]), (["_GBUFFER_NORMALS_OCT"], [0.8, 0.5, 0])])
def test_urp_encodes_normals_for_accurate_g_buffer(keywords, expected, tmp_path):
    """The stubs of URP's packing functions keep x and y."""
    source = export_shader("urp", {})
    actual = run_pass(source, "DepthNormalsOnly", keywords, "i.normal = float3(3, 0, 4); return frag(i);", tmp_path)
    np.testing.assert_allclose(actual[:3], expected, atol=1e-6)
    assert re.search(r"#pragma multi_compile\w* _ _GBUFFER_NORMALS_OCT", source)


class PixelColor(ndotl.Lighting):
    def indirect(self, surface, environment):
        return vector(surface.pixel, 0)


@pytest.mark.parametrize("target", MAIN_PASS)
@pytest.mark.parametrize(
    ("keywords", "projection_sign", "expected_row"),
    [(["UNITY_UV_STARTS_AT_TOP"], 1, 10.5), (["UNITY_UV_STARTS_AT_TOP"], -1, 89.5), ([], 1, 89.5)],
    ids=["direct3d_back_buffer", "direct3d_render_texture", "opengl"],
)
def test_pixel_origin_is_top_left(target, keywords, projection_sign, expected_row, tmp_path):
    size = {"unity": "_ScreenParams", "urp": "_ScaledScreenParams"}[target]
    statements = f"{size}.y = 100; _ProjectionParams.x = {projection_sign}; i.pos.xy = float2(4.5, 10.5);"
    source = export_shader(target, {"lighting": PixelColor()})
    actual = run_pass(source, MAIN_PASS[target], keywords, f"{statements} return frag(i);", tmp_path)
    assert actual[:2].tolist() == [4.5, expected_row]


class LightGeometry(ndotl.Lighting):
    def direct(self, surface, light):
        return vector(light.range, light.distance / light.range, light.position[..., 1:2])

    def indirect(self, surface, environment):
        return np.zeros_like(surface.albedo)


@pytest.mark.parametrize(("target", "lights"), [("unity", "main"), ("urp", "main"), ("urp", "additional")])
def test_directional_light_has_default_range_and_position(target, lights, tmp_path):
    source = export_shader(target, {"lighting": LightGeometry(), "lights": lights, "blend": "add"})
    direction = {"unity": "_WorldSpaceLightPos0", "urp": "_AdditionalLightsPosition[0]"}[target]
    statements = f"{direction} = float4(0, 1, 0, 0); return frag(i);"
    assert run_pass(source, MAIN_PASS[target], ["_ADDITIONAL_LIGHTS"], statements, tmp_path)[:3].tolist() == [10, 0, 0]


@dataclass(frozen=True)
class Glow(ndotl.Lighting):
    tint: ndotl.Color = (1, 1, 1)

    def indirect(self, surface, environment):
        return surface.emission + self.tint


@pytest.mark.parametrize("target", MAIN_PASS)
@pytest.mark.parametrize("color_space", ["linear", "gamma"])
@pytest.mark.parametrize("color", [[1, 0.5, 0], [4, 0.5, 0.01]])
def test_color_properties_reach_the_shader_with_the_scene_values(target, color_space, color):
    document = {
        "pipeline": {"lighting": Glow(tuple(color))},
        "scene": {"objects": [{"material": {"emission": color}}]},
        "output": {"color_space": color_space},
    }
    source = ndotl.export_shaders(document, target)["shader.shader"]
    for name, is_hdr in ("_EmissionColor", True), ("_GlowTint", max(color) > 1):
        attribute, default = re.search(rf'(\[HDR\] )?{name} \("[^"]*", Color\) = \((.*?)\)', source).groups()
        assert bool(attribute) == is_hdr
        rgb = np.array(default.split(","), float)[:3]
        if color_space == "linear" and not is_hdr:  # Unity decodes these from sRGB
            rgb = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        np.testing.assert_allclose(rgb, color, atol=1e-5)


@pytest.mark.parametrize("target", MAIN_PASS)
def test_custom_vertex_stage_disables_dynamic_batching(target):
    assert '"DisableBatching" = "True"' in export_shader(target, {"passes": [{}, OUTLINE]})
    assert "DisableBatching" not in export_shader(target, {})
