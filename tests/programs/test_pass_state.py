"""Stencil, colour mask, queue, depth offset, depth writes on blended surfaces, and per-object shadows."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from programs.scenes import FRONT, PERSPECTIVE, ROWS, SIZE, WALL, X, Y, make_quad, make_source, render_rgb

RED, GREEN, BLUE = np.eye(3).tolist()
INSIDE = np.abs(ROWS).max(axis=-1) < 0.5  # a quad of scale 1


def make_mask(scale=2, z=0, **stencil):
    return make_quad(RED, z, scale, color_mask="none", depth_write=False, stencil=stencil)


def read_stencil(engine, objects):
    """The stencil value at the centre, one bit in each of eight additive passes."""
    passes = [
        {"lighting": {"use": "solid", "color": 2.0**bit}, "blend": "add", "depth_test": "always"}
        | {"stencil": {"reference": 255, "compare": "equal", "read_mask": 2**bit}}
        for bit in range(8)
    ]
    return render_rgb(engine, {}, [*objects, WALL | {"pipeline": {"passes": passes}}])[SIZE // 2, SIZE // 2, 0]


@pytest.mark.parametrize("samples", [1, 4])
def test_portal_shows_in_color_and_data_channels(engine, samples):
    hidden = make_quad(GREEN, -1, stencil={"reference": 1, "compare": "Equal"})
    objects = [make_mask(1, reference=1, on_pass="Replace"), hidden, make_quad(BLUE, -2)]
    frame = ndotl.render(make_source({}, objects, channels=["color", "depth"], samples=samples), engine=engine)
    assert_allclose(frame.color[..., :3], np.where(INSIDE[..., None], GREEN, BLUE))
    assert_allclose(frame.depth, np.where(INSIDE, 4, 5))
    assert_allclose(render_rgb(engine, {}, objects[::-1])[..., 2], 1)  # in list order, the mask now comes too late


@pytest.mark.parametrize(
    ("compare", "function"),
    {
        "Less": operator.lt, "LEqual": operator.le, "Equal": operator.eq, "GEqual": operator.ge, "Greater": operator.gt,
        "NotEqual": operator.ne, "Always": lambda *_: True, "Never": lambda *_: False,
    }.items(),
)  # fmt: skip
def test_reference_is_the_left_operand(engine, compare, function):
    for reference in (4, 5, 6):
        tested = make_quad(GREEN, stencil={"reference": reference, "compare": compare})
        color = render_rgb(engine, {}, [make_mask(reference=5, on_pass="replace"), tested])
        assert color[3, 3, 1] == function(reference, 5)


@pytest.mark.parametrize(
    ("stored", "stencil", "expected"),
    [
        (9, {}, 9),
        (9, {"on_pass": "Zero"}, 0),
        (9, {"on_pass": "Invert"}, 246),
        (9, {"on_pass": "IncrSat"}, 10),
        (255, {"on_pass": "IncrSat"}, 255),
        (0, {"on_pass": "DecrSat"}, 0),
        (255, {"on_pass": "IncrWrap"}, 0),
        (0, {"on_pass": "DecrWrap"}, 255),
        (0x0F, {"on_pass": "replace", "reference": 0xF0, "write_mask": 0x3C}, 0x33),
        (9, {"compare": "never", "on_pass": "zero", "on_fail": "incr_sat", "on_depth_fail": "zero"}, 10),
        (9, {"z": -2, "on_pass": "zero", "on_fail": "zero", "on_depth_fail": "decr_sat"}, 8),
    ],
)
def test_stencil_operations(engine, stored, stencil, expected):
    objects = [make_quad([0, 0, 0], -1), make_mask(reference=stored, on_pass="replace"), make_mask(**stencil)]
    assert read_stencil(engine, objects) == expected


def test_color_mask_keeps_other_components(engine):
    objects = [make_quad([0.1, 0.2, 0.3], -1), make_quad([0.7, 0.8, 0.9], color_mask="RB", queue="Geometry+1")]
    assert_allclose(render_rgb(engine, {}, objects)[3, 3], [0.7, 0.2, 0.9])


def test_depth_only_pass_holds_out_later_queues(engine):
    objects = [make_quad(GREEN, -1), make_quad(RED, scale=1, color_mask="none", queue=1999)]
    frame = ndotl.render(make_source({}, objects, channels=["color", "object_id"]), engine=engine)
    assert_allclose(frame.color[..., 1], ~INSIDE)
    assert_allclose(frame.object_id, ~INSIDE)


def test_queue_orders_draws(engine):
    for queue, expected in ("background", GREEN), ("overlay", RED), (2001, RED):
        objects = [make_quad(RED, -1, depth_test="always", depth_write=False, queue=queue), make_quad(GREEN)]
        assert_allclose(render_rgb(engine, {}, objects)[3, 3], expected)


@pytest.mark.parametrize("camera", [FRONT, PERSPECTIVE])
@pytest.mark.parametrize("sign", [-1, 1])
def test_depth_offset_settles_coplanar_quads(engine, camera, sign):
    decal = make_quad(RED, scale=0.7, depth_offset=[sign, sign]) | {"rotation": [30, 20, 0]}
    wall = make_quad(GREEN, scale=1.3) | {"rotation": [30, 20, 0]}
    alone = render_rgb(engine, {}, [decal], camera)[..., 0]
    assert alone.sum() > 50
    assert_allclose(render_rgb(engine, {}, [decal, wall], camera)[..., 0], alone * (sign < 0))


def test_depth_prepass_shows_one_layer_of_each_blended_object(engine):
    def make_glass(color, z):
        passes = [{"color_mask": "none", "depth_write": True}, {"lighting": "unlit", "blend": "alpha"}]
        material = {"color": [*color, 0.5], "alpha": "blend", "double_sided": True}
        return {"mesh": "cube", "position": [0, 0, z], "material": material, "pipeline": {"passes": passes}}

    objects = [make_glass(RED, 0), make_glass(GREEN, -2), make_quad(BLUE, -4, alpha=0.5)]
    for each in objects, objects[::-1]:
        assert_allclose(render_rgb(engine, {}, each)[15, 14], [0.5, 0.25, 0.125])


@pytest.mark.parametrize(("depth_write", "expected"), [(True, [0.5, 0, 0]), (None, [0.25, 0.5, 0])])
def test_blended_depth_write_hides_later_queues(engine, depth_write, expected):
    objects = [make_quad(RED, alpha=0.5, depth_write=depth_write), make_quad(GREEN, -1, alpha=0.5, queue=3001)]
    assert_allclose(render_rgb(engine, {}, objects)[3, 3], expected)


@pytest.mark.parametrize(("casts", "receives"), [(True, True), (False, True), (True, False)])
def test_objects_opt_out_of_shadows(casts, receives):
    caster = {"mesh": "quad", "position": [0, 4, 4], "cast_shadows": casts}
    lights = [{"direction": [0, -1, -1], "shadows": True}]
    color = render_rgb("compiled", {}, [WALL | {"receive_shadows": receives}, caster], lights=lights)
    assert_allclose(color[..., 0], np.sqrt(0.5) * ~((abs(X) < 0.5) & (abs(Y) < 0.5) & casts & receives), atol=1e-4)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"color_mask": "xyz"}, "color_mask: expected `none` or some of the letters rgba"),
        ({"queue": "geomtry+1"}, "did you mean 'geometry'"),
        ({"stencil": {"reference": 256}}, "stencil.reference"),
        ({"stencil": {"on_pass": "increment"}}, "stencil.on_pass"),
    ],
)
def test_invalid_state_is_located(state, message):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.render(make_source({"passes": [state]}))
