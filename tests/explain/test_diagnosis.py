from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from explain.fixtures import QUAD, SUN, make_point_light, make_quad, make_renderer
from ndotl.shading import dot

WHITE_UNLIT = {"pipeline": {"lighting": "unlit"}, "background": "white"}
FAULTS = [
    ({"objects": []}, "blank", "no_objects", "no objects"),
    (
        {"objects": [QUAD | {"position": [0, 0, 5]}], "camera": {"position": [0, 0, 2]}},
        "blank",
        "out_of_view",
        "behind",
    ),
    ({"objects": [QUAD | {"position": [5, 0, 0]}]}, "blank", "out_of_view", "right of the image"),
    ({"objects": [QUAD | {"position": [0, 5, 0]}]}, "blank", "out_of_view", "above the image"),
    ({"camera": {"position": [0, 0, 2], "far": 1}}, "blank", "out_of_view", "`far`, 1: it starts at a depth of 2"),
    ({"camera": {"position": [0, 0, 2], "near": 3, "far": 9}}, "blank", "out_of_view", "`near`, 3"),
    ({"objects": [QUAD | {"rotation": [0, 180, 0]}]}, "blank", "facing_away", "double_sided"),
    (
        {"objects": [{"mesh": "cube", "scale": 9}], "camera": {"position": [0, 0, 2]}},
        "blank",
        "facing_away",
        "surrounds",
    ),
    ({"objects": [QUAD | {"scale": 1e-5}]}, "blank", "too_small", "too small"),
    ({"objects": [make_quad(alpha="mask", color=[1, 1, 1, 0.2])]}, "blank", "cut_out", "cutoff of 0.5"),
    ({"objects": [make_quad(alpha="blend", color=[1, 1, 1, 0])]}, "blank", "transparent", "alpha"),
    ({"pipeline": {"passes": [{"depth_test": "never"}]}}, "blank", "hidden", "never"),
    (WHITE_UNLIT, "blank", "like_background", "background's colour"),
    ({"lights": []}, "black", "no_lights", "no lights"),
    ({"lights": [], "background": "skyblue"}, "black", "no_lights", "no lights"),
    ({"lights": [], "background": "transparent"}, "black", "no_lights", "no lights"),
    (
        {"lights": [make_point_light(0, 0, 1)], "pipeline": {"lights": "main"}},
        "black",
        "not_chosen",
        "lights: additional",
    ),
    (
        {"lights": [make_point_light(0, 0, 1)], "pipeline": {"lights": "main"}, "ambient": "gray"},
        "unlit",
        "not_chosen",
        "no pass",
    ),
    ({"lights": [make_point_light(0, 0, 30)]}, "black", "out_of_range", "30 away, and its range is 10"),
    ({"lights": [SUN | {"direction": [0, 0, 1]}]}, "black", "facing_away", "the way that light travels"),
    ({"lights": [SUN | {"layers": [2]}]}, "black", "other_layer", "layer"),
    ({"lights": [SUN | {"intensity": 1e-5}]}, "black", "too_dim", "1e-05"),
    ({"objects": [make_quad(color="black")]}, "black", "black_surface", "material.color"),
    (
        {"objects": [make_quad(color="#010101")], "pipeline": {"lighting": "unlit"}},
        "black",
        "black_surface",
        "material",
    ),
    ({"objects": [make_quad(color="red")], "lights": [SUN | {"color": "blue"}]}, "black", "absorbed", "reflects none"),
    ({"pipeline": {"passes": [{}, {"lights": "none", "blend": "replace"}]}}, "black", "blend", "pass 1 leaves black"),
    ({"pipeline": {"blend": "multiply"}}, "black", "blend", "multiply"),
    ({"pipeline": {"fog": {"use": "exp", "density": 50, "color": "black"}}}, "black", "fog", "black fog"),
    ({"pipeline": {"tonemap": {"exposure": -30}}}, "black", "tonemap", "exposure -30"),
]


@pytest.mark.parametrize(("scene", "kind", "reason", "text"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faulty_frame_has_the_expected_finding(scene, kind, reason, text):
    (finding,) = make_renderer(**scene, samples=4).diagnose()
    assert (finding.kind, finding.reason) == (kind, reason)
    assert text in str(finding)


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"lights": [SUN | {"intensity": 0.01}]},
        {"lights": [], "ambient": "gray"},
        {"pipeline": {"lights": "none"}, "ambient": "gray"},
        {"objects": [QUAD, QUAD | {"position": [9, 0, 0]}]},
        WHITE_UNLIT | {"objects": [make_quad(color=[0.5, 0.5, 0.5])]},
        {"objects": [make_quad(color=[0, 0, 0, 0.5], alpha="blend")], "background": "white"},
    ],
)
def test_valid_frame_has_no_findings(scene):
    assert make_renderer(**scene, samples=4).diagnose() == []


