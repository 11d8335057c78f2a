"""The probe, watches and diagnoses on programs from outside the package."""

from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

import ndotl
from explain.fixtures import QUAD, SUN, get_only_pass, get_watches, make_point_light, make_quad, make_renderer
from ndotl.shading import ddx, dot, fwidth, saturate, vector, watch, while_loop

XS = (np.arange(2, 7) - 4) * 0.2  # of the quad's pixels


def make_program(function, **attributes):
    members = {"shade_fragment": staticmethod(function), **attributes}
    return dataclass(frozen=True)(type("Custom", (ndotl.Program,), members))()


def make_program_renderer(function, *arguments, **keywords):
    return make_renderer(*arguments, pipeline={"program": make_program(function)}, **keywords)


def shade_diffuse(surface, inputs):
    def respond(light):
        return light.radiance * saturate(watch("n_dot_l", dot(surface.normal, light.direction)))

    return vector(inputs.sum_lights(respond) * 0.5, 1)


def add_pass_state(quad, z=0, **state):
    return quad | {"position": [0, 0, z], "pipeline": {"passes": [state]}}


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_probe_reports_program_color_and_each_light(engine):
    lights = [SUN | {"direction": [0, -3, -4]}, make_point_light(0, 0, 5, range=1)]
    probe = make_program_renderer(shade_diffuse, lights, engine=engine, samples=4).probe(4, 3)
    shader_pass = get_only_pass(probe)
    assert shader_pass["program"]["color"] == approx([0.4, 0.4, 0.4, 1]) == probe.color
    assert shader_pass["lights"][0]["contribution"] == approx([0.8] * 3)
    assert [light["reason"] for light in shader_pass["lights"]] == [None, "out_of_range"]
    assert [(each["light"], each["value"]) for each in probe.as_dict()["watches"]] == [(0, approx(0.8))]
    assert "program: Custom" in str(probe) and "watch n_dot_l" in str(probe)


def test_probe_sums_a_light_over_sum_lights_and_shade_forward():
    def shade(surface, inputs):
        return inputs.shade_forward() + shade_diffuse(surface, inputs)

    shader_pass = get_only_pass(make_program_renderer(shade, objects=[make_quad(color=[0.25] * 3)]).probe(4, 3))
    assert shader_pass["lights"][0]["contribution"] == approx([1.25] * 3)
    assert (shader_pass["base"], shader_pass["color"]) == ([0, 0, 0], approx([0.75, 0.75, 0.75, 1]))


def test_probe_reports_depth_output_and_unused_lights():
    probe = make_program_renderer(lambda surface, _: ndotl.FragmentOutput(vector(surface.uv, 0, 1), depth=1.5)).probe(
        6, 3
    )
    shader_pass = get_only_pass(probe)
    assert shader_pass["program"] == {"color": approx([0.9, 0.7, 0, 1]), "depth": 1.5, "uses_lights": False}
    assert shader_pass["lights"][0]["reason"] == "unlit"


@dataclass(frozen=True)
class Shifted(ndotl.Program):
    def shade_vertex(self, vertex, model):
        clip = ndotl.get_uniforms().to_clip(model.point(vertex.position)) + vector(2 / 9, 0, 0, 0)  # one pixel
        return vertex.replace(clip_position=watch("clip", clip), height=vertex.position[..., 1:2] + vertex.time)

    def shade_fragment(self, surface, inputs):
        return vector(surface.height, surface.object_position[..., :1], 0, 1)


def test_vertex_program_is_replayed_with_the_frames_camera_and_time():
    renderer = make_renderer(pipeline={"program": Shifted()}, time=2)
    probe = renderer.probe(7, 3)
    assert get_only_pass(probe)["surface"]["height"] == approx(2.2)
    assert probe.as_dict()["output"]["mean"] == approx([2.2, 0.4, 0, 1], abs=1e-5)
    assert {round(clip[1], 4) for clip in get_watches(probe, "clip")} == {round(0.5 / 0.9, 4), round(-0.5 / 0.9, 4)}
    assert renderer.show("clip").color[4, 3:8, 0] == approx((XS + 0.2) / 0.9, abs=1e-5)


def shade_with_derivatives(surface, inputs):
    square = watch("square", surface.position[..., 0] ** 2)[..., None]
    watch("eye", ndotl.get_uniforms().camera_position)
    return shade_diffuse(surface, inputs) + vector(watch("slope", ddx(square)), 0, 0, 0)


def test_helper_lanes_do_not_appear_in_reports():
    # The light reaches only the pixel at x = 0.4, which is the right neighbour of pixel 5 and left of pixel 7.
    renderer = make_program_renderer(shade_with_derivatives, [make_point_light(0.4, 0, 0.1, range=0.15)])
    probe = renderer.probe(5, 4)
    watches = {each["name"]: each["value"] for each in probe.as_dict()["watches"]}
    assert watches == {"square": approx(0.04), "eye": [0, 0, 2], "slope": approx(0.16 - 0.04)}
    assert get_only_pass(probe)["lights"][0]["reason"] == "out_of_range"
    assert get_only_pass(renderer.probe(6, 4))["lights"][0]["n_dot_l"] == approx(1)
    assert renderer.show("slope").color[4, 2:7, 0] == approx((XS + 0.2) ** 2 - XS**2, abs=1e-6)
    assert renderer.show("square").color[4, 2:7, 0] == approx(XS**2, abs=1e-6)
    assert np.argwhere(renderer.show("n_dot_l").color[..., 3]).tolist() == [[4, 6]]


