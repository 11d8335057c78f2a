"""Effects from outside the package, and the render graph that runs them."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.render_graph.graph import RenderGraph, RenderNode
from ndotl.shading import ddx, ddy, vector
from programs.scenes import PERSPECTIVE, SIZE, X, Y, make_lighting, make_quad, make_source, render_rgb

GRADIENT = {"lighting": make_lighting(lambda surface: vector(surface.uv, 0))}
UV = np.dstack([X + 1, Y + 1, 0 * X]) / 2


def make_effect(function):
    return dataclass(frozen=True)(type("Custom", (ndotl.Effect,), {"shade_pixel": staticmethod(function)}))()


@dataclass(frozen=True)
class Gain(ndotl.Effect):
    amount: float = 2.0

    def shade_pixel(self, pixel, inputs):
        return inputs.color.sample(pixel.uv) * vector(self.amount, self.amount, self.amount, 1)


def test_graph_culls_nodes_and_reads_the_latest_write():
    nodes = [
        RenderNode("first", (), ("a",), lambda context: [context]),
        RenderNode("unused", ("a",), ("b",), lambda *_: pytest.fail("expected this node to be culled")),
        RenderNode("double", ("a",), ("a",), lambda context, a: [2 * a]),
    ]
    assert RenderGraph(nodes, ["a"]).execute(21) == {"a": 42}


def test_effects_run_in_order_with_pixel_uv_and_time(engine):
    add = make_effect(lambda pixel, inputs: inputs.color.sample(pixel.uv) + vector(pixel.uv, pixel.time, 0))
    color = render_rgb(engine, GRADIENT | {"effects": [Gain(3), add]}, time=0.5)
    assert_allclose(color, 4 * UV + [0, 0, 0.5], atol=1e-5)


def test_effects_precede_tone_mapping_which_spares_the_background(engine):
    pipeline = {"effects": [Gain(1)], "tonemap": "reinhard"}
    source = make_source(pipeline, [make_quad([1, 1, 1], scale=1)], channels=["image"], background=0.6)
    renderer = ndotl.Renderer(source, {"output.color_space": "gamma"}, engine=engine)
    assert np.array_equal(renderer.render().image, renderer.render({"pipeline.effects": []}).image)
    assert renderer.render({"pipeline.effects.0.amount": 3}).image[16, 16, 0] == round(255 * 3 / 4)


def test_background_that_an_effect_moves_is_not_tone_mapped(engine):
    def blend_mirrored(pixel, inputs):
        return (inputs.color.sample(pixel.uv) + inputs.color.sample(1 - pixel.uv)) / 2

    pipeline = {"effects": [make_effect(blend_mirrored)], "tonemap": "reinhard"}
    source = make_source(pipeline, [make_quad([1, 1, 1], x=1)], channels=["image"], background=0.6)
    renderer = ndotl.Renderer(source, {"output.color_space": "gamma"}, engine=engine)
    expected = round(255 * (0.5 / (1 + 0.5) + 0.6 / 2))
    assert (renderer.render().image[..., :3] == expected).all()
    assert all(renderer.probe(x, 5).as_dict()["output"]["bytes"][0] == expected for x in (3, 28))


def test_effect_reads_channels_that_the_frame_does_not_return(engine):
    def shade(pixel, inputs):
        object_id = inputs.object_id.sample(pixel.uv).astype(np.float32)
        return vector(inputs.depth.sample(pixel.uv), inputs.normal.sample(pixel.uv)[..., 2:], object_id, 1)

    frame = ndotl.render(make_source({"effects": [make_effect(shade)]}, [make_quad([1, 1, 1], x=1)]), engine=engine)
    assert list(frame) == ["color"]
    assert_allclose(frame.color[..., :3], (X[..., None] > 0) * [3, 1, 1])


def test_effect_takes_derivatives_and_filters_bilinearly(engine):
    def shade(pixel, inputs):
        color = inputs.color.sample(pixel.uv + 0.25 * inputs.color.texel_size)
        return vector(color[..., :1], ddx(color[..., :1]), ddy(color[..., 1:2]), 1)

    color = render_rgb(engine, GRADIENT | {"effects": [make_effect(shade)]})[1:-2, :-2]
    expected = np.dstack([UV[..., 0] + 0.25 / SIZE, 1 / SIZE + 0 * X, -1 / SIZE + 0 * X])
    assert_allclose(color, expected[1:-2, :-2], atol=1e-5)


def test_passes_write_and_read_smaller_targets(engine):
    copy = make_effect(lambda pixel, inputs: inputs.source.sample(pixel.uv))
    combine = make_effect(lambda pixel, inputs: vector(inputs.half.sample(pixel.uv)[..., :1], inputs.half.size, 1))

    class Blur(ndotl.Effect):
        def get_passes(self):
            return [ndotl.EffectPass(copy, "half", 2, {"source": "color"}), ndotl.EffectPass(combine)]

    stripes = make_lighting(lambda surface: np.floor(surface.pixel[..., :1]) % 2)
    assert_allclose(render_rgb(engine, {"lighting": stripes, "effects": [Blur()]})[7, 9], [0.5, SIZE / 2, SIZE / 2])


def test_effects_see_the_distorted_image(engine):
    camera = {"opencv": {"K": [[16, 0, 15.5], [0, 16, 15.5], [0, 0, 1]], "distortion": [0.2]}}
    camera |= {"position": PERSPECTIVE["position"]}
    flip = make_effect(lambda pixel, inputs: inputs.color.sample(1 - pixel.uv))
    plain = render_rgb(engine, GRADIENT, camera=camera)
    assert_allclose(render_rgb(engine, GRADIENT | {"effects": [flip]}, camera=camera), plain[::-1, ::-1], atol=1e-6)


def test_unknown_target_and_misplaced_effects_are_errors():
    with pytest.raises(ndotl.Error, match="no channel or earlier target 'deph'; did you mean 'depth'"):
        ndotl.render(make_source({"effects": [make_effect(lambda pixel, inputs: inputs.deph)]}))
    with pytest.raises(ndotl.Error, match="effects is set per file only"):
        ndotl.render(make_source({}, [{"pipeline": {"effects": ["none"]}}]))


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    "read",
    [lambda pixel, inputs: inputs.color.sample(pixel.uv), lambda pixel, inputs: inputs.color.load(pixel.position)],
    ids=["sample", "load"],
)
def test_non_finite_texel_does_not_affect_its_neighbours(engine, read, value):
    def write_texel(pixel, inputs):
        is_marked = np.all(pixel.position == vector(5.5, 9.5), axis=-1, keepdims=True)
        return np.where(is_marked, value, vector(pixel.uv, 0, 1))

    def replace_non_finite(pixel, inputs):
        color = read(pixel, inputs)
        return np.where(np.isfinite(color), color, 7)

    expected = UV.copy()
    expected[9, 5] = 7
    color = render_rgb(engine, {"effects": [make_effect(write_texel), make_effect(replace_non_finite)]})
    assert_allclose(color, expected, atol=1e-6)
