from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from explain.fixtures import SUN, make_point_light, make_renderer
from ndotl.ir import BATCH_LENGTH, create_input
from ndotl.shading import dot, normalize, watch

XS = (np.arange(2, 7) - 4) * 0.2  # of the quad's pixels


@dataclass(frozen=True)
class WatchedLighting(ndotl.Lighting):
    def direct(self, surface, light):
        watch("x", surface.position[..., :1])
        watch("root", np.sqrt(surface.position[..., :1] + 0.1))
        watch("uv", surface.uv)
        return light.radiance * watch("n_dot_l", dot(surface.normal, light.direction))


@dataclass(frozen=True)
class WatchedVertex(ndotl.Vertex):
    def transform(self, vertex, model):
        return vertex.replace(
            position=watch("world_position", model.point(vertex.position)), normal=normalize(vertex.normal)
        )


@dataclass(frozen=True)
class WatchedTonemap(ndotl.Tonemap):
    def map(self, color):
        return watch("halved", color / 2)


def test_watch_adds_nothing_to_the_graph():
    value = create_input("x", (BATCH_LENGTH, 3))
    assert watch("x", value) is value


def test_probe_lists_a_watch_for_each_light_in_range():
    probe = make_renderer(
        [SUN, make_point_light(0, 0, 5, range=1), make_point_light(0, 3, 4)], pipeline={"lighting": WatchedLighting()}
    ).probe(4, 4)
    values_by_light = {each["light"]: each["value"] for each in probe.as_dict()["watches"] if each["name"] == "n_dot_l"}
    assert values_by_light == pytest.approx({0: 1, 2: 0.8})
    assert "watch n_dot_l" in str(probe)


def test_the_probe_lists_watches_of_vertex_and_tonemap_stages():
    watches = (
        make_renderer(pipeline={"vertex": WatchedVertex(), "tonemap": WatchedTonemap()})
        .probe(4, 3)
        .as_dict()["watches"]
    )
    assert [each["corner"] for each in watches if each["name"] == "world_position"] == [0, 1, 2]
    assert [each["value"] for each in watches if each["name"] == "halved"] == [[0.5] * 3]


@pytest.mark.parametrize(
    ("name", "pipeline"),
    [
        ("x", {"lighting": WatchedLighting()}),
        ("x", {"lighting": WatchedLighting(), "interpolation": "gouraud"}),
        ("world_position", {"vertex": WatchedVertex()}),
    ],
)
def test_show_renders_the_value(name, pipeline):
    frame = make_renderer(pipeline=pipeline, samples=4).show(name)
    assert frame.color[4, 2:7, 0] == pytest.approx(XS, abs=1e-6)
    assert frame.image[4, 2:7, 0].tolist() == [0, 0, 0, 51, 102]
    assert frame.image[4, :, 3].tolist() == [0, 0, 255, 255, 255, 255, 255, 0, 0]


def test_show_renders_vectors_nans_and_tonemap_watches():
    renderer = make_renderer(pipeline={"lighting": WatchedLighting(), "tonemap": WatchedTonemap()})
    assert renderer.show("uv").color[3, 6] == pytest.approx([0.9, 0.7, 0, 1])
    assert renderer.show("root").image[4, 2].tolist() == [255, 0, 255, 255]
    assert renderer.show("halved").color[4, [0, 4]].tolist() == [[0, 0, 0, 0], [0.5, 0.5, 0.5, 1]]


def test_show_selects_the_first_light_in_range_or_a_named_one():
    renderer = make_renderer(
        [make_point_light(0.4, 0, 0.1, range=0.15), {"direction": [0, -3, -4]}],
        pipeline={"lighting": WatchedLighting()},
    )
    assert renderer.show("n_dot_l").color[4, 2:7, 0] == pytest.approx([0.8, 0.8, 0.8, 0.8, 1])
    assert renderer.show("n_dot_l@1").color[4, 2:7, 0] == pytest.approx([0.8] * 5)
    assert renderer.show("n_dot_l@0").color[..., 3].sum() == 1


def test_unknown_watch_is_an_error_with_a_suggestion():
    with pytest.raises(ndotl.Error, match="did you mean 'n_dot_l'"):
        make_renderer(pipeline={"lighting": WatchedLighting()}).show("ndotl")
    with pytest.raises(ndotl.Error, match=r"call ndotl\.shading\.watch"):
        make_renderer().show("x")


def test_show_applies_lens_distortion():
    pose = {"K": [[12, 0, 4], [0, 12, 4], [0, 0, 1]], "R": [[1, 0, 0], [0, -1, 0], [0, 0, -1]], "t": [0, 0, 2]}
    renderer = make_renderer(
        pipeline={"lighting": WatchedLighting()}, camera={"opencv": pose | {"distortion": [-0.6, 0, 0, 0, 0]}}
    )
    frame, watched_uv = renderer.render({"output.channels": ["uv", "object_id"]}), renderer.show("uv").color
    assert np.array_equal(watched_uv[..., 3], frame.object_id)
    assert watched_uv[..., :2] == pytest.approx(frame.uv, abs=1e-6)
