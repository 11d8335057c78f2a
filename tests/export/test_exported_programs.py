"""Programs, uniforms, derivatives and pass state: exported GLSL on llvmpipe against the renderer."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import ndotl
from export.gl_host import render_with_opengl
from ndotl.shading import ddx, ddy, dot, fwidth, length, normalize, saturate, smoothstep, vector, while_loop

CHECKER = np.indices((64, 64)).sum(axis=0).astype(np.float32) % 2
RAMP = np.linspace(0, 1, 16, dtype=np.float32)[None]
CAMERA = {"position": [0.3, 0.5, 3], "look_at": [0, 0, 0], "near": 1, "far": 9}
LIGHTS = [{"direction": [1, -1, -2]}, {"type": "point", "position": [1, 1, 2], "color": [1, 0.3, 0.1], "range": 9}]
QUAD = {"mesh": "quad", "scale": 2, "rotation": [10, 20, 30]}


def make_source(pipeline, objects=(QUAD,), camera=CAMERA):
    return {
        "pipeline": pipeline,
        "scene": {"camera": camera, "lights": LIGHTS, "objects": list(objects), "time": 0.7, "background": "black"},
        "output": {"size": [64, 48], "samples": 1, "channels": ["color"]},
    }


def assert_matches_renderer(source, tolerance=2e-3, max_mismatch_count=2):
    """A few pixels may differ, where an edge passes through their centres."""
    actual, expected = render_with_opengl(source, {})[0][..., :3], ndotl.render(source, engine="numpy").color[..., :3]
    assert expected.any(axis=-1).mean() > 0.05
    assert (~(np.abs(actual - expected) <= tolerance).all(axis=-1)).sum() <= max_mismatch_count


@dataclass(frozen=True)
class Flag(ndotl.Program):
    """Has a clip-space output, a varying, time, a closure over the lights, and a discard."""

    amplitude: float = 0.2

    def shade_vertex(self, vertex, model):
        wave = np.sin(6 * vertex.position[..., :1] + vertex.time)
        position = model.point(vertex.position + self.amplitude * wave * vertex.normal)
        return vertex.replace(clip_position=ndotl.get_uniforms().to_clip(position), wave=wave)

    def shade_fragment(self, surface, inputs):
        normal = normalize(surface.normal + 0.3 * surface.wave)
        diffuse = inputs.sum_lights(lambda light: light.radiance * saturate(dot(normal, light.direction)))
        color = vector(surface.uv, 1) * (diffuse + inputs.environment.diffuse(normal))
        return ndotl.FragmentOutput(vector(color, 0.5), discard=length(surface.uv - 0.5) < 0.2)


class Impostor(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        bulge = 0.8 - 2 * length(surface.object_position)
        return ndotl.FragmentOutput(inputs.shade_forward(), depth=surface.depth - bulge)


class Bumped(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        bump = 0.4 * np.sin(9 * surface.uv[..., :1])
        normal = normalize(surface.normal + bump * vector(1, 0, 0))
        moved = surface.replace(position=surface.position + bump, normal=normal, albedo=vector(surface.uv, 1))
        return inputs.shade_forward(moved) + vector(0.2 * inputs.sum_lights(lambda light: light.radiance, moved), 0)


class Cel(ndotl.Program):
    """Nonlinear in the lights, with one sum inside another."""

    def shade_fragment(self, surface, inputs):
        urp_light = inputs.sum_lights(lambda light: light.radiance)  # a name in URP's light loop
        weights = inputs.sum_lights(lambda light: light.radiance**2 / (urp_light + 1) + urp_light * light.color / 99)
        return vector(smoothstep(0, 1, weights), 1)


class ScreenQuad(ndotl.Program):
    def shade_vertex(self, vertex, model):
        w = 2 + vertex.position[..., :1]
        return vertex.replace(clip_position=vector(1.5 * vertex.position[..., :2], 0.25, 1) * w)

    def shade_fragment(self, surface, inputs):
        return vector(surface.position + vector(surface.uv, surface.depth), 1)


class Billboard(ndotl.Program):
    def shade_vertex(self, vertex, model):
        right, up, _ = ndotl.get_uniforms().camera_axes
        position = model.translation + right * vertex.position[..., :1] + up * vertex.position[..., 1:2]
        return vertex.replace(position=position, albedo=vertex.position + 0.5)


class Refraction(ndotl.Program):
    reads = ("opaque_color", "opaque_depth")

    def shade_fragment(self, surface, inputs):
        uniforms = ndotl.get_uniforms()
        uv = uniforms.to_screen_uv(surface.pixel) + vector(3, 2) * uniforms.opaque_color.texel_size
        return (
            uniforms.opaque_color.sample(uv)
            + uniforms.opaque_depth.sample(uv)
            + uniforms.opaque_color.load(surface.pixel - 4)
        )


class RayMarcher(ndotl.Program):
    """A sphere inside its mesh, whose loop's result the lights' closure reads."""

    def shade_fragment(self, surface, inputs):
        def get_distance(point):
            return length(point) - 0.6

        def advance(t, is_done):
            distance = get_distance(surface.position - t * surface.view)
            return t + distance, (distance < 1e-4) | (t > 3)

        t, _ = while_loop(lambda t, is_done: ~is_done, advance, (0.0, False))
        normal = normalize(surface.position - t * surface.view)
        color = inputs.sum_lights(lambda light: light.color * saturate(dot(normal, light.direction)))
        return ndotl.FragmentOutput(vector(color, 1), discard=t > 3)


SPHERE = {"mesh": "sphere", "material": {"color": [0.2, 0.9, 0.3]}, "pipeline": {"program": "forward"}}
PROGRAMS = {
    "flag": make_source({"program": Flag(), "fog": {"use": "exp", "density": 0.2}}),
    "flag_blended": make_source({"program": Flag(), "blend": "alpha"}),
    "flag_orthographic": make_source({"program": Flag()}, camera=CAMERA | {"orthographic": 3}),
    "impostor": make_source({"program": Impostor()}, [QUAD, SPHERE | {"scale": 1.4, "position": [0.4, 0, -0.3]}]),
    "impostor_gouraud": make_source({"program": Impostor(), "interpolation": "gouraud"}),
    "refraction": make_source({"program": Refraction()}, [QUAD, SPHERE | {"position": [0.4, 0.3, -1.5], "scale": 2}]),
    "ray_marcher": make_source({"program": RayMarcher()}, [{"mesh": "cube", "scale": 1.5}]),
    "modified_surface": make_source({"program": Bumped(), "lighting": "blinn_phong"}),
    "modified_surface_pbr": make_source({"program": Bumped(), "lighting": "pbr"}),
    "cel": make_source({"program": Cel()}),
    "screen_quad": make_source({"program": ScreenQuad()}),
    "billboard": make_source({"program": Billboard()}),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_matches_renderer(name):
    assert_matches_renderer(PROGRAMS[name])


@dataclass(frozen=True)
class Expression(ndotl.Lighting):
    name: str = ""
    checker: ndotl.Texture = field(default_factory=lambda: ndotl.Texture.from_pixels(CHECKER))

    def indirect(self, surface, environment):
        return vector(EXPRESSIONS[self.name](self, surface, ndotl.get_uniforms()), 0, 0)[..., :3]


EXPRESSIONS = {
    "time": lambda self, surface, uniforms: vector(surface.time, uniforms.time),
    "screen_size": lambda self, surface, uniforms: vector(uniforms.screen_size, uniforms.near + 10 * uniforms.far),
    "camera_position": lambda self, surface, uniforms: uniforms.camera_position,
    "view_space": lambda self, surface, uniforms: uniforms.to_view(surface.position),
    "view_matrix": lambda self, surface, uniforms: vector(surface.position, 1) @ uniforms.view_matrix[:3].T,
    "projection_matrix": lambda self, surface, uniforms: np.sum(uniforms.projection_matrix, axis=1)[:3],
    "clip_space": lambda self, surface, uniforms: uniforms.to_clip(surface.position)[..., 1:],
    "screen_uv": lambda self, surface, uniforms: uniforms.to_screen_uv(surface.pixel),
    "properties": lambda self, surface, uniforms: uniforms.properties["tint"] * uniforms.properties["time"],
    "property_map": lambda self, surface, uniforms: surface.sample_map(uniforms.properties["ramp"]),
    "attribute": lambda self, surface, uniforms: vector(surface.heat, surface.float),
    "ddx": lambda self, surface, uniforms: ddx(surface.pixel * vector(2, 3)),
    "ddy": lambda self, surface, uniforms: ddy(surface.pixel * vector(2, 3)),
    "fwidth": lambda self, surface, uniforms: fwidth(surface.position),
    "computed_uv": lambda self, surface, uniforms: self.checker.sample(surface.uv * 80),
    "replaced_uv": lambda self, surface, uniforms: surface.replace(uv=surface.uv * 80).sample(self.checker),
    "mip_level": lambda self, surface, uniforms: self.checker.sample_level(surface.uv, 3),
}
TRIANGLE = {
    "mesh": {
        "positions": [[-1, -1, 0], [1, -1, 0.5], [0, 1, 0]],
        "triangles": [[0, 1, 2]],
        "uvs": [[0.1, 0.1], [0.9, 0.1], [0.5, 0.9]],
        "attributes": {"heat": [[0, 1], [2, 3], [4, 5]], "float": [1, 2, 3]},
    },
    "material": {"properties": {"tint": [0.2, 0.4, 0.6], "time": 2, "ramp": {"image": RAMP}}},
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_stage_input_matches_renderer(name):
    assert_matches_renderer(make_source({"lighting": Expression(name)}, [TRIANGLE]), tolerance=4e-3)


class Ripple(ndotl.Vertex):
    def transform(self, vertex, model):
        position = model.point(vertex.position)
        return vertex.replace(position=position, pos=position * vertex.time + vertex.heat[..., :1] + ddx(position))


class ShowVarying(ndotl.Lighting):
    def indirect(self, surface, environment):
        camera_forward = surface.pos * surface.facing  # the name of a macro
        return camera_forward + surface.object_normal * surface.depth


@pytest.mark.parametrize("interpolation", ["phong", "gouraud", "affine"])
def test_vertex_stage_varying_matches_renderer(interpolation):
    pipeline = {
        "vertex": Ripple(),
        "lighting": ShowVarying(),
        "interpolation": interpolation,
        "raster": {"cull": "none"},
    }
    assert_matches_renderer(make_source(pipeline, [TRIANGLE | {"rotation": [0, 170, 0]}]))


def with_pass(config, **state):
    return config | {"pipeline": {"passes": [state]}}


RED, GLASS = {"material": {"color": [1, 0, 0]}}, {"material": {"color": [0, 0.5, 1, 0.5], "alpha": "blend"}}
MASK = {"color_mask": "none", "depth_write": False, "queue": "geometry-1"}
STATES = {
    "stencil_portal": [
        with_pass(QUAD | {"scale": 3}, stencil={"reference": 5, "compare": "equal", "read_mask": 3}),
        with_pass({"mesh": "sphere", "scale": 1.5}, stencil={"reference": 9, "on_pass": "replace"}, **MASK),
    ],
    "stencil_depth_fail": [
        with_pass(QUAD, queue=1000),
        with_pass(
            {"mesh": "cube"}, stencil={"on_depth_fail": "decr_wrap", "write_mask": 6}, raster={"cull": "front"}, **MASK
        ),
        with_pass(QUAD | RED, stencil={"reference": 5, "compare": "less"}, depth_test="always"),
    ],
    "color_mask": [QUAD, with_pass({"mesh": "sphere"} | RED, color_mask="gb", queue=2001)],
    "queue": [with_pass(QUAD | RED, queue="overlay", depth_test="always"), {"mesh": "cube"}],
    "depth_offset": [with_pass(QUAD | RED | {"scale": 1}, depth_offset=[-1, -1]), QUAD],
    "depth_write": [
        with_pass({"mesh": "sphere"} | GLASS, depth_write=True),
        with_pass(QUAD | RED | {"position": [0, 0, -1]}, queue=3001),
    ],
}


@pytest.mark.parametrize("name", STATES)
def test_pass_state_matches_renderer(name):
    assert_matches_renderer(make_source({}, STATES[name]))


@dataclass(frozen=True)
class Reflection(ndotl.Lighting):
    sky: ndotl.CubeMap = field(default_factory=lambda: ndotl.CubeMap.from_faces([CHECKER] * 6))

    def indirect(self, surface, environment):
        return self.sky.sample(surface.normal)[..., :3]


class LoopDerivative(ndotl.Lighting):
    def indirect(self, surface, environment):
        return while_loop(lambda x: x < 1, lambda x: (x + 1 + fwidth(x),), (surface.depth,))[0]


class DoubleBits(ndotl.Lighting):
    def indirect(self, surface, environment):
        return surface.depth.astype(float).view(np.int64) & 1


@pytest.mark.parametrize("target", ["glsl", "unity", "urp"])
@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ({"lighting": Reflection()}, r"Reflection\.indirect.*`sky` is a cube map"),
        ({"lighting": LoopDerivative()}, r"LoopDerivative\.indirect.*while_loop's variable"),
        ({"lighting": DoubleBits()}, r"DoubleBits\.indirect.*32-bit"),
        ({"program": Cel(), "interpolation": "gouraud"}, r"Cel\.shade_fragment.*`sum_lights`"),
        ({"passes": [{"lights": "additional", "blend": "add", "stencil": {"on_pass": "incr_sat"}}]}, "stencil buffer"),
    ],
)
def test_unsupported_feature_is_refused_by_name(pipeline, message, target):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.export_shaders(make_source(pipeline), target)


class Invert(ndotl.Effect):
    def shade_pixel(self, pixel, inputs):
        return 1 - inputs.color.sample(pixel.uv)


@pytest.mark.parametrize("target", ["glsl", "unity", "urp"])
def test_omissions_are_reported_by_name(target):
    source = make_source({"effects": [Invert()]}, [QUAD | {"cast_shadows": False, "receive_shadows": False}])
    with pytest.warns(ndotl.Notice, match="effects are not exported: invert"):
        code = "".join(ndotl.export_shaders(source, target).values())
    assert "The effect invert." in code
    assert "cast_shadows: false" in code
    assert not any(lookup in code for lookup in ("shadow_of", "UNITY_SHADOW_ATTENUATION", "shadowAttenuation"))
