from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.scene.support_mapping import PointCloudSupport

POINTS = np.random.default_rng(1).normal(size=(3000, 3)) * [3, 1, 0.5] + [5, -2, 1]


@pytest.fixture
def make_view(open_source, make_bounds):
    def build_view(camera, points=POINTS, size=(200, 100), coordinates="right_handed"):
        document = {"scene": {"camera": camera, "coordinates": coordinates}, "output": {"size": list(size)}}
        return open_source(document)().view(make_bounds(points))

    return build_view


def project_points(view, points):
    """Pixels and depth, by the equations in View's docstring."""
    axes = np.array([view.right, view.up, view.back]) * [[1], [-1], [-1]]
    x, y, z = axes @ (np.asarray(points, np.float32).astype(float).reshape(-1, 3) - view.eye).T
    divisor = 1 if view.orthographic else z
    return np.stack([view.cx + (view.fx * x + view.skew * y) / divisor, view.cy + view.fy * y / divisor, z], axis=1)


def test_fov_is_vertical_and_row_0_is_on_top(make_view):
    view = make_view({"position": [0, 0, 2], "fov": 90})
    assert_allclose(project_points(view, [[0, 2, 0], [4, 0, 0]]), [[100, 0, 2], [200, 50, 2]], atol=1e-12)


def test_orthographic_is_view_height(make_view):
    view = make_view({"position": [0, 0, 2], "orthographic": 4})
    assert_allclose(project_points(view, [[0, 2, -7], [-4, 0, 0]]), [[100, 0, 9], [0, 50, 2]], atol=1e-12)


@pytest.mark.parametrize(
    ("camera", "right", "up"),
    [
        ({"position": [0, 0, 0]}, [1, 0, 0], [0, 1, 0]),
        ({"position": [3, 0, 0]}, [0, 0, -1], [0, 1, 0]),
        ({"position": [0, 5, 0]}, [1, 0, 0], [0, 0, -1]),
        ({"position": [0, -5, 0]}, [1, 0, 0], [0, 0, 1]),
        ({"position": [0, 0, 5], "up": [0, 0, 1]}, [1, 0, 0], [0, 1, 0]),
        ({"position": [0, 0, 0], "rotation": [-90, 90, 0]}, [0, 0, -1], [-1, 0, 0]),
        ({"position": [0, 0, 0], "rotation": [0, 0, 90]}, [0, 1, 0], [-1, 0, 0]),
        ({"matrix": [[0, 0, 2, 1], [0, 3, 0, 1], [-4, 0, 0, 1], [0, 0, 0, 1]]}, [0, 0, -1], [0, 1, 0]),
        ({"azimuth": 90, "elevation": 0}, [0, 0, -1], [0, 1, 0]),
        ({"azimuth": 0, "elevation": 90}, [1, 0, 0], [0, 0, -1]),
        ({"azimuth": 0, "elevation": 0, "up": [0, 0, 1]}, [1, 0, 0], [0, 0, 1]),
    ],
)
def test_camera_axes(make_view, camera, right, up):
    view = make_view(camera)
    assert_allclose([view.right, view.up, view.back], [right, up, np.cross(right, up)], atol=1e-12)


@pytest.mark.parametrize(
    ("unity", "mirrored"),
    [
        ({"position": [1, 2, -3]}, {"position": [1, 2, 3], "rotation": [0, 0, 0]}),
        ({"position": [1, 2, -3], "look_at": [0, 1, 1]}, {"position": [1, 2, 3], "look_at": [0, 1, -1]}),
        ({"position": [0, 2, 0], "look_at": [0, 0, 0]}, {"position": [0, 2, 0]}),
        ({"position": [1, 2, -3], "rotation": [20, 30, 40]}, {"position": [1, 2, 3], "rotation": [-20, -30, 40]}),
        ({"matrix": np.eye(4)}, {"matrix": np.eye(4)}),
        ({}, {}),
    ],
)
def test_unity_camera_matches_mirrored_scene(make_view, unity, mirrored):
    points = POINTS * [1, 1, -1]
    projected = project_points(make_view(unity, points, coordinates="unity"), points)
    assert_allclose(projected, project_points(make_view(mirrored), POINTS), rtol=1e-6)


