"""A stage of each kind, registered by an external plugin, changes the image according to its formula."""

import inspect
import math
import sys
import warnings
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from engine.fixtures import (
    HEADLIGHT,
    generate_camera_rays,
    make_document,
    make_emissive_material,
    make_triangle_soup,
    make_wall,
    normalize_vectors,
    render_scene,
)
from ndotl.shading import dot, saturate, vector
from ndotl.stages.kinds import KINDS

POINTS = 2 * generate_camera_rays()  # on `make_wall()`
DISTANCES = np.linalg.norm(POINTS, axis=-1)
POINT_LIGHT = {"type": "point", "position": [0, 0, 0], "range": 3}


@dataclass(frozen=True)
class Shift(ndotl.Vertex):
    offset: float = 1.0

    def transform(self, vertex, model):
        return vertex.replace(
            position=model.point(vertex.position) + vector(self.offset, 0, 0), color=(0.5, 0.5, 0.5, 1)
        )


@dataclass(frozen=True)
class Scanlines(ndotl.Raster):
    def keep(self, fragment):
        return np.floor(fragment.pixel[..., 1:]) % 2 == 0


@dataclass(frozen=True)
class Tilted(ndotl.Interpolation):
    def normal(self, fragment, weights):
        return 0.8 * fragment.face_normal + vector(0.6, 0, 0)


@dataclass(frozen=True)
class Ramp(ndotl.Surface):
    def describe(self, surface, material):
        return surface.replace(albedo=abs(surface.position[..., :1]) * material.color[:3])


@dataclass(frozen=True)
class Halved(ndotl.Lights):
    def select(self, lamps, receivers):
        return ndotl.Selection(0.5 ** np.arange(1, len(lamps) + 1))


@dataclass(frozen=True)
class Facing(ndotl.Lighting):
    power: float = 2.0

    def direct(self, surface, light):
        return light.radiance * saturate(dot(surface.view, light.direction)) ** self.power


@dataclass(frozen=True)
class Growing(ndotl.Attenuation):
    def factor(self, distance, range):
        return distance * range


@dataclass(frozen=True)
class Cosine(ndotl.Cone):
    def factor(self, cos_angle, cos_inner, cos_outer):
        return cos_angle + cos_inner


@dataclass(frozen=True)
class Directed(ndotl.Ambient):
    def diffuse(self, sky, normal):
        return 0.3 * normal[..., 2:]


@dataclass(frozen=True)
class Faint(ndotl.Shadow):
    def visibility(self, texels):
        return 0.25 + 0.5 * texels.lit(0, 0)


@dataclass(frozen=True)
class Haze(ndotl.Fog):
    def visibility(self, surface):
        return 0.5 / surface.depth


@dataclass(frozen=True)
class Difference(ndotl.Blend):
    def combine(self, source, destination):
        return vector(abs(source - destination)[..., :3], 1)


@dataclass(frozen=True)
class Negative(ndotl.Tonemap):
    def map(self, color):
        return 1 - color


