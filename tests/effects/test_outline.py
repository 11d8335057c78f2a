import numpy as np
import pytest
from numpy.testing import assert_allclose

from effects.scenes import CAMERA, make_rectangle, render_color

PERSPECTIVE = {"position": [0, 0, 4], "look_at": [0, 0, 0], "fov": 40}
RED = {"use": "outline", "width": 0.04, "color": [1, 0, 0]}


def compute_line_coverage(size, edge=0.5, width=0.04):
    """Return each column's overlap with a vertical line at u = `edge`."""
    start, end = (edge - width / 2) * size, (edge + width / 2) * size
    return np.diff(np.clip(np.arange(size + 1), start, end))


@pytest.mark.parametrize("size", [40, 200])
def test_silhouette_has_the_given_width_and_is_opaque(engine, size):
    color = render_color(engine, [RED], [make_rectangle([0, 0, 1], [2, 9, 1], (1, 0, 0))], size)
    line, is_covered = compute_line_coverage(size), np.arange(size) >= size / 2
    expected = np.stack([line, 0 * line, is_covered * (1 - line), np.maximum(line, is_covered)], axis=-1)
    assert_allclose(color[size // 2], expected, atol=0.01)


def test_circle_is_antialiased(engine):
    color = render_color(engine, [RED], [make_rectangle(0, 1.4, mesh="sphere")], 100)
    radius = np.hypot(*np.meshgrid(np.arange(100) - 49.5, np.arange(100) - 49.5))
    error = color[..., 0] - np.clip(2.5 - np.abs(radius - 35), 0, 1)
    assert np.abs(error).max() < 0.5
    assert color[..., 0].sum() == pytest.approx(2 * np.pi * 35 * 4, rel=0.03)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@pytest.mark.parametrize("camera", [CAMERA, PERSPECTIVE], ids=["orthographic", "perspective"])
@pytest.mark.parametrize("step, is_outlined", [(0.07, True), (0.03, False)])
def test_depth_step_is_relative_to_the_view(engine, camera, scale, step, is_outlined):
    camera = camera | {"position": [0, 0, 4 * scale]} | ({"orthographic": 2 * scale} if camera is CAMERA else {})
    objects = [make_rectangle(0, 8 * scale), make_rectangle(0, 8 * scale, (4 * scale, 0, step * scale))]
    color = render_color(engine, [RED], objects, camera=camera)  # the threshold is 0.04, or 0.058 in perspective
    assert_allclose(color[32, :, 0], is_outlined * compute_line_coverage(64), atol=0.01)


@pytest.mark.parametrize("angle, is_outlined", [(85, True), (95, False)])
def test_crease_is_outlined_above_the_angle(engine, angle, is_outlined):
    cube = make_rectangle(0, 3, mesh="cube", rotation=[0, 45, 0])
    color = render_color(engine, [RED | {"angle": angle}], [cube])
    assert_allclose(color[32, :, 0], is_outlined * compute_line_coverage(64), atol=0.01)


def test_grazing_floor_has_a_line_only_at_the_horizon(engine):
    floor = make_rectangle(0, 1000, (0, -0.1, 0), mesh="plane")
    color = render_color(engine, [RED], [floor], camera=PERSPECTIVE)
    assert_allclose(color[:, 32, 0], compute_line_coverage(64), atol=0.01)