@pytest.mark.parametrize("rotation", [[0, 0, np.pi / 2], [[0, -1, 0], [1, 0, 0], [0, 0, 1]]])
def test_opencv_projection_matches_closed_form(make_view, rotation):
    intrinsics, t = np.array([[100, 3, 40], [0, 120, 30], [0, 0, 1]]), [0.5, -1, 20]
    view = make_view({"opencv": {"K": intrinsics, "R": rotation, "t": t, "distortion": [0.1, 0, 0, 0.2]}})
    rays = (POINTS @ np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]).T + t) @ intrinsics.T
    assert_allclose(project_points(view, POINTS), np.c_[rays[:, :2] / rays[:, 2:] + 0.5, rays[:, 2]], atol=1e-4)
    assert view.distortion == (0.1, 0, 0, 0.2, 0)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("size", [(400, 100), (100, 400)])
@pytest.mark.parametrize("flatten", [1, [1, 0, 1], [1, 0, 0]])
def test_framing_centres_and_fills(make_view, scale, size, flatten):
    points = POINTS * flatten * scale
    view = make_view({"margin": 0.25, "fov": 30}, points, size)
    projected = project_points(view, points)
    low, high = projected.min(axis=0), projected.max(axis=0)
    assert_allclose((low + high)[:2] / 2, np.divide(size, 2), atol=0.1)
    assert ((high - low)[:2] / size).max() == pytest.approx(0.8, abs=1e-3)
    assert 0 < view.near < low[2] and high[2] < view.far


def test_framing_keeps_clearance_in_wide_view(make_view):
    rod, camera = POINTS * [1, 0, 0], {"margin": 0.25, "azimuth": 30, "elevation": 20}
    x, _, depth = project_points(make_view(camera, rod, (400, 100)), rod).T
    assert depth.min() == pytest.approx(0.01 * np.ptp(rod[:, 0]))
    assert 300 < np.ptp(x) < 320


@pytest.mark.parametrize("lens", [{}, {"orthographic": 2}])
@pytest.mark.parametrize("points", [[], [[0, 0, 0]], [[1e6, 2, 3], [np.nan, 0, 0]], [[0, 0, 0], [0, 0, 1]]])
def test_framing_handles_degenerate_bounds(make_view, lens, points):
    view = make_view({"azimuth": 0, "elevation": 0, **lens}, points)
    ((x, y, depth),) = project_points(view, points[:1] or [0, 0, 0])
    assert (x, y) == pytest.approx((100, 50))
    assert view.near < depth < view.far < np.inf and depth > 0


def test_framing_centres_look_at(make_view):
    view = make_view({"look_at": [0, 0, 0], "margin": 0})
    assert_allclose(project_points(view, [0, 0, 0])[0, :2], [100, 50])
    assert np.abs(project_points(view, POINTS)[:, :2] / [100, 50] - 1).max() == pytest.approx(1)


def test_fitted_planes_with_camera_inside_scene(make_view):
    corners = [[-1000, -1, -1000], [1000, 1, 1000]]
    view = make_view({"position": [0, 0, 0]}, corners)
    assert 0 < view.near < 1e-3 and view.far > 1000
    view = make_view({"position": [0, 0, 0], "orthographic": 1}, corners)
    assert -1100 < view.near < -1000
    for camera in ({"near": 5000}, {"far": 1e-6}, {"look_at": [0, 0, 9000]}):
        view = make_view({"position": [0, 0, 2000], **camera}, corners)
        assert 0 < view.near < view.far


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_turntable_frames_every_angle_at_constant_distance(open_source, make_bounds, coordinates):
    build, bounds = open_source({"scene": {"coordinates": coordinates, "camera": {"margin": 0}}}), make_bounds(POINTS)
    get_orbit_overrides = build.builder.turntable(build.source.document(), bounds)
    views = {degrees: build(get_orbit_overrides(degrees)).view(bounds) for degrees in range(0, 360, 5)}
    max_ndc = max(np.abs(project_points(view, POINTS)[:, :2] / 256 - 1).max() for view in views.values())
    assert 0.99 < max_ndc <= 1 + 1e-9
    centre = np.add(bounds.low, bounds.high) / 2
    assert np.ptp([project_points(view, centre) for view in views.values()], axis=0).max() < 1e-3
    assert_allclose(views[45].back, build({"scene.camera.azimuth": 80}).view(bounds).back, atol=1e-12)