@dataclass(frozen=True)
class Slope(ndotl.Surface):
    def describe(self, surface, material):
        return surface.replace(uv=surface.uv * 2, alpha=watch("width", fwidth(surface.uv[..., :1])) + 0.5)


@pytest.mark.parametrize("interpolation", ["phong", "gouraud"])
def test_derivatives_in_an_alpha_tested_surface_stage(interpolation):
    renderer = make_renderer(
        objects=[make_quad(alpha="mask")], pipeline={"surface": Slope(), "interpolation": interpolation}
    )
    assert get_only_pass(renderer.probe(4, 3))["surface"]["alpha"] == approx(0.7)
    assert renderer.show("width").color[4, 2:7, 0] == approx([0.2] * 5, abs=1e-6)


def count_steps(surface, inputs):
    """Pixel column 2 + n, which has u = 0.1 + 0.2 n, takes n iterations."""

    def step(count, total):
        (inner,) = while_loop(lambda index: index <= count, lambda index: (watch("inner", 10 + index) - 9,), (0.0,))
        return watch("count", count + 1), total + inner

    limit = 5 * surface.uv[..., :1] - 1
    _, total = while_loop(lambda count, _: watch("gap", limit - count) > 0, step, (0.0, 0.0))
    return vector(total, ddx(total), 0, 1)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_watch_in_a_loop_has_each_pixels_last_iteration(engine):
    renderer = make_program_renderer(count_steps, engine=engine)
    for x, expected in (2, {"gap": -0.5}), (5, {"gap": -0.5, "inner": 12, "count": 3}):
        watches = renderer.probe(x, 4).as_dict()["watches"]
        assert len(watches) == len(expected)
        assert {each["name"]: each["value"] for each in watches} == approx(expected, abs=1e-5)
    assert renderer.show("count").color[4, 2:7, ::3].tolist() == [[0, 0], [1, 1], [2, 1], [3, 1], [4, 1]]
    assert renderer.show("inner").color[4, 3:7, 0].tolist() == [10, 11, 12, 13]


def discard_left(surface, inputs):
    return ndotl.FragmentOutput(vector(1, 1, 1, 1), discard=watch("x", surface.position[..., :1]) < -0.1)


def test_discarded_fragment_has_its_reason_and_watches():
    renderer = make_program_renderer(discard_left)
    (skipped,) = renderer.probe(2, 4).as_dict()["skipped"]
    assert (skipped["reason"], skipped["watches"][0]["value"]) == ("discarded", approx(-0.4))
    assert "its program discards it" in str(renderer.probe(2, 4)) and "watch x" in str(renderer.probe(2, 4))
    assert renderer.show("x").color[4, 2:7, 3].tolist() == [0, 0, 1, 1, 1]


def test_stencil_and_color_mask_have_their_own_reasons():
    mask = add_pass_state(QUAD | {"scale": 0.5}, color_mask="none", stencil={"reference": 1, "on_pass": "replace"})
    tested = {"stencil": {"reference": 1, "compare": "equal"}}
    renderer = make_renderer(objects=[mask, add_pass_state(QUAD, -1, **tested), add_pass_state(QUAD, 1, **tested)])

    def get_reasons(x, y):
        return {entry["object"]["index"]: entry["reason"] for entry in renderer.probe(x, y).as_dict()["skipped"]}

    assert get_reasons(4, 3) == {0: "color_mask", 1: "hidden"}
    assert get_reasons(6, 3) == {1: "stencil", 2: "stencil"}


def test_probe_applies_a_partial_color_mask():
    probe = make_renderer(objects=[add_pass_state(QUAD, color_mask="RB")]).probe(4, 3)
    assert get_only_pass(probe)["color"] == [1, 0, 1, 1] == probe.color
    assert "after color_mask RB" in str(probe)


def make_refracting_quad(offset):
    def shade(surface, inputs):
        uniforms = ndotl.get_uniforms()
        uv = uniforms.to_screen_uv(surface.pixel + vector(offset, 0))
        return watch("behind", uniforms.opaque_color.sample(uv)) * vector(2, 2, 2, 1)

    return QUAD | {"position": [0, 0, 1], "pipeline": {"program": make_program(shade, reads=("opaque_color",))}}


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_program_that_reads_opaque_color(engine):
    objects = [QUAD, make_refracting_quad(1)]
    renderer = make_program_renderer(lambda surface, _: vector(surface.uv, 0, 1), objects=objects, engine=engine)
    probe = renderer.probe(4, 3)
    assert probe.as_dict()["output"]["mean"] == approx([1.4, 1.4, 0, 1]) == probe.color
    assert renderer.show("behind").color[4, 2:7, 0] == approx([0.3, 0.5, 0.7, 0.9, 0])


