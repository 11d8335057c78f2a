"""Lights by index, one draw for each light, a triangle's vertices, the model matrix, fog and shadow-only passes."""

import numpy as np
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import DIRECTIONAL, POINT, vector
from programs.scenes import PERSPECTIVE, WALL, X, Y, make_source, render_rgb
from programs.test_custom_programs import make_program

SUN = {"direction": [0, 0, -1], "intensity": 0.5}
BULB = {"type": "point", "position": [0, 0, 0.5], "range": 1, "intensity": 0.25}
DISTANCE = np.sqrt(X**2 + Y**2 + 0.25)


def make_program_with(shade_fragment, **attributes):
    return type("Custom", (type(make_program(None, shade_fragment)),), attributes)()


def test_get_light_ranks_directional_lights_first_and_does_not_skip_lights_out_of_range(engine):
    def shade_fragment(surface, inputs):
        light = inputs.get_light(np.floor(4 * surface.uv[..., :1]))
        return vector(light.color[..., :1], light.distance_attenuation, inputs.light_count, 1)

    pipeline = {"program": make_program(None, shade_fragment), "attenuation": "none"}
    color = render_rgb(engine, pipeline, lights=[BULB, SUN, SUN | {"intensity": 0.75}])
    assert_allclose(color[0, 4::8, 0], [0.75, 0.5, 0.25, 0])
    assert_allclose(color[:, 16:24, 1], DISTANCE[:, 16:24] < 1)
    assert_allclose(color[..., 2], 3)


def test_get_light_counts_each_objects_own_lights_and_takes_a_position(engine):
    def shade_fragment(surface, inputs):
        light = inputs.get_light(0, vector(0, 0, 0.25))
        return vector(light.color[..., :1], light.distance, inputs.light_count, 1)

    objects = [{"mesh": "quad", "position": [x, 0, 0], "layers": [layer]} for x, layer in ((-0.5, 0), (0.5, 1))]
    lights = [BULB | {"layers": [0, 1]}, SUN | {"layers": [1]}]
    color = render_rgb(engine, {"program": make_program(None, shade_fragment)}, objects, lights=lights)
    assert_allclose(color[16, [8, 24]], [[0.25, 0.25, 1], [0.5, 0, 2]])


def test_per_light_program_is_blended_and_discards_for_each_light(engine):
    def shade_fragment(surface, inputs):
        tint = {DIRECTIONAL: vector(1, 1, 0), POINT: vector(1, 0, 1)}[inputs.light_type]
        light = inputs.get_light()
        return ndotl.FragmentOutput(vector(tint * light.color, 1), discard=light.distance > 1)

    screen = {"use": "factors", "source": "one_minus_dst_color", "destination": "one"}
    pipeline = {"program": make_program_with(shade_fragment, per_light=True), "blend": screen}
    color, bulb = render_rgb(engine, pipeline, lights=[SUN, BULB, SUN]), 0.25 * (DISTANCE <= 1)
    assert_allclose(color, np.dstack([1 - 0.25 * (1 - bulb), 0.75 + 0 * X, bulb]), atol=1e-6)
    assert_allclose(render_rgb(engine, pipeline, background=[0, 1, 0])[16, 16], [0, 1, 0])


def test_vertices_are_lit_and_interpolated_with_or_without_perspective(engine):
    def shade_fragment(surface, inputs):
        distances = [inputs.get_light(0, vertex.position).distance for vertex in inputs.vertices]
        screen_x = [vertex.position[..., :1] / vertex.depth for vertex in inputs.vertices]
        x = inputs.interpolate([vertex.position[..., :1] for vertex in inputs.vertices]) / surface.depth
        return vector(inputs.interpolate(distances), inputs.interpolate(screen_x, perspective=False), x, 1)

    wall, lights = WALL | {"rotation": [0, 20, 0]}, [BULB | {"position": [0, 0, 0]}]
    color = render_rgb(engine, {"program": make_program(None, shade_fragment)}, [wall], PERSPECTIVE, lights=lights)
    assert_allclose(color[10:22, 10:22], np.dstack([np.sqrt(2) + 0 * X, X, X])[10:22, 10:22], atol=1e-5)


def test_model_matrix_follows_a_moved_object(engine):
    program = make_program(None, lambda surface, inputs: vector(inputs.model.point(vector(1, 0, 0)), 1))
    renderer = ndotl.Renderer(make_source({"program": program}), engine=engine)
    assert_allclose(renderer.render().color[16, 16, :3], [2, 0, 0])
    assert_allclose(renderer.render({"scene.objects.0.position": [0, 0.25, 0.5]}).color[16, 16, :3], [2, 0.25, 0.5])


def test_program_applies_fog_itself(engine):
    def shade_fragment(surface, inputs):
        return vector(inputs.apply_fog(vector(1, 1, 1))[..., :1], inputs.apply_fog(1.0, 0.0), 1, 1)

    fog = {"use": "linear", "start": 0, "end": 4, "color": [1, 0, 0]}
    color = render_rgb(engine, {"program": make_program_with(shade_fragment, applies_fog=True), "fog": fog})
    assert_allclose(color[16, 16], [1, 0.25, 1], atol=1e-6)


def test_shadow_only_pass_casts_in_place_of_the_first(engine):
    def shade_vertex(vertex, model):
        return vertex.replace(position=model.point(vertex.position) + vector(0, 0.5, 0))

    def render_shadows(*passes):
        blocker = {"mesh": "quad", "scale": 0.4, "position": [0, 0, 0.5], "pipeline": {"passes": list(passes)}}
        lights = [{"direction": [1, 0, -1], "shadows": True}]
        pipeline = {"shadow_map": {"resolution": 128}}
        return render_rgb(engine, pipeline, [WALL, blocker], lights=lights, ambient=0)[[16, 8, 8], [24, 24, 16], 0] == 0

    caster = {"program": make_program(shade_vertex, None), "cast_shadows": "only"}
    assert render_shadows({}).tolist() == [True, False, False]
    assert render_shadows({}, caster).tolist() == [False, True, False]
    assert render_shadows({"cast_shadows": False}).tolist() == [False, False, False]