@dataclass(frozen=True)
class DepthScaled(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        return vector(inputs.shade_forward()[..., :3] * surface.depth, 1)


@dataclass(frozen=True)
class HorizontalFade(ndotl.Effect):
    def shade_pixel(self, pixel, inputs):
        return inputs.color.sample(pixel.uv) * pixel.uv[..., :1]


@dataclass(frozen=True)
class NoMaps(ndotl.ShadowMap):
    def select_views(self, lamps, scene):
        return {}


@dataclass(frozen=True)
class Hazy(ndotl.Occlusion):
    def trace_ray(self, ray):
        return ndotl.RayOcclusion(0.25, np.inf, 0)


@dataclass(frozen=True)
class Halving(ndotl.Refraction):
    def transmit(self, surface, path):
        return path.trace_ray(surface, -surface.view, 0.5)


STAGES = (
    Shift, Scanlines, Tilted, Ramp, Halved, Facing, Growing, Cosine, Directed, Faint, Haze, Difference, Negative,
    DepthScaled, HorizontalFade, NoMaps, Hazy, Halving,
)  # fmt: skip
PLUGINS = [sys.modules[__name__]]


@ndotl.hookimpl
def ndotl_stages():
    return {stage.__name__.lower(): stage for stage in STAGES}


SPOT_LIGHT = {"type": "spot", "position": [0, 0, 0], "angle": 60, "inner_angle": 0}
COSINES = 2 / DISTANCES
SQUARE = (abs(POINTS[..., 0] - 1) < 0.5) & (abs(POINTS[..., 1]) < 0.5)
CASES = {
    "vertex": ({"vertex": "shift"}, {"objects": [make_wall(side=1)]}, 0.5 * SQUARE),
    "raster": ({"raster": "scanlines"}, {}, 1 - np.indices((64, 64))[0] % 2),
    "interpolation": ({"interpolation": "tilted"}, {}, 0.8),
    "surface": ({"surface": "ramp"}, {}, abs(POINTS[..., 0])),
    "lights": ({"lights": "halved"}, {"lights": [HEADLIGHT, HEADLIGHT | {"intensity": 3}]}, 1 / 2 + 3 / 4),
    "lighting": ({"lighting": {"use": "facing", "power": 3}}, {}, COSINES**3),
    "attenuation": ({"attenuation": "growing"}, {"lights": [POINT_LIGHT]}, 6.0 * (DISTANCES < 3)),
    "cone": (
        {"cone": "cosine", "attenuation": "none"},
        {"lights": [SPOT_LIGHT]},
        (COSINES + 1) * COSINES * (np.arccos(COSINES) < np.radians(30)),
    ),
    "ambient": ({"ambient": "directed"}, {}, 1.3),
    "shadow": (
        {"shadow": "faint"},
        {"lights": [HEADLIGHT | {"shadows": True}], "objects": [make_wall(), make_wall(-1)]},
        0.25,
    ),
    "shadow_map": (
        {"shadow_map": "nomaps"},
        {"lights": [HEADLIGHT | {"shadows": True}], "objects": [make_wall(), make_wall(-1)]},
        1,
    ),
    "occlusion": ({"occlusion": "hazy"}, {"lights": [], "ambient": {"color": 1, "shadows": True}}, 0.25),
    "refraction": (
        {"refraction": "halving", "lighting": "pbr"},
        {"objects": [make_wall(transmission=1, specular_factor=0)], "lights": [], "background": 0.6},
        0.3,
    ),
    "fog": ({"fog": {"use": "haze", "color": 0.2}}, {}, 0.25 * 1 + 0.75 * 0.2),
    "blend": ({"blend": "difference"}, {"background": 0.3}, 0.7),
    "program": ({"program": "depthscaled"}, {}, 2),
    "effect": ({"effects": ["horizontalfade"]}, {}, (np.indices((64, 64))[1] + 0.5) / 64),
}


def test_every_kind_has_a_case():
    assert {stage.kind for stage in STAGES} == {*CASES, "tonemap"} == set(KINDS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CASES)
def test_plugin_stage_matches_formula(engine, kind):
    pipeline, scene, expected = CASES[kind]
    frame = render_scene(
        engine, **{"objects": [make_wall()], "lights": [HEADLIGHT]} | scene, pipeline=pipeline, plugins=PLUGINS
    )
    np.testing.assert_allclose(frame.color[..., 0], expected, atol=2e-5)


def test_plugin_tonemap_skips_background(engine):
    scene = make_document([make_wall(side=1, **make_emissive_material(0.1))], channels=["image"], background=0.4)
    overrides = {"pipeline.tonemap": {"use": "negative", "exposure": 1}, "output.color_space": "gamma"}
    image = ndotl.render(scene, overrides, plugins=PLUGINS, engine=engine).image
    assert (image[32, 32, 0], image[0, 0, 0]) == (204, 102)


@dataclass(frozen=True)
class Switch(ndotl.Lighting):
    level: float = 0.25
    tint: ndotl.Color = (1, 1, 1)

    def direct(self, surface, light):
        gain = math.sqrt(self.level) if self.level < 0.5 else 3
        return light.radiance * gain * np.array(self.tint) * self.tint[0]


@dataclass(frozen=True)
class Threshold(ndotl.Tonemap):
    level: float = 0.25

    def map(self, color):
        return color * (0.2 if self.level < 0.5 else 0.4)


@pytest.mark.filterwarnings("error")
def test_parameters_may_be_used_as_python_numbers(engine):
    pipeline = {"lighting": Switch(), "tonemap": Threshold()}
    scene = make_document([make_wall()], [HEADLIGHT], pipeline=pipeline, channels=["image", "color"])
    renderer = ndotl.Renderer(scene, {"output.color_space": "gamma"}, engine=engine)
    changed = {"pipeline.lighting": Switch(0.75, (0.5, 1, 1)), "pipeline.tonemap": Threshold(0.75)}
    for overrides, color, tonemap_gain in ({}, 0.5, 0.2), (changed, 0.75, 0.4), ({}, 0.5, 0.2):
        frame = renderer.render(overrides)
        assert frame.color[0, 0, 0] == pytest.approx(color)
        assert frame.image[0, 0, 0] == pytest.approx(255 * color * tonemap_gain, abs=0.51)


def find_source_location(stage, marker):
    lines, first_line = inspect.getsourcelines(stage)
    return f"{__file__}:{first_line + next(i for i, line in enumerate(lines) if marker in line)}"


@dataclass(frozen=True)
class Sorted(ndotl.Lighting):
    def direct(self, surface, light):
        color = surface.albedo * light.radiance
        return np.sort(color, axis=-1)


@dataclass(frozen=True)
class Assigning(ndotl.Vertex):
    def transform(self, vertex, model):
        offset = np.zeros(vertex.position.shape, np.float32)  # a constant array, which a symbol cannot index
        offset[vertex.position[..., 0] > -100, 0] += 1
        return vertex.replace(position=model.point(vertex.position) + offset)


@dataclass(frozen=True)
class Mapped(ndotl.Tonemap):
    def map(self, color):
        return np.vectorize(math.sqrt)(color)


@pytest.mark.parametrize(
    ("stage", "marker"), [(Sorted(), "np.sort"), (Assigning(), "+= 1"), (Mapped(), "np.vectorize")], ids=str
)
def test_untraceable_stage_falls_back_with_one_located_notice(stage, marker):
    objects, channels = [make_wall(side=1, color=[0.9, 0.1, 0.4])], ["image", "color"]
    scene = make_document(objects, [HEADLIGHT], pipeline={stage.kind: stage}, channels=channels, samples=4)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        renderer = ndotl.Renderer(scene)
        frames = [renderer.render({"scene.objects.0.position.1": y}) for y in (0.5, 0.2, 0)]
    assert [notice.category for notice in notices] == [ndotl.Notice]
    assert find_source_location(type(stage), marker) in str(notices[0].message)
    np.testing.assert_array_equal(frames[-1].image, ndotl.render(scene, engine="numpy").image)
    x = 48 if stage.kind == "vertex" else 32
    np.testing.assert_allclose(frames[-1].color[32, x, :3], [0.1, 0.4, 0.9] if stage == Sorted() else [0.9, 0.1, 0.4])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_stage_exception_reports_plugin_and_line(engine, kind):
    def raise_error(self, *arguments):
        raise KeyError("oops")

    (base_stage,) = (stage for stage in STAGES if stage.kind == kind)
    (method,) = (name for name, item in vars(base_stage).items() if inspect.isfunction(item) and name[0] != "_")
    broken = dataclass(frozen=True)(type("Broken", (base_stage,), {method: raise_error}))
    lights = [SPOT_LIGHT | {"shadows": kind in ("shadow", "shadow_map")}]
    pipeline = {"effects": [broken()]} if kind == "effect" else {kind: broken()}
    wall, scene = make_wall(side=1), {"ambient": {"shadows": True}} if kind == "occlusion" else {}
    if kind == "refraction":
        wall, pipeline = make_wall(side=1, transmission=1), pipeline | {"lighting": "pbr"}
    with pytest.raises(ndotl.Error) as caught:
        render_scene(engine, [wall], lights, pipeline=pipeline, channels=["image"], size=8, **scene)
    assert all(
        part in str(caught.value) for part in (find_source_location(raise_error, "raise KeyError"), "Broken", "oops")
    )


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda surface: np.sum(surface.normal, axis=-1), "keepdims"),
        (lambda surface: surface.uv, "shape"),
        (lambda surface: surface.albedo & surface.normal, "bitwise_and"),
        (lambda surface: None, "NoneType"),
        (lambda surface: surface.norml, "did you mean 'normal'"),
    ],
)
def test_common_mistakes_are_explained(engine, result, message):
    class Mistaken(ndotl.Lighting):
        def direct(self, surface, light):
            return result(surface)

    with pytest.raises(ndotl.Error, match=message):
        render_scene(engine, [make_wall()], [HEADLIGHT], pipeline={"lighting": Mistaken()}, size=8)


