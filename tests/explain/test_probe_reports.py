import json
import pickle

import numpy as np
import pytest

import ndotl
from explain.fixtures import QUAD, SUN, get_only_pass, make_point_light, make_quad, make_renderer


def test_spot_light_terms_match_closed_form():
    spot = {"type": "spot", "position": [0, 3, 4], "direction": [0, 0, -1], "angle": 120, "inner_angle": 0}
    probe = make_renderer([spot | {"intensity": 2}], [make_quad(color=[1, 0.5, 0])], {"attenuation": "linear"}).probe(
        4, 4
    )
    (light,) = get_only_pass(probe)["lights"]
    cone = ((0.8 - 0.5) / (1 - 0.5)) ** 2
    red = 2 * 0.5 * cone * 0.8
    assert light["direction"] == pytest.approx([0, 0.6, 0.8], abs=1e-6)
    assert [light[key] for key in ("distance", "n_dot_l", "attenuation", "cone")] == pytest.approx([5, 0.8, 0.5, cone])
    assert light["contribution"] == pytest.approx([red, red / 2, 0])
    assert probe.as_dict()["output"]["bytes"][0] == round(255 * (1.055 * red ** (1 / 2.4) - 0.055)) == probe.image[0]


@pytest.mark.parametrize("interpolation", ["phong", "gouraud"])
@pytest.mark.parametrize(
    ("light", "pipeline", "reason", "text"),
    [
        (make_point_light(0, 0, 1), {"lights": "main"}, "not_chosen", "not chosen by this pass (lights: main)"),
        (make_point_light(0, 0, 3, range=2), {}, "out_of_range", "its range is 2"),
        ({"type": "spot", "position": [0, 0, 1], "direction": [0, 0, 1]}, {}, "outside_cone", "ends at 15°"),
        (SUN | {"layers": [3]}, {}, "other_layer", "on another layer"),
        (SUN | {"direction": [0, 0, 1]}, {}, "facing_away", "N·L is -1"),
        (SUN | {"intensity": 0}, {}, "dark_light", "intensity is 0"),
        (SUN, {"lighting": "unlit"}, "unlit", "takes nothing from lights"),
    ],
)
def test_light_without_contribution_has_a_reason(light, pipeline, reason, text, interpolation):
    probe = make_renderer([light], pipeline=pipeline | {"interpolation": interpolation}).probe(4, 4)
    assert get_only_pass(probe)["lights"][0]["reason"] == reason
    assert text in str(probe)


def test_shadowed_light_has_the_reason_in_shadow():
    sun, occluder = {"direction": [-1, 0, -1], "shadows": True}, {"mesh": "cube", "position": [1, 0, 1], "scale": 0.2}
    renderer = make_renderer([sun], [QUAD, occluder], engine="compiled")
    assert get_only_pass(renderer.probe(4, 4))["lights"][0]["reason"] == "in_shadow"
    assert get_only_pass(renderer.probe(4, 2))["lights"][0]["shadow"] == 1


def test_skipped_triangles_have_reasons():
    alpha_tested = make_quad(alpha="mask", color=[1, 1, 1, 0]) | {"position": [0, 0, 1]}
    objects = [QUAD, QUAD | {"position": [0, 0, -1]}, alpha_tested, QUAD | {"rotation": [0, 180, 0], "name": "back"}]
    probe = make_renderer(objects=objects).probe(4, 3)
    skipped = {entry["object"]["index"]: entry["reason"] for entry in probe.as_dict()["skipped"]}
    assert skipped == {1: "hidden", 2: "cut_out", 3: "culled"}
    assert "object 3 (back)" in str(probe)


def test_edge_fragment_lists_its_covered_samples():
    # The quad's right edge runs through the pixel's centre, and Direct3D's samples 0 and 2 are left of that.
    report = make_renderer(objects=[QUAD | {"position": [-0.5, 0, 0]}], samples=4).probe(4, 4).as_dict()
    assert [fragment["samples"] for fragment in report["fragments"]] == [[0, 2]]
    assert report["color"] == [0.5, 0.5, 0.5, 1]


def test_probe_handles_lines_and_empty_scenes():
    line = {"mesh": {"positions": [[-1, 0, 0], [1, 0, 0]], "lines": [[0, 1]]}}
    assert (
        make_renderer(objects=[line], pipeline={"lighting": "unlit"}).probe(4, 4).as_dict()["output"]["mean"] == [1] * 4
    )
    assert "nothing is drawn here" in str(make_renderer(objects=[]).probe(0, 0))


@pytest.mark.parametrize("pixel", [(9, 0), (0, -1), (1.5, 2)])
def test_invalid_pixel_is_an_error(pixel):
    with pytest.raises(ndotl.Error, match=r"outside the 9 × 9 image|expected integers"):
        make_renderer().probe(*pixel)


def test_probe_does_not_change_renderer_state():
    renderer = make_renderer()
    before = renderer.render()
    probe = renderer.probe(4, 4, {"scene.lights.0.intensity": 0.25})
    assert probe.color == [0.25, 0.25, 0.25, 1]
    assert json.loads(json.dumps(probe.as_dict(), allow_nan=False)) == probe.as_dict()
    assert list(renderer.render()) == ["image"]
    assert np.array_equal(pickle.loads(pickle.dumps(renderer)).render().image, before.image)


class VertexLights(ndotl.Lights):
    def select(self, lamps, receivers):
        return ndotl.Selection(np.zeros(len(lamps)), vertex=np.ones(len(lamps)))


def test_vertex_light_is_in_the_base_term():
    shader_pass = get_only_pass(make_renderer(pipeline={"lights": VertexLights()}).probe(4, 4))
    assert (shader_pass["lights"][0]["reason"], shader_pass["base"]) == ("in_base", [1, 1, 1])
