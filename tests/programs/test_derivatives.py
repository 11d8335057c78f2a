"""`ddx`, `ddy` and `fwidth`, and the mip levels that they select."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import ddx, ddy, fwidth, vector
from programs.scenes import FRONT, PERSPECTIVE, PIXEL, SIZE, X, Y, make_lighting, make_source, render_rgb

CHECKER = ndotl.Texture.from_pixels(np.float32(np.indices((16, 16)).sum(axis=0) % 2))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("camera", [FRONT, PERSPECTIVE])
def test_derivatives_are_forward_differences_up_to_triangle_edges(engine, camera, samples):
    def shade(surface):
        value = np.sin(3 * surface.position[..., :1]) * surface.position[..., 1:2] ** 2
        return vector(ddx(value), ddy(value), fwidth(surface.pixel[..., :1] - 2 * surface.pixel[..., 1:]))

    def evaluate(x, y):
        return np.sin(3 * x) * y**2

    expected = np.dstack([evaluate(X + PIXEL, Y) - evaluate(X, Y), evaluate(X, Y - PIXEL) - evaluate(X, Y), 3 + 0 * X])
    color = render_rgb(engine, {"lighting": make_lighting(shade)}, camera=camera, samples=samples)
    assert_allclose(color, expected, atol=2e-5)


def test_constants_and_derivatives_have_no_derivative(engine):
    lighting = make_lighting(lambda surface: vector(ddx(2.0), ddx(surface.time), ddx(ddx(surface.uv[..., :1] ** 2))))
    assert not render_rgb(engine, {"lighting": lighting}, time=3).any()


def test_derivative_inside_the_light_loop(engine):
    @dataclass(frozen=True)
    class Slope(ndotl.Lighting):
        def direct(self, surface, light):
            return ddx(light.distance**2) * light.color

    lights = [{"type": "point", "position": [x, 0, 1], "range": 50} for x in (0, 2)]
    expected = sum((X + PIXEL - x) ** 2 - (X - x) ** 2 for x in (0, 2))
    assert_allclose(render_rgb(engine, {"lighting": Slope()}, lights=lights)[..., 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    "sample",
    [
        lambda surface: surface.sample(CHECKER, surface.uv * 80.3),
        lambda surface: CHECKER.sample(surface.uv * 80.3),
        lambda surface: surface.replace(uv=surface.uv * 80.3).sample(CHECKER),
        lambda surface: CHECKER.sample_level(surface.uv, 2),
    ],
    ids=["surface", "texture", "replaced uv", "explicit level"],
)
def test_minified_checker_averages_to_grey(engine, sample):
    assert_allclose(
        render_rgb(engine, {"lighting": make_lighting(lambda surface: sample(surface)[..., :1])}), 0.5, atol=1e-3
    )


def test_magnified_computed_uv_stays_sharp(engine):
    texture = CHECKER.with_sampling(magnify="nearest")
    lighting = make_lighting(lambda surface: surface.sample(texture, surface.uv / 2)[..., :1])
    expected = (np.indices((SIZE, SIZE)) // 4).sum(axis=0) % 2
    assert_allclose(render_rgb(engine, {"lighting": lighting})[..., 0], expected)


def test_probe_and_show_cover_a_stage_with_derivatives():
    lighting = make_lighting(lambda surface: ndotl.shading.watch("width", fwidth(surface.position[..., :1])))
    renderer = ndotl.Renderer(make_source({"lighting": lighting}))
    report = renderer.probe(3, 4).as_dict()
    assert [each["value"] for each in report["watches"]] == [pytest.approx(PIXEL, abs=1e-5)]
    assert report["fragments"][0]["color"] == pytest.approx([PIXEL] * 3 + [1], abs=1e-5)
    assert_allclose(renderer.show("width").color[..., 0], PIXEL, atol=1e-5)