def test_lighting_receives_light_values_and_custom_surface_fields(engine):
    class Wet(ndotl.Surface):
        def describe(self, surface, material):
            return surface.replace(wetness=0.5)

    class Report(ndotl.Lighting):
        def direct(self, surface, light):
            return vector(light.distance * surface.wetness, light.direction[..., :1], light.distance_attenuation)

    pipeline = {"surface": Wet(), "lighting": Report(), "attenuation": "linear"}
    color = render_scene(engine, [make_wall()], [POINT_LIGHT | {"range": 8}], pipeline=pipeline).color
    expected = np.stack([DISTANCES / 2, -normalize_vectors(POINTS)[..., 0], 1 - DISTANCES / 8], axis=-1)
    np.testing.assert_allclose(color[..., :3], expected, atol=2e-5)


def test_gouraud_lights_only_vertices(engine):
    vertices = np.array([[-2, -2, -2], [2, -2, -2], [0, 1, -2]])
    pipeline = {"interpolation": "gouraud", "attenuation": "none"}
    frame = render_scene(
        engine,
        [{"mesh": make_triangle_soup(vertices)}],
        [POINT_LIGHT | {"range": 9}],
        pipeline=pipeline,
        channels=["color", "barycentric"],
    )
    np.testing.assert_allclose(frame.color[..., 0], frame.barycentric @ -normalize_vectors(vertices)[:, 2], atol=1e-5)
