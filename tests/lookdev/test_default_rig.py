"""The default lighting of a scene without lights."""

import numpy as np

import ndotl


def render_brightness(mesh, lighting="lambert", **material):
    """Returns the brightness and the view-space normal's z of each pixel that the object covers."""
    scene = {"objects": [{"mesh": mesh, "material": material}]}
    output = {"size": 96, "samples": 1, "channels": ["color", "view_normal", "object_id"]}
    frame = ndotl.render({"pipeline": {"lighting": lighting}, "scene": scene, "output": output}, engine="numpy")
    return frame.color[frame.object_id > 0, 0], frame.view_normal[frame.object_id > 0, 2]


def test_white_is_bright_but_never_clipped():
    brightness, _ = render_brightness("sphere")
    assert brightness.mean() > 0.72
    assert 0.25 < brightness.min() < brightness.max() <= 1


def test_cube_faces_differ_in_brightness():
    tones = np.unique(render_brightness("cube")[0].round(3))
    assert len(tones) == 3
    assert np.diff(tones).min() > 0.2


def test_black_plastic_has_a_visible_silhouette():
    brightness, view_normal_z = render_brightness("sphere", "pbr", color=0, roughness=0.3)
    assert np.median(brightness[view_normal_z < 0.55]) > 0.08
