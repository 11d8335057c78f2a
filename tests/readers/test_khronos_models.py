"""Checks the expected results that the READMEs of Khronos's test models describe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from readers.model_builders import get_triangle_vertices, load_model_file

pytestmark = pytest.mark.filterwarnings("ignore::ndotl.Notice")


@pytest.fixture
def find_model(shared):
    return lambda name: next((shared / "data/gltf" / name).glob("*.gl*"))


def render_front(path, elevation):
    settings = {"scene.camera.azimuth": 0, "scene.camera.elevation": elevation, "pipeline.lighting": "unlit"}
    output = {"output.size": [512, 512], "output.samples": 1, "output.channels": ["color"], "scene.studio": "plain"}
    return ndotl.render(path, settings | output)


def compute_channel_coverage(frame, channel):
    """Returns the fraction of pixels in which `channel` dominates."""
    rgb = frame.color[..., :3]
    return (rgb[..., channel] > 0.1 + 4 * np.delete(rgb, channel, axis=-1).max(axis=-1)).mean()


@pytest.mark.parametrize("name", ["TextureSettingsTest", "NegativeScaleTest", "AlphaBlendModeTest"])
def test_models_show_green_marks_and_no_red_marks(find_model, name):
    frame = render_front(find_model(name), elevation=30 * (name == "AlphaBlendModeTest"))
    assert compute_channel_coverage(frame, 0) == 0
    assert compute_channel_coverage(frame, 1) > 0


def test_unlit_objects_have_exact_colors(find_model):
    overrides = {"output.size": [64, 64], "output.samples": 1, "scene.background": "black"}
    image = ndotl.render(find_model("UnlitTest"), overrides).image
    colors = np.unique(image[..., :3].reshape(-1, 3), axis=0)
    assert_allclose(colors, [[0, 0, 0], [0, 127, 255], [255, 127, 0]], atol=1)


def test_emissive_strength_doubles_from_cube_to_cube(find_model):
    emissions = [part.material.emission for part in load_model_file(find_model("EmissiveStrengthTest")).parts]
    assert_allclose(
        sorted(emission[2] for emission in emissions if emission.any()), 0.9 * 2.0 ** np.arange(5), rtol=1e-6
    )


def test_each_arrow_points_at_its_target(find_model):
    by_material = {}
    for part in load_model_file(find_model("OrientationTest")).parts:
        by_material.setdefault(part.material, []).append(get_triangle_vertices(ndotl.Model((part,))).reshape(-1, 3))
    pairs = [sorted(shapes, key=len) for shapes in by_material.values() if len(shapes) == 2]
    assert len(pairs) == 6
    for target, arrow in pairs:
        plane_axes = np.arange(3) != np.abs(arrow.mean(axis=0)).argmax()
        arrow_points, to_target = arrow[:, plane_axes], np.unique(target[:, plane_axes], axis=0).mean(axis=0)
        tip = arrow_points[(arrow_points @ to_target).argmax()]
        assert tip @ to_target / np.linalg.norm(tip) / np.linalg.norm(to_target) > np.cos(np.radians(2))


def test_texture_transform_aligns_arrows_with_marks(find_model):
    model = load_model_file(find_model("TextureTransformTest"))

    def locate_uv(part, texel):
        """Returns the world position of a point of a quad's texture."""
        uvs = np.c_[part.mesh.uvs, np.ones(4)] @ part.material.texture.transform.reshape(2, 3).T
        positions = part.mesh.positions @ part.matrix[:3, :3].T + part.matrix[:3, 3]
        return ([*texel, 1] @ np.linalg.lstsq(np.c_[uvs, np.ones(4)], positions)[0])[:2]

    arrows, marks = ([p for p in model.parts if n in p.material.texture.texture.name] for n in ("Arrow", "Correct"))
    assert len(arrows) == len(marks) == 3
    for arrow, mark in zip(arrows, marks, strict=True):
        tail, head = locate_uv(arrow, (0, 1)), locate_uv(arrow, (1, 0))
        to_mark = mark.matrix[:2, 3] - tail
        assert to_mark @ (head - tail) / np.linalg.norm(to_mark) / np.linalg.norm(head - tail) > np.cos(np.radians(3))


def test_normal_maps_match_adjacent_geometry(find_model):
    """To the right of each real dome is a flat, mapped one, with its UVs rotated differently in each row."""
    camera = {"position": [0, 0, 5], "orthographic": 2.56}
    output = {"size": [256, 256], "samples": 1, "channels": ["color", "normal", "position"]}
    frame = ndotl.render(
        find_model("NormalTangentTest"), {"scene.camera": camera, "output": output, "pipeline.lighting": "normals"}
    )
    height = frame.position[..., 2]
    rows, columns = np.nonzero(height > height.max() / 2)  # clear of the rim, where real normals bend back to flat
    adjacent = rows, columns + 32
    assert len(rows) > 1000
    assert_allclose(frame.normal[adjacent][:, 2], 1, atol=1e-3)
    assert_allclose(frame.color[adjacent], frame.color[rows, columns], atol=0.05)


def test_imported_cameras(find_model):
    """A unit square that leans back 45°, seen from (0.5, 0.5, 3) in perspective and then in a view 2 high."""
    output = {"output.size": [64, 64], "output.channels": ["depth"]}
    for index, width in enumerate([64 / (2 * 3 * np.tan(0.35)), 32]):
        depth = ndotl.render(find_model("Cameras"), {"scene.camera.from_model": index} | output).depth
        assert (depth > 0).sum(axis=1).max() == pytest.approx(width, abs=1.5)


def test_every_model_matches_reference_depth(shared):
    references = np.load(shared / "data/depths.npz")
    for name in (key.removesuffix(":ball") for key in references if key.endswith(":ball")):
        (*centre, radius), expected = references[f"{name}:ball"].tolist(), references[f"{name}:depth"]
        camera = {"position": (centre + radius * np.array([1.1, 0.9, 1.9])).tolist(), "look_at": centre, "fov": 45}
        instance = {"mesh": str(shared / "data" / name), "material": {"alpha": "opaque", "double_sided": True}}
        output = {"size": [96, 96], "channels": ["depth"]}
        depth = ndotl.render({"scene": {"camera": camera, "objects": [instance]}, "output": output}).depth
        assert (np.abs(depth / radius - expected) > 0.02).sum() <= 0.03 * (expected > 0).sum(), name


def test_quantized_uvs_match_unquantized_uvs(shared, find_model):
    output = {"output.size": [64, 64], "output.channels": ["uv", "albedo"]}
    output["scene.objects.0.material.texture"] = np.tile(np.linspace(0, 1, 64)[:, None], (4, 1, 3))
    unquantized, quantized = (
        ndotl.render(path, output) for path in (shared / "data/meshes/Duck.glb", find_model("Duck-Quantized"))
    )
    assert unquantized.uv.any(axis=-1).mean() > 0.3
    for channel in "uv", "albedo":
        assert (np.abs(unquantized[channel] - quantized[channel]).max(axis=-1) < 0.02).mean() > 0.99
    (part,) = load_model_file(find_model("Duck-Quantized")).parts
    assert part.material.texture.transform is None  # or its own texture would be scaled twice
