"""Ray queries against brute force and closed forms."""

from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from ndotl.backends import evaluate_on_backend
from ndotl.ir.callables import use_shader_library
from ndotl.shading import (
    intersect_any,
    intersect_closest,
    normalize,
    offset_ray_origin,
    sample_cone,
    sample_cosine_hemisphere,
    sample_square,
    sum_samples,
    trace_transmittance,
    vector,
)

CAMERA = {"position": [0, 6, 0.001], "look_at": [0, 0, 0]}


def build_document(objects, pipeline=None, size=4):
    scene = {"objects": objects, "camera": CAMERA, "lights": []}
    return {"scene": scene, "pipeline": pipeline or {}, "output": {"size": [size, size], "samples": 1}}


def cast_rays(objects, query, *arrays, engine="numpy"):
    renderer = ndotl.Renderer(build_document(objects), engine="numpy")
    renderer.render()
    with use_shader_library(renderer.frame_graph.ray_scene):
        return evaluate_on_backend(query, *map(np.float32, arrays), engine=engine)


def describe_closest(origin, direction):
    hit = intersect_closest(origin, direction)
    return vector(hit.distance, hit.triangle_id.astype(np.float32), hit.face_normal)


def build_soup(corners):
    return {"mesh": {"positions": corners.reshape(-1, 3), "triangles": np.arange(corners.size // 3).reshape(-1, 3)}}


def build_layer(height, **options):
    """A square from −1 to 1 in x and z, whose u grows along x."""
    positions = [[-1, height, 1], [1, height, 1], [1, height, -1], [-1, height, -1]]
    uvs = [[0, 0], [1, 0], [1, 1], [0, 1]]
    return {"mesh": {"positions": positions, "uvs": uvs, "triangles": [[0, 1, 2], [0, 2, 3]]}, **options}


def intersect_all(corners, origins, directions):
    """Möller and Trumbore in float64: each ray's distance to each triangle."""
    a, b, c = corners.astype(float).transpose(1, 0, 2)
    offset, direction = origins[:, None] - a, directions[:, None].astype(float)
    p, q = np.cross(direction, c - a), np.cross(offset, b - a)
    u, v, t = (np.vecdot(*pair) / np.vecdot(p, b - a) for pair in ((offset, p), (direction, q), (c - a, q)))
    return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf)


@pytest.mark.parametrize("triangle_count", [1, 8, 9, 1500])
def test_closest_hit_matches_brute_force(engine, triangle_count):
    random = np.random.default_rng(triangle_count)
    size = triangle_count ** -(1 / 3)
    corners = np.float32(random.uniform(-1, 1, (triangle_count, 1, 3)) + random.normal(0, size, (triangle_count, 3, 3)))
    origins, directions = np.float32(random.uniform(-1, 1, (301, 3))), np.float32(random.normal(size=(301, 3)))
    distances = intersect_all(corners, origins, directions)
    expected, is_hit = distances.min(axis=1), np.isfinite(distances).any(axis=1)
    result = cast_rays([build_soup(corners)], describe_closest, origins, directions, engine=engine)
    assert is_hit.any()
    np.testing.assert_allclose(result[:, 0], expected, rtol=1e-6)
    np.testing.assert_array_equal(result[:, 1], np.where(is_hit, distances.argmin(axis=1), -1))
    assert (np.vecdot(result[:, 2:], directions)[is_hit] < 0).all()
    t_max = random.uniform(0, 1, (301, 1))
    is_blocked = cast_rays([build_soup(corners)], intersect_any, origins, directions, t_max, engine=engine)
    np.testing.assert_array_equal(is_blocked[:, 0], expected < t_max[:, 0])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_no_ray_escapes_through_a_shared_edge_or_vertex(scale):
    trimesh = pytest.importorskip("trimesh")
    sphere, random = trimesh.creation.icosphere(3), np.random.default_rng(0)
    positions = np.float32(sphere.vertices * [1, 0.3, 2] * scale)
    ends = positions[sphere.edges]
    targets = np.vstack([positions, ends[:, 0] + np.diff(ends, axis=1)[:, 0] * random.random((len(ends), 1))])
    objects = [{"mesh": {"positions": positions, "triangles": sphere.faces}}]
    for origins in np.zeros_like(targets), random.uniform(-0.1, 0.1, targets.shape) * scale:
        assert cast_rays(objects, intersect_any, origins, targets - origins).all()


def test_coincident_and_exponentially_spaced_triangles_build():
    triangle = np.array([[0, -1, -1], [0, 1, -1], [0, 0, 1]], float)
    corners = np.vstack([[triangle] * 500, triangle + 1.2 ** np.arange(100)[:, None, None] * [1, 0, 0]])
    result = cast_rays([build_soup(corners)], describe_closest, [[-1, 0, 0], [0.5, 0, 0]], [[1, 0, 0]] * 2)
    np.testing.assert_array_equal(result[:, :2], [[1, 0], [0.5, 500]])


def test_invalid_rays_miss(engine):
    origins = [[0, 1, 0], [np.nan, 1, 0], [0, np.inf, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0]]
    directions = [[0, -1, 0]] * 3 + [[0, 0, 0], [0, -np.inf, 0], [0, -1, 0], [0, -1, 0]]
    t_max = [[np.inf]] * 5 + [[0], [np.nan]]
    is_blocked = cast_rays([build_layer(0)], intersect_any, origins, directions, t_max, engine=engine)
    assert is_blocked[:, 0].tolist() == [True] + [False] * 6


def test_rays_miss_in_an_empty_scene_and_outside_a_frame(engine):
    rays = np.zeros((2, 3), np.float32), np.ones((2, 3), np.float32)
    assert not cast_rays([], intersect_any, *rays, engine=engine).any()
    assert not evaluate_on_backend(intersect_any, *rays, engine=engine).any()


def test_cut_outs_blending_and_caster_flags(engine):
    image = np.array([[[255, 255, 255, 0], [255, 255, 255, 255]]], np.uint8)
    cut_out = {"texture": {"image": image, "filter": "nearest"}, "alpha": "mask"}
    objects = [
        build_layer(3, material=cut_out),
        build_layer(2, material={"color": [1, 1, 1, 0.4], "alpha": "blend"}),
        build_layer(1, material={"color": [1, 1, 1, 0.5], "alpha": "blend"}),
        build_layer(0.5, cast_shadows=False),
        build_layer(0),
    ]
    origins = [[0.5, 4, 0.1], [-0.5, 4, 0.1], [-0.5, 4, 0.1], [-0.5, 4, 0.5], [-0.5, 4, 0.1], [-0.5, 0.7, 0]]
    rays = origins, [[0, -1, 0]] * 6, [[1.5], [1.5], [2.5], [3.9], [5], [0.5]]  # the fourth is on shared edges
    transmittance = cast_rays(objects, trace_transmittance, *rays, engine=engine)
    np.testing.assert_allclose(transmittance[:, 0], [0, 1, 0.6, 0.3, 0, 1], atol=1e-6)
    np.testing.assert_allclose(
        cast_rays(objects, describe_closest, *rays[:2], engine=engine)[:, 0], [1, 2, 2, 2, 2, 0.2], 1e-6
    )


@dataclass(frozen=True)
class SkyVisibility(ndotl.Lighting):
    def direct(self, surface, light):
        return 0

    def indirect(self, surface, environment):
        origin = offset_ray_origin(surface.position, surface.face_normal)

        def test_ray(index):
            direction = sample_cosine_hemisphere(surface.face_normal, sample_square(index, 256, surface.pixel))
            return 1 - intersect_any(origin, direction).astype(np.float32)

        return sum_samples(256, test_ray) / 256


@pytest.mark.parametrize("offset", [0, 1e7])
def test_stage_measures_the_form_factor_of_a_moving_square(engine, offset):
    objects = [build_layer(0, position=[offset, 0, 0]), build_layer(0, position=[offset, 1, 0], rotation=[180, 0, 0])]
    document = build_document(objects, {"lighting": SkyVisibility()}, size=5)
    document["scene"]["camera"] = {"position": [offset, 0.2, 0], "look_at": [offset, 0, 0.001], "fov": 5}
    renderer = ndotl.Renderer(document, engine=engine)
    for height in 1, 2:
        frame = renderer.render({"scene.objects.1.position": [offset, height, 0], "output.channels": ["color"]})
        sine = 1 / np.hypot(1, height)
        np.testing.assert_allclose(frame.color[..., 0], 1 - 4 / np.pi * sine * np.arctan(sine), atol=0.015)


def test_no_surface_shadows_itself_and_threads_agree():
    objects = [{"mesh": "sphere"}, {"mesh": "plane", "scale": 500, "rotation": [20, 30, 10]}]
    for chosen in objects:
        document = build_document([chosen], {"lighting": SkyVisibility()}, size=70)
        document["scene"]["camera"] = {"position": [0.1, 2, 0.3], "look_at": [0, 0, 0]}
        frames = [ndotl.Renderer(document, threads=n).render({"output.channels": ["color", "depth"]}) for n in (1, 3)]
        assert set(frames[0].color[frames[0].depth > 0].ravel()) == {1}
        np.testing.assert_array_equal(frames[0].color, frames[1].color)


def test_probe_sees_the_same_rays():
    document = build_document([build_layer(0), build_layer(7)], {"lighting": SkyVisibility()})
    document["scene"]["camera"] = CAMERA | {"fov": 5}
    renderer = ndotl.Renderer(document, engine="numpy")
    expected = renderer.render({"output.channels": ["color"]}).color[2, 2]
    assert 0.9 < expected[0] < 1
    np.testing.assert_allclose(renderer.probe(2, 2).color, expected, atol=1e-4)


def test_exporters_and_vertex_stages_refuse_rays(tmp_path):
    @dataclass(frozen=True)
    class Dropped(ndotl.Vertex):
        def transform(self, vertex, transform):
            return vertex.replace(position=intersect_closest(vertex.position, vector(0, -1, 0)).position)

    with pytest.raises(ndotl.Error, match="a vertex stage cannot cast rays"):
        ndotl.render(build_document([build_layer(0)], {"vertex": Dropped()}))
    with pytest.raises(ndotl.Error, match="it casts rays"):
        ndotl.export_shaders(build_document([build_layer(0)], {"lighting": SkyVisibility()}), "glsl")


def test_samples_have_their_stated_distributions():
    u = sample_square(np.arange(4096)[:, None], 4096, np.array([3.5, 9.5], np.float32), seed=2)
    axis = normalize(np.array([1, 2, -3], np.float32))
    assert np.ptp(np.histogram2d(*u.T, bins=8, range=[[0, 1]] * 2)[0]) <= 4
    for directions, mean_cosine in (sample_cosine_hemisphere(axis, u), 2 / 3), (sample_cone(axis, 0.5, u), 0.75):
        np.testing.assert_allclose(np.linalg.norm(directions, axis=1), 1, atol=1e-5)
        np.testing.assert_allclose(directions.mean(axis=0), axis * mean_cosine, atol=1e-3)
