"""Amodal masks, boxes and visible fractions."""

import numpy as np
import pytest

from channels.scenes import create_renderer

K = [[8, 0, 7.5], [0, 8, 7.5], [0, 0, 1]]
OPENCV = {"K": K, "R": [0, 0, 0], "t": [0, 0, 1.5]}


def test_occlusion_and_truncation_follow_the_closed_form(engine):
    positions = [0, 0, 0], [0.25, 0.5, 1], [-1.25, -1, 0], [0, 9, 0], [0, 0, -1], [-2, 0, 0]
    objects = [{"mesh": "quad", "position": position} for position in positions]
    objects[1]["id"] = 7
    annotations = create_renderer(objects, engine=engine).annotate_objects()
    assert [(each.id, each.amodal_box, each.visible_box, each.visible_fraction) for each in annotations] == [
        (1, (4, 4, 8, 8), (4, 4, 8, 8), 40 / 64),
        (7, (6, 0, 8, 8), (6, 0, 8, 8), 1),
        (3, (-6, 12, 8, 8), (0, 12, 2, 4), 8 / 64),
        (4, None, None, 0),
        (5, (4, 4, 8, 8), None, 0),
        (6, (-12, 4, 8, 8), None, 0),
    ]
    assert [each.amodal_mask.sum() for each in annotations] == [64, 64, 8, 0, 64, 0]


@pytest.mark.parametrize(
    "camera",
    [
        {"opencv": OPENCV},
        {"opencv": OPENCV | {"distortion": [0.2, 0, 0, 0]}},
        {"opencv": OPENCV | {"model": "fisheye", "distortion": [0, 0, 0, 0]}},
    ],
)
def test_amodal_mask_is_the_object_rendered_alone(camera):
    objects = [
        {"mesh": "cube", "position": [0.5, 0, 0], "rotation": [10, 30, 0]},
        {"mesh": "quad", "position": [0, 0.4, 0], "rotation": [90, 0, 0], "scale": 9},  # it crosses the camera's plane
        {"mesh": {"positions": [[-1, 0, 0.5], [1, 0, 0.5]], "lines": [[0, 1]]}},
    ]
    renderer = create_renderer(objects, camera=camera)
    annotations, object_id = renderer.annotate_objects(), renderer.render().object_id
    for item, annotation in zip(objects, annotations, strict=True):
        alone = renderer.render({"scene.objects": [item]}).object_id > 0
        np.testing.assert_array_equal(annotation.amodal_mask, alone)
        np.testing.assert_array_equal(annotation.visible_mask, object_id == annotation.id)
        assert 0 < annotation.visible_fraction < 1


def test_cutout_has_no_amodal_pixels_in_its_holes():
    texture = np.array([[[255, 255, 255, 255], [255, 255, 255, 0]]], np.uint8)
    material = {"texture": {"image": texture, "filter": "nearest"}, "alpha": "mask"}
    (annotation,) = create_renderer([{"mesh": "quad", "material": material}]).annotate_objects()
    assert (annotation.amodal_box, annotation.visible_fraction) == ((4, 4, 4, 8), 1)


def test_annotations_follow_a_moving_object_and_an_empty_scene():
    renderer = create_renderer([{"mesh": "quad"}])
    boxes = [renderer.annotate_objects({"scene.objects.0.position": [x, 0, 0]})[0].amodal_box for x in (0, 1)]
    assert boxes == [(4, 4, 8, 8), (12, 4, 8, 8)]
    assert renderer.annotate_objects({"scene.objects": []}) == []
