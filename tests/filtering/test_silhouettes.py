import numpy as np

from engine.fixtures import make_pixel_camera, make_triangle_soup, pixels_to_world, render_scene


def test_normals_are_not_extrapolated_beyond_a_sliver(engine):
    """Each sliver covers a sample but no centre. Its normals all face away from the light, but their trend does not."""
    sliver = np.array([[0, 0.1], [0, 0.15], [16, 0.125]])
    vertices = pixels_to_world([np.add(sliver, [0, row]) for row in range(16)])
    normals = np.tile([[-0.8, 0, 0.6], [-0.6, 0, 0.8], [-0.7, 0, 0.7]], (16, 1))
    objects = [{"mesh": make_triangle_soup(vertices, normals=normals), "material": {"double_sided": True}}]
    arguments = {"camera": make_pixel_camera(16, 16), "size": 16, "samples": 4, "background": "transparent"}
    color = render_scene(engine, objects, [{"direction": [-1, 0, 0]}], **arguments).color
    assert color[..., 3].mean() > 0.2
    assert color[..., :3].max() == 0