def test_render_and_diagnose_returns_frame_and_findings():
    unlit = make_renderer([])
    frame, findings = unlit.render_and_diagnose({"output.channels": ["depth", "image"]})
    assert (list(frame), frame.depth[4, 4], findings[0].reason) == (["depth", "image"], 2, "no_lights")
    assert unlit.render_and_diagnose({"output.channels": ["depth"]})[1] == []
    (finding,) = unlit.render_and_diagnose({"output.channels": ["depth"], "scene.objects.0.position": [9, 0, 0]})[1]
    assert finding.reason == "out_of_view"


@dataclass(frozen=True)
class NanLighting(ndotl.Lighting):
    def direct(self, surface, light):
        discarded_nan = np.log(surface.position[..., :1] - 9)
        guarded = np.where(surface.alpha > 2, discarded_nan, 1)
        root = np.sqrt(surface.position[..., :1] + 0.1)  # the fault
        return light.radiance * guarded * root


@dataclass(frozen=True)
class NanSurface(ndotl.Surface):
    def describe(self, surface, material):
        flat = surface.normal * np.array([1, 1, 0], np.float32)
        unit = flat / np.sqrt(dot(flat, flat))  # the fault
        return surface.replace(normal=unit)


@dataclass(frozen=True)
class InfiniteAttenuation(ndotl.Attenuation):
    def factor(self, distance, range):
        return 1 / (distance - distance)  # the fault


@dataclass(frozen=True)
class NanAmbient(ndotl.Ambient):
    def diffuse(self, sky, normal):
        return np.arccos(normal * 2)  # the fault


@dataclass(frozen=True)
class NanTonemap(ndotl.Tonemap):
    def map(self, color):
        return np.log(0.001 - color)  # the fault


@dataclass(frozen=True)
class NanVertex(ndotl.Vertex):
    def transform(self, vertex, model):
        position = np.sqrt(vertex.position)  # the fault
        return vertex.replace(position=position)


@pytest.mark.parametrize(
    "stage", [NanLighting(), NanSurface(), InfiniteAttenuation(), NanAmbient(), NanTonemap(), NanVertex()], ids=repr
)
def test_a_nan_is_traced_to_its_stage_and_line(stage):
    (finding,) = make_renderer([make_point_light(0, 0, 1)], pipeline={stage.kind: stage}).diagnose()
    location, code = finding.message.split("\n")
    assert finding.kind == "nan"
    assert f"in the {stage.kind} stage `{type(stage).__name__}`" in location
    assert code.endswith("# the fault")


def test_sparse_nans_do_not_suppress_the_black_finding():
    renderer = make_renderer(
        [make_point_light(0, 0, 1)], [QUAD | {"position": [0.2, 0, 0]}], {"lighting": NanLighting(), "lights": "main"}
    )
    black, nan = renderer.diagnose()
    assert (black.reason, nan.kind) == ("not_chosen", "nan")
    assert "stand-in" in nan.message


def test_nan_finding_names_a_nan_pixel():
    renderer = make_renderer(pipeline={"lighting": NanLighting()}, engine="compiled")
    (finding,) = renderer.diagnose()
    assert "NaN in 10 pixels" in finding.message  # the quad's two columns left of x = −0.1
    report = renderer.probe(*finding.pixel).as_dict()
    assert report["color"][0] == "NaN"
    assert (report["nan"]["file"], report["nan"]["operation"][:7]) == (__file__, "sqrt(-0")
    assert renderer.probe(6, 4).as_dict()["nan"] is None


@pytest.mark.parametrize(
    "camera, hint",
    [
        ({"opencv": {"K": [[8, 0, 4], [0, 8, 4], [0, 0, 1]], "t": [0, 0, -3]}}, "`R` and `t` take the world to the"),
        ({"matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -3], [0, 0, 0, 1]]}, "unlike a view matrix"),
    ],
)
def test_inverted_pose_gets_a_hint_for_its_convention(camera, hint):
    source = {"scene": {"camera": camera, "objects": [QUAD]}, "output": {"size": 8}}
    (finding,) = ndotl.Renderer(source, engine="numpy").diagnose()
    assert "behind the camera" in finding.message and hint in finding.message


def test_silhouette_artifacts_do_not_suppress_the_black_finding():
    scene = {"camera": {"position": [0, 0, 3]}, "objects": [{"mesh": "sphere"}], "lights": [{"direction": [0, 0, 1]}]}
    backlit = ndotl.Renderer({"scene": scene, "output": {"size": [512, 384]}})
    assert [finding.reason for finding in backlit.diagnose()] == ["facing_away"]
    for size in [32, 24], [512, 384]:  # a thin lit crescent is not a black frame
        assert backlit.diagnose({"scene.lights.0.direction": [1, 0, 1], "output.size": size}) == []
