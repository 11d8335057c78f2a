"""Vertex attributes as channels, and the alpha threshold."""

import numpy as np
import pytest

import ndotl
from channels.scenes import SIZE, create_renderer, render_objects
from readers.model_builders import write_file

CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
PIXEL_X = (np.arange(SIZE) + 0.5) / 8 - 1


def make_square(**attributes):
    return {"mesh": {"positions": CORNERS, "triangles": [[0, 1, 2], [0, 2, 3]], "attributes": attributes}}


@pytest.mark.parametrize(
    ("name", "width", "engine_name"),
    [("depth", 1, "numpy"), ("time", 1, "numpy"), ("Feature", 300, "compiled"), ("feature", 6, "numpy")],
)
def test_attribute_of_any_width_is_interpolated(name, width, engine_name):
    slopes = np.arange(1, width + 1)
    frame = render_objects([make_square(**{name: CORNERS[:, :1] * slopes})], [f"attribute.{name}"], engine_name)
    expected = np.broadcast_to(PIXEL_X[:, None] * slopes, (SIZE, SIZE, width)).squeeze()
    np.testing.assert_allclose(frame[f"attribute.{name}"], expected, atol=1e-4)


def test_label_is_never_interpolated_and_clear_on_other_meshes():
    labels = render_objects([make_square(kind=[0, 10, 20, 30]), {"mesh": "cube", "scale": 0.5}], ["label.kind"])
    values = labels["label.kind"]
    assert values.dtype == np.int32 and np.unique(values).tolist() == [-1, 0, 10, 20, 30]
    assert values[[-1, -1, 0, 0, 8], [0, -1, -1, 0, 8]].tolist() == [0, 10, 20, 30, -1]


def test_numbered_ply_properties_form_one_attribute(tmp_path):
    properties = "".join(f"property float {name}\n" for name in [*"xyz", *(f"f_{index}" for index in range(6))])
    header = f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n"
    path = write_file(tmp_path / "a.ply", f"{header}0.0625 0.0625 0 1 2 3 4 5 6\n")
    np.testing.assert_allclose(render_objects([{"mesh": str(path)}], ["attribute.f"])["attribute.f"][7, 8], range(1, 7))


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        ("attribute.heat", "output.channels: no mesh has the vertex attribute 'heat'; the scene's meshes have a"),
        ("attribute.a", r"different widths in different meshes: \[1, 3\]"),
        ("attribute", "expected a name after 'attribute.'"),
    ],
)
def test_invalid_attribute_channel_is_refused(channel, message):
    with pytest.raises(ndotl.Error, match=message):
        render_objects([make_square(a=np.ones(4)), make_square(a=CORNERS)], [channel])


def test_alpha_threshold_selects_blended_surfaces():
    panes = [
        {"mesh": "quad", "position": [0, 0, -i], "material": {"color": [1, 1, 1, a], "alpha": "blend"}}
        for i, a in enumerate([0, 0.25, 0.6, 1])
    ]
    renderer = create_renderer(panes, ["depth"])
    for threshold, index in (0, 0), (0.01, 1), (0.25, 1), (None, 2), (1, 3):
        overrides = {"output.alpha_threshold": threshold}
        assert renderer.render(overrides).depth[8, 8] == pytest.approx(10 + index)
        assert renderer.annotate_objects(overrides)[index].visible_fraction == 1
