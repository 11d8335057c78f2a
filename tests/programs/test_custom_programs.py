"""`ndotl.Program`: clip-space output, varyings, lights, discard, depth output and the opaque scene."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import dot, saturate, vector
from programs.scenes import FRONT, PERSPECTIVE, ROWS, WALL, X, Y, make_quad, make_source, render_rgb

cameras = pytest.mark.parametrize("camera", [FRONT, PERSPECTIVE], ids=["orthographic", "perspective"])


def make_program(shade_vertex=None, shade_fragment=None, reads=()):
    methods = {"shade_vertex": shade_vertex, "shade_fragment": shade_fragment}
    members = {name: staticmethod(method) for name, method in methods.items() if method}
    return dataclass(frozen=True)(type("Custom", (ndotl.Program,), members | {"reads": reads}))()


def project_vertex(vertex, model):
    return vertex.replace(clip_position=ndotl.get_uniforms().to_clip(model.point(vertex.position)))


def show_tag(surface, inputs):
    return vector(surface.tag, 1)


def test_program_that_defers_to_the_stages_matches_the_forward_program(engine):
    class Passthrough(ndotl.Program):
        def shade_vertex(self, vertex, model):
            return project_vertex(vertex, model)

        def shade_fragment(self, surface, inputs):
            return super().shade_fragment(surface, inputs)

    objects = [{"mesh": "cube", "rotation": [20, 30, 0]}]
    scene = {"lights": [{"direction": [-1, -2, -3]}], "ambient": 0.1, "channels": ["color", "depth", "normal"]}
    expected, actual = (
        ndotl.render(make_source({"program": program}, objects, {}, **scene), engine=engine)
        for program in ("forward", Passthrough())
    )
    assert (expected.depth > 0).mean() > 0.3
    for name in expected:
        assert_allclose(actual[name], expected[name], atol=1e-4)


@cameras
@pytest.mark.parametrize("z", [0, 0.5, 1])
def test_full_screen_quad_in_clip_space(engine, camera, z):
    def shade_vertex(vertex, model):
        corner = 2 * vertex.position
        return vertex.replace(clip_position=vector(corner[..., :2], z, 1), tag=corner)

    pipeline = {"program": make_program(shade_vertex, show_tag)}
    assert_allclose(render_rgb(engine, pipeline, [WALL | {"position": [0, 0, -1]}], camera), ROWS, atol=2e-3)


@cameras
def test_interpolation_follows_w_and_depth_follows_z(engine, camera):
    def shade_vertex(vertex, model):
        corner = 2 * vertex.position
        w = 2 + corner[..., :1]
        return vertex.replace(clip_position=vector(corner[..., :2], 0.25, 1) * w, tag=vector(vertex.uv[..., :1], 0, 0))

    source = make_source({"program": make_program(shade_vertex, show_tag)}, camera=camera | {"near": 1, "far": 5})
    frame = ndotl.render(source, {"output.channels": ["color", "depth"]}, engine=engine)
    fraction = (X + 1) / 2
    assert_allclose(frame.color[..., 0], (fraction / 3) / (1 - fraction + fraction / 3), atol=1e-4)
    assert_allclose(frame.depth, 4 if camera is FRONT else 5 / (0.25 * 4 + 1), atol=1e-4)


def test_billboard_follows_the_camera(engine):
    def shade_vertex(vertex, model):
        right, up, _ = ndotl.get_uniforms().camera_axes
        position = model.translation + right * vertex.position[..., :1] + up * vertex.position[..., 1:2]
        return vertex.replace(position=position)

    source = make_source({"program": make_program(shade_vertex)}, channels=["depth"])
    renderer = ndotl.Renderer(source, engine=engine)
    for position in ([3, 0, 0], [0, 0, -3], [1, 2, 2]):
        depth = renderer.render({"scene.camera.position": position}).depth
        assert_allclose(depth, 3 * (np.abs(ROWS).max(axis=-1) < 0.5), atol=1e-4)


def test_program_sums_lights_and_environment(engine):
    def shade_fragment(surface, inputs):
        diffuse = inputs.sum_lights(lambda light: light.radiance * saturate(dot(surface.normal, light.direction)))
        return vector((diffuse + inputs.environment.diffuse(surface.normal)) * inputs.material.color[:3], 0.3)

    lights = [{"direction": [0, -0.6, -0.8]}, {"direction": [0, 0, -1], "color": [1, 0, 0]}]
    source = make_source({"program": make_program(None, shade_fragment)}, lights=lights, ambient=0.1)
    color = ndotl.render(source, {"scene.objects.0.material.color": 0.5}, engine=engine).color
    assert_allclose(color, np.broadcast_to([0.95, 0.45, 0.45, 1], color.shape), atol=1e-5)


@pytest.mark.parametrize("samples", [1, 4])
def test_discard_uncovers_what_is_behind_in_color_and_data(engine, samples):
    program = make_program(
        None, lambda surface, _: ndotl.FragmentOutput(vector(1, 0, 0, 1), surface.position[..., :1] > 0.2)
    )
    objects = [WALL | {"pipeline": {"program": program}}, make_quad([0, 1, 0], z=-1)]
    frame = ndotl.render(make_source({}, objects, channels=["color", "object_id"], samples=samples), engine=engine)
    assert_allclose(frame.color[..., 1], X > 0.2)
    assert_allclose(frame.object_id, 1 + (X > 0.2))


def test_discard_cuts_the_shadow_at_each_time():
    program = make_program(
        None, lambda surface, _: ndotl.FragmentOutput(vector(0, 0, 0, 1), surface.position[..., :1] > surface.time)
    )
    caster = WALL | {"position": [0, 4, 4], "scale": 3, "pipeline": {"program": program}}
    renderer = ndotl.Renderer(make_source({}, [WALL, caster], lights=[{"direction": [0, -1, -1], "shadows": True}]))
    for time in (0, 0.5):
        assert_allclose(renderer.render({"scene.time": time}).color[..., 0], (time < X) * np.sqrt(0.5), atol=1e-4)


@cameras
def test_depth_output_orders_fragments_and_fills_channels(engine, camera):
    distance = camera["position"][2]

    def shade_fragment(surface, inputs):
        return ndotl.FragmentOutput(vector(1, 0, 0, 1), depth=distance + 0.5 * surface.position[..., :1])

    objects = [WALL | {"pipeline": {"program": make_program(None, shade_fragment)}}, make_quad([0, 1, 0], -0.1, 4)]
    frame = ndotl.render(make_source({}, objects, camera, ["color", "depth", "position"]), engine=engine)
    assert_allclose(frame.color[..., 1], X > 0.2)
    assert_allclose(frame.depth, distance + np.minimum(0.5 * X, 0.1), atol=1e-5)
    assert_allclose(frame.position[..., 2], distance - frame.depth, atol=1e-5)


def test_program_alpha_feeds_the_blend_stage(engine):
    passes = [{"program": make_program(None, lambda *_: vector(1, 0, 0, 0.25)), "blend": "alpha", "queue": 3000}]
    objects = [WALL | {"pipeline": {"passes": passes}}, make_quad([0, 1, 0], z=-1)]
    assert_allclose(render_rgb(engine, {}, objects)[3, 3], [0.25, 0.75, 0])


def test_pass_reads_opaque_color_and_depth(engine):
    def shade_fragment(surface, inputs):
        uniforms = ndotl.get_uniforms()
        uv = uniforms.to_screen_uv(surface.pixel)
        mirrored = uniforms.opaque_color.sample(vector(1 - uv[..., :1], uv[..., 1:]))
        return vector(mirrored[..., :2], uniforms.opaque_depth.sample(uv) - surface.depth, 1)

    glass = WALL | {"pipeline": {"program": make_program(None, shade_fragment, ("opaque_color", "opaque_depth"))}}
    objects = [
        glass,
        make_quad([1, 0, 0], -1, x=-1),
        make_quad([0, 1, 0], -2, x=1),
        make_quad([1, 1, 1], -0.5, alpha=0.9),
    ]
    assert_allclose(render_rgb(engine, {}, objects[:3]), np.where(X[..., None] < 0, [0, 1, 1], [1, 0, 2]), atol=1e-5)
    assert_allclose(render_rgb(engine, {}, objects), render_rgb(engine, {}, objects[:3]))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (make_program(lambda vertex, model: None), "must return `vertex.replace"),
        (make_program(None, lambda surface, _: surface.uv), "shade_fragment: gave an array of shape"),
        (make_program(None, lambda *_: ndotl.get_uniforms().opaque_color), "reads = "),
        (make_program(None, show_tag), "has no 'tag'"),
        (make_program(None, show_tag, ("colour",)), r"programs\.py:.*opaque_color and opaque_depth, got colour"),
        (make_program(None, lambda *_: ndotl.get_uniforms().properties["tint"]), "material.properties` has no 'tint'"),
    ],
)
def test_faulty_program_is_named(program, message):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.render(make_source({"program": program}))


def project_to_far_plane(vertex, model):
    uniforms = ndotl.get_uniforms()
    clip = uniforms.to_clip(uniforms.camera_position + vertex.position)
    return vertex.replace(clip_position=clip * vector(1, 1, 0, 1))


@pytest.mark.parametrize(
    "sky",
    [
        {"mesh": "cube", "pipeline": {"program": make_program(project_to_far_plane), "raster": {"cull": "front"}}},
        {"mesh": "sphere", "scale": 5000, "pipeline": {"raster": {"cull": "front"}}},
    ],
    ids=["skybox", "dome"],
)
def test_sky_that_casts_no_shadow_leaves_shadows_sharp(sky):
    occluder = {"mesh": "quad", "position": [1, 0, 2], "scale": 2}  # over x > 0, behind the camera
    objects = [WALL | {"scale": 4}, occluder, sky | {"cast_shadows": False}]
    color = render_rgb("compiled", {}, objects, PERSPECTIVE, lights=[{"direction": [0, 0, -1], "shadows": True}])
    assert_allclose(color[..., 0], X < 0, atol=1e-5)


@pytest.mark.parametrize("mesh", ["cube", "sphere"])
@pytest.mark.parametrize("rotation", [[0, 0, 0], [0, 45, 0], [25, 20, 0]], ids=str)
def test_skybox_fills_the_view_behind_the_scene(engine, mesh, rotation):
    def show_direction(surface, inputs):
        axes, direction = ndotl.get_uniforms().camera_axes, surface.object_position
        return vector(vector(*(dot(direction, axis) for axis in axes)) / dot(direction, axes[2]), 1)

    pipeline = {"program": make_program(project_to_far_plane, show_direction), "raster": {"cull": "front"}}
    objects = [{"mesh": mesh, "pipeline": pipeline}, make_quad([0, 0, 0], z=-9)]
    camera = {"position": [0, 0, 0], "rotation": rotation, "fov": 90}
    frame = ndotl.render(make_source({}, objects, camera, ["color", "object_id"]), engine=engine)
    is_sky = frame.object_id == 1
    assert (frame.object_id > 0).all() and 0.9 < is_sky.mean() < 1
    assert_allclose(frame.color[is_sky, :3], np.dstack([X, Y, 1 + 0 * X])[is_sky], atol=2e-3)
