"""The showcases, against their formulas. Some replace the knot with a mesh whose image has a closed form."""

import numpy as np
import pytest

import ndotl
from course.reference_shading import (
    compute_n_dot_l,
    decode_srgb,
    dot,
    extract_object_pixels,
    normalize,
    render_chapter,
    render_object_pixels,
)

SPHERE_OVERRIDES = {"scene.objects.0.mesh": "sphere", "scene.camera": {"position": [0, 0, 3], "look_at": [0, 0, 0]}}
QUAD_OVERRIDES = SPHERE_OVERRIDES | {"scene.objects.0.mesh": "quad", "scene.camera.orthographic": 2}


def test_toon_has_three_bands_and_rim(engine):
    knot = render_object_pixels(engine, "toon", {"scene.objects.knot.material.specular": 0}, (64, 64))
    band = 3 * compute_n_dot_l(knot.normal, [2, -2, -1.5])
    n_dot_v = dot(knot.normal, knot.compute_view_direction([0.5, 0.3, 3]))
    expected = decode_srgb("#ff6a4d") * (np.array([0.2, 0.14, 0.3]) + 0.85 * np.ceil(band) / 3)
    away_from_steps = ((band == 0) | (band % 1 > 0.07)) & (abs(n_dot_v - 0.41) > 0.02)
    outline_mask = np.isclose(knot.color, decode_srgb("#1b1424"), atol=1e-6).all(axis=1)
    assert 0 < outline_mask.mean() < 0.1
    knot.assert_color(expected + (n_dot_v < 0.42) * [0.35, 0.25, 0.1], where=away_from_steps[:, 0] & ~outline_mask)


@pytest.mark.parametrize("size", [0.01, 1, 300])
def test_toon_outline_width_is_proportional_to_model_size(engine, size):
    scaled = {
        "scene.objects.0.scale": size,
        "scene.camera.position.2": 3 * size,
        "scene.camera.orthographic": 1.1 * size,
    }
    frame = render_chapter(engine, "toon", SPHERE_OVERRIDES | scaled, (220, 220))
    outline_mask = np.isclose(frame.color[..., :3], decode_srgb("#1b1424"), atol=1e-6).all(axis=-1)
    assert outline_mask.sum() == pytest.approx(np.pi * ((100 + 0.007 * 200 * 3**0.5) ** 2 - 100**2), rel=0.03)


def test_relative_displacement_uses_whole_object_bounds(tmp_path, engine):
    """Two parts far from their origin span 3 by 4, so the size is 5 at any rotation, and 10 at twice the scale."""
    parts = [f"usemtl m{y}\nv 50 {y} 0\nv 53 {y} 0\nv 50 {y + 1} 0\nf -3 -2 -1\n" for y in (0, 3)]
    (tmp_path / "a.mtl").write_text("newmtl m0\nKd 1 0 0\nnewmtl m3\nKd 0 1 0\n")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + "".join(parts))
    displaced = {"pipeline.vertex": {"use": "displace", "amount": 0, "relative": 0.1}}
    renderer = ndotl.Renderer(tmp_path / "a.obj", displaced, engine=engine)
    for overrides, displacement in [
        ({}, 0.5),
        ({"scene.objects.0.rotation": [0, 0, 30]}, 0.5),
        ({"scene.objects.0.scale": 2}, 1),
    ]:
        extent = renderer.compute_extent(overrides)
        assert [extent.low[2], extent.high[2]] == pytest.approx([displacement, displacement], rel=1e-5)


def test_oren_nayar_matches_angular_form(engine):
    sphere, variance = render_object_pixels(engine, "oren_nayar"), np.radians(40) ** 2
    normal, to_light, view = sphere.normal, -normalize([0.2, -0.15, -1]), sphere.compute_view_direction()
    angles = np.arccos([dot(normal, to_light), dot(normal, view)])
    cos_azimuth = dot(*(normalize(vector - normal * dot(normal, vector)) for vector in (to_light, view)))
    a, b = 1 - 0.5 * variance / (variance + 0.33), 0.45 * variance / (variance + 0.09)
    roughness_term = a + b * np.maximum(cos_azimuth, 0) * np.sin(angles.max(axis=0)) * np.tan(angles.min(axis=0))
    sphere.assert_color(decode_srgb("#e0a070") * np.maximum(np.cos(angles[0]), 0) * roughness_term)


def test_wireframe_draws_quad_edges_and_diagonal(engine):
    frame = render_chapter(engine, "wireframe", QUAD_OVERRIDES, (32, 32))
    line_mask = np.isclose(frame.color[..., :3], decode_srgb("#7fe3ff"), atol=1e-6).all(axis=-1)
    square = np.eye(16, dtype=bool)[::-1]
    square[[0, -1]] = square[:, [0, -1]] = True
    np.testing.assert_array_equal(line_mask, np.pad(square, 8))


def test_points_draws_quad_vertices(engine):
    expected = np.tile(decode_srgb("#161920"), (32, 32, 1))
    expected[np.ix_([7, 8, 23, 24], [7, 8, 23, 24])] = [0.5, 0.5, 1]
    np.testing.assert_allclose(
        render_chapter(engine, "points", QUAD_OVERRIDES, (32, 32)).color[..., :3], expected, atol=1e-5
    )


def test_affine_uvs_are_linear_in_screen_space(engine):
    nearest_filter = {"scene.objects.floor.material.texture.filter": "nearest"}
    frame, forward = render_chapter(engine, "affine", nearest_filter, (64, 40)), normalize([0, -0.59, -0.9])
    uvs = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    offsets = (uvs - 0.5) @ [[1, 0, 0], [0, 0, -1]] - [0, 0.55, 1]
    view_xy = np.hstack([offsets[:, :1], dot(offsets, np.cross(forward, [1, 0, 0]))])
    screen_vertices = [32, 20] + view_xy / dot(offsets, forward) * 20 / np.tan(np.radians(25))
    for triangle_id, triangle in enumerate([[0, 1, 2], [0, 2, 3]]):
        rows, columns = np.nonzero(frame.triangle_id == triangle_id)
        to_uv = np.linalg.solve(np.c_[screen_vertices[triangle], np.ones(3)], uvs[triangle])
        cell, fraction = np.divmod(8 * np.c_[columns + 0.5, rows + 0.5, np.ones(len(rows))] @ to_uv, 1)
        expected = np.where(cell.sum(axis=1, keepdims=True) % 2, decode_srgb("#ede6d1"), decode_srgb("#216b85"))
        inside = (abs(fraction - 0.5) < 0.48).all(axis=1)
        assert inside.sum() > 100
        np.testing.assert_allclose(frame.color[rows, columns, :3][inside], expected[inside], atol=1e-3)


def test_studio_passes_white_furnace_test(engine):
    furnace = {"scene.ambient": 0.5, "scene.objects.model.material.color": 1}
    render_object_pixels(engine, "studio", furnace).assert_color(0.5)


def test_studio_lighting_matches_default_pipeline(engine, tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    overrides = {"output.size": 16, "pipeline.lighting": "pbr", "scene.studio": "plain"}
    default, studio = (
        ndotl.render(tmp_path / "a.obj", overrides, pipeline=name, engine=engine) for name in (None, "studio")
    )
    np.testing.assert_array_equal(default.image, studio.image)


def test_hero_applies_per_object_stages(engine):
    frame = render_chapter(engine, "hero", {"scene.lights.0.shadows": False}, (120, 50))
    knot = extract_object_pixels(frame, 4)
    knot.assert_color(knot.normal / 2 + 0.5)
    assert set(np.unique(frame.object_id)) == set(range(1, 8))