def test_turntable_orbits_explicit_camera_about_look_at(open_source, make_bounds):
    build, bounds = (
        open_source({"scene": {"camera": {"position": [1, 1, 3], "look_at": [1, 0, 0]}}}),
        make_bounds(POINTS),
    )
    view = build(build.builder.turntable(build.source.document(), bounds)(90)).view(bounds)
    assert_allclose(view.eye, [4, 1, 0], atol=1e-12)


@pytest.mark.parametrize(("coordinates", "x"), [("right_handed", 1), ("unity", -1)])
def test_model_camera_and_lights_inherit_object_transform(open_source, model_file, make_bounds, coordinates, x):
    camera = {"matrix": [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 5], [0, 0, 0, 1]], "fov": 90, "near": 1}
    light = {"type": "spot", "position": [1, 2, 3], "direction": [1, 0, 0], "range": 4}
    model_file.model = replace(model_file.model, cameras=(camera,), lights=(light,))
    objects = [{"mesh": str(model_file.path), "scale": 2}]
    scene = {"objects": objects, "camera": {"from_model": True}, "lights_from_model": True, "coordinates": coordinates}
    build = open_source({"scene": scene})
    view = build().view(make_bounds(POINTS))
    assert_allclose([view.eye, view.right, view.back], [[2 * x, 0, 10], [x, 0, 0], [0, 0, 1]], atol=1e-12)
    assert (view.fy, view.near) == pytest.approx((256, 2))
    lights = build().illumination(view).lamps
    assert_allclose([*lights.position[0], *lights.direction[0], *lights.range], [2 * x, 4, 6, x, 0, 0, 8])
    assert (lights.color == 4).all()  # twice the distance with the same irradiance
    assert type(build().instances.material_instances[0].passes[0].attenuation).__name__ == "InverseSquare"
    with pytest.raises(ndotl.Error, match="from_model: there is no camera 1"):
        build({"scene.camera.from_model": 1})


def test_point_cloud_support_matches_exhaustive_search():
    points = np.cumsum(np.random.default_rng(2).normal(size=(5001, 3)), axis=0).astype(np.float32)
    cloud = PointCloudSupport(points)
    for direction in np.random.default_rng(3).normal(size=(50, 3)):
        assert (cloud.find_support_point(direction) == points[(points @ direction).argmax()]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["compiled", "numpy"])
def test_framing_at_float32_max_emits_no_warning(engine):
    scene = {"objects": [{"mesh": "sphere", "scale": 3e38}]}
    frame = ndotl.render({"scene": scene, "output": {"size": 8, "channels": ["depth"]}}, engine=engine)
    assert np.isfinite(frame.depth).all()


@pytest.mark.parametrize("z", [0, 0.2, 7])
def test_fitted_orthographic_near_clips_nothing(z):
    scene = {"camera": {"orthographic": 2, "matrix": np.eye(4)}, "objects": [{"mesh": "sphere", "position": [0, 0, z]}]}
    frame = ndotl.render({"scene": scene, "output": {"size": 65, "channels": ["depth", "object_id"]}})
    assert frame.object_id.mean() == pytest.approx(np.pi / 16, rel=0.02)
    assert frame.depth[32, 32] == pytest.approx(-z - 0.5, abs=1e-4)