def nan_from_uniforms(surface, inputs):
    discarded_nan = np.log(surface.position[..., :1] - 9)
    root = np.sqrt(surface.position[..., :1] + ndotl.get_uniforms().time - 0.9)  # the fault
    return ndotl.FragmentOutput(
        vector(np.where(surface.alpha > 2, discarded_nan, root), 1, 1, 1), discard=surface.alpha > 2
    )


def nan_in_response(surface, inputs):
    def respond(light):
        return light.radiance * np.sqrt(surface.position[..., :1] + 0.1)  # the fault

    return vector(inputs.sum_lights(respond) + 0.1, 1)


def nan_in_modified_surface(surface, inputs):
    emission = np.sqrt(surface.position[..., :1] + 0.1)  # the fault
    return inputs.shade_forward(surface.replace(emission=emission))


def nan_in_neighbour(surface, inputs):
    root = np.sqrt(0.3 - surface.position[..., :1])  # the fault
    return vector(ddx(root) + 1, 1, 1, 1)


def nan_from_derivative(surface, inputs):
    x = surface.position[..., :1]
    return vector(np.sqrt(ddx(x * x) + 0.01), 1, 1, 1)  # the fault


def nan_in_loop(surface, inputs):
    def step(count, value):
        return count + 1, np.sqrt(value)  # the fault

    _, value = while_loop(lambda count, _: count < 2, step, (0, surface.position[..., :1] + 0.1))
    return vector(value, 1, 1, 1)


@pytest.mark.parametrize(
    "function",
    [nan_from_uniforms, nan_in_response, nan_in_modified_surface, nan_in_neighbour, nan_from_derivative, nan_in_loop],
)
def test_nan_is_traced_to_its_line_in_a_program(function):
    (finding,) = make_program_renderer(function, time=1).diagnose()
    assert "NaN in 10 pixels" in finding.message and "in the program stage `Custom`, sqrt(-" in finding.message
    assert finding.message.endswith("# the fault")


@dataclass(frozen=True)
class NegativeRoot(ndotl.Lighting):
    def direct(self, surface, light):
        return np.sqrt(-light.radiance)  # the fault


def test_nan_is_traced_through_shade_forward_and_opaque_color():
    pipeline = {"program": make_program(lambda _, inputs: inputs.shade_forward() * 2), "lighting": NegativeRoot()}
    for objects in [QUAD], [QUAD, make_refracting_quad(0) | {"scale": 2}]:
        origin = make_renderer(objects=objects, pipeline=pipeline).probe(4, 3).as_dict()["nan"]
        assert origin["stage"] == "lighting.NegativeRoot" and origin["code"].endswith("# the fault")


@dataclass(frozen=True)
class Clipped(ndotl.Program):
    x: float = 0.0
    w: float = 1.0

    def shade_vertex(self, vertex, model):
        return vertex.replace(clip_position=vector(vertex.position[..., :2] + vector(self.x, 0), 0.5, self.w))


def use_program(function):
    return {"pipeline": {"program": make_program(function)}}


POINT_LIGHT_UNSELECTED = {"lights": [make_point_light(0, 0, 1)], "objects": [add_pass_state(QUAD, lights="main")]}
FAULTS = [
    (use_program(lambda *_: ndotl.FragmentOutput(vector(1, 1, 1, 1), discard=True)), "discarded", "`Custom`"),
    ({"objects": [add_pass_state(QUAD, stencil={"reference": 3, "compare": "equal"})]}, "stencil", "reference 3"),
    ({"objects": [add_pass_state(QUAD, color_mask="none")]}, "color_mask", "writes no colour"),
    ({"objects": [add_pass_state(make_quad(color="red"), color_mask="GB")]}, "color_mask", "drops its colour"),
    ({"pipeline": {"program": Clipped(x=5)}}, "out_of_view", "`clip_position` of its program, `Clipped`"),
    ({"pipeline": {"program": Clipped(w=-1)}}, "vertex", "`clip_position`"),
    (use_program(lambda *_: vector(0, 0, 0, 1)), "program", "returns black"),
    (use_program(lambda *arguments: shade_diffuse(*arguments) * 0), "program", "returns black"),
    (use_program(shade_diffuse) | {"lights": []}, "no_lights", "no lights"),
    (use_program(shade_diffuse) | {"lights": [SUN | {"direction": [0, 0, 1]}]}, "facing_away", "is behind"),
    (use_program(shade_diffuse) | POINT_LIGHT_UNSELECTED, "not_chosen", "black"),
    (use_program(lambda *each: shade_diffuse(*each) + 0.2) | POINT_LIGHT_UNSELECTED, "not_chosen", "no light is drawn"),
]


@pytest.mark.parametrize(("scene", "reason", "text"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_diagnosis_names_the_program_or_pass_state(scene, reason, text):
    (finding,) = make_renderer(**scene).diagnose()
    assert finding.reason == reason and text in finding.message


def test_program_that_uses_no_lights_has_no_findings():
    assert make_renderer(**use_program(lambda *_: vector(1, 0, 0, 1)), **POINT_LIGHT_UNSELECTED).diagnose() == []
