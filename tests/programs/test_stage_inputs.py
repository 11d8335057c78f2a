"""Time, camera, varyings, attributes and material properties, in stages from outside the package."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.shading import vector
from ndotl_plugins.vertex.standard import Standard
from programs.scenes import FRONT, PERSPECTIVE, ROWS, SIZE, WALL, X, Y, make_lighting, make_source, render_rgb

SQUARE = {"positions": [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], "triangles": [[0, 1, 2], [0, 2, 3]]}


def make_vertex_stage(function):
    @dataclass(frozen=True)
    class Changed(Standard):
        def transform(self, vertex, model):
            placed = super().transform(vertex, model)
            return placed.replace(**function(vertex, placed))

    return Changed()


def test_time_is_a_run_time_input(engine, caplog):
    renderer = ndotl.Renderer(make_source({"lighting": make_lighting(lambda surface: surface.time)}), engine=engine)
    assert not renderer.render().color[..., :3].any()
    with caplog.at_level("INFO", "ndotl.compile"):
        caplog.clear()
        assert_allclose(renderer.render({"scene.time": 1.5}).color[..., :3], 1.5)
    assert not caplog.records


def test_time_moves_vertices_and_their_shadows(engine):
    slide = make_vertex_stage(lambda vertex, placed: {"position": placed.position + vertex.time * vector(1, 0, 0)})
    caster = {"mesh": "quad", "scale": 0.5, "position": [0, 0, 1], "pipeline": {"vertex": slide}}
    lights = [{"direction": [0, -0.5, -1], "shadows": engine == "compiled"}]
    renderer = ndotl.Renderer(
        make_source({}, [WALL, caster], channels=["color", "object_id"], lights=lights), engine=engine
    )
    for time in (0, 0.5, 0):
        frame = renderer.render({"scene.time": time})
        assert np.array_equal(frame.object_id == 2, (abs(X - time) < 0.25) & (abs(Y) < 0.25))
        if engine == "compiled":
            assert not frame.color[(abs(X - time) < 0.2) & (abs(Y + 0.5) < 0.2), :3].any()


def test_stages_without_a_surface_read_uniforms(engine):
    @dataclass(frozen=True)
    class Pulse(ndotl.Attenuation):
        def factor(self, distance, range):
            return ndotl.get_uniforms().time + 0 * distance

    @dataclass(frozen=True)
    class Fade(ndotl.Tonemap):
        def map(self, color):
            return color * ndotl.get_uniforms().time

    lights = [{"type": "point", "position": [0, 0, 1000], "range": 5000}]
    pipeline = {"attenuation": Pulse(), "tonemap": Fade()}
    source = make_source(pipeline, channels=["color", "image"], lights=lights, time=0.5)
    frame = ndotl.render(source, {"output.color_space": "gamma"}, engine=engine)
    assert_allclose(frame.color[..., :3], 0.5, atol=1e-4)
    assert (frame.image[..., :3] == 64).all()


@pytest.mark.parametrize(
    "camera",
    [
        FRONT,
        {"position": [0.3, 0.2, 1], "look_at": [0, 0, 0], "fov": 40},
        {"opencv": {"K": [[50, 7, 12], [0, 60, 20], [0, 0, 1]]}, "position": [0, 0, 1]},
    ],
)
def test_camera_matrices_project_to_the_pixel(engine, camera):
    def project(surface):
        uniforms = ndotl.get_uniforms()
        view = np.sum(uniforms.view_matrix * vector(surface.position, 1)[..., None, :], axis=-1)
        clip = np.sum(uniforms.projection_matrix * view[..., None, :], axis=-1)
        return clip[..., :3] / clip[..., 3:]

    camera = camera | {"near": 0.5, "far": 4}
    source = make_source({"lighting": make_lighting(project)}, camera=camera, channels=["color", "depth"])
    frame = ndotl.render(source, engine=engine)
    z = (4 - frame.depth) / 3.5 * (1 if "orthographic" in camera else 0.5 / frame.depth)
    assert_allclose(frame.color[..., :3], np.dstack([X, Y, z]), atol=1e-4)


def test_screen_size_and_camera_position(engine):
    lighting = make_lighting(
        lambda _: vector(ndotl.get_uniforms().screen_size, ndotl.get_uniforms().camera_position[2:])
    )
    frame = ndotl.render(make_source({"lighting": lighting}), {"output.size": [12, 20]}, engine=engine)
    assert_allclose(frame.color[10, 6, :3], [12, 20, 3])


def test_object_position_precedes_the_vertex_stage(engine):
    moved = WALL | {"position": [0, 0, -5], "rotation": [0, 0, 90]}
    color = render_rgb(engine, {"lighting": make_lighting(lambda surface: surface.object_position)}, [moved])
    assert_allclose(color, np.dstack([Y, -X, 0 * X]) / 2, atol=1e-5)


def test_unread_varyings_are_not_stored():
    renderer = ndotl.Renderer(make_source(objects=[{"mesh": SQUARE | {"attributes": {"heat": [0, 1, 2, 3]}}}]))
    renderer.render()
    assert renderer.frame_graph.update_geometry(renderer.build_scene()).layout.varying_width == 0


def test_custom_varyings_of_any_width_beside_vertex_colors(engine):
    stage = make_vertex_stage(
        lambda vertex, placed: {"wide": vector(1, 2, 3, 4, placed.position), "thin": placed.position[..., 1:2]}
    )
    lighting = make_lighting(lambda surface: surface.wide[..., 4:] + surface.thin * surface.albedo)
    objects = [{"mesh": SQUARE | {"colors": [[0.0, 0, 1]] * 4}}, {"mesh": "cube", "position": [9, 0, 0]}]
    assert_allclose(
        render_rgb(engine, {"vertex": stage, "lighting": lighting}, objects), np.dstack([X, Y, Y]), atol=1e-5
    )


def test_mesh_attributes_reach_vertex_and_fragment_stages(engine):
    mesh = SQUARE | {"attributes": {"heat": [0, 2, 2, 0], "lift": [[0, 0, 1]] * 4}}
    stage = make_vertex_stage(lambda vertex, placed: {"position": placed.position + vertex.lift})
    pipeline = {"vertex": stage, "lighting": make_lighting(lambda surface: vector(surface.heat, surface.depth, 0))}
    assert_allclose(render_rgb(engine, pipeline, [{"mesh": mesh}]), np.dstack([X + 1, 2 + 0 * X, 0 * X]), atol=1e-5)


def test_material_properties_differ_by_object(engine):
    def shade(surface):
        properties = ndotl.get_uniforms().properties
        return properties["tint"][:3] * surface.sample_map(properties["mask"])[..., :1]

    shift = make_vertex_stage(
        lambda vertex, placed: {"position": placed.position + ndotl.get_uniforms().properties["x"] * vector(1, 0, 0)}
    )
    mask = np.full((2, 2, 3), 0.5, np.float32)
    objects = [
        {"mesh": "quad", "scale": [1, 2, 1], "material": {"properties": {"x": x, "tint": tint, "mask": mask}}}
        for x, tint in ((-0.5, "red"), (0.5, [0, 3, 0]))
    ]
    renderer = ndotl.Renderer(make_source({"vertex": shift, "lighting": make_lighting(shade)}, objects), engine=engine)
    assert_allclose(renderer.render().color[..., :3], np.where(X[..., None] < 0, [0.5, 0, 0], [0, 1.5, 0]))
    assert not renderer.render({"scene.objects.0.material.properties.x": -9}).color[:, : SIZE // 2, :3].any()


def test_facing_marks_back_faces(engine):
    objects = [WALL | {"rotation": [0, angle, 0], "material": {"double_sided": True}} for angle in (0, 180)]
    pipeline = {"lighting": make_lighting(lambda surface: surface.facing)}
    assert [render_rgb(engine, pipeline, [each], PERSPECTIVE)[5, 5, 0] for each in objects] == [1, -1]


def test_array_mesh_at_survey_coordinates_keeps_its_shape():
    offset = np.array([512345.678, 310.25, 5412345.321])
    mesh = SQUARE | {"positions": np.multiply(SQUARE["positions"], 0.625) + offset}
    camera = {"position": np.add(offset, [0, 0, 1]), "look_at": offset, "fov": 90}
    depth = ndotl.render(make_source({}, [{"mesh": mesh}], camera, ["depth"])).depth
    assert_allclose(depth, np.abs(ROWS).max(axis=-1) < 0.625, atol=1e-5)
