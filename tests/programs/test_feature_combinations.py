"""Programs, effects and pass state, combined with the other features."""

import warnings
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from ndotl.shading import fwidth, vector
from programs.scenes import FRONT, PERSPECTIVE, WALL, X, make_quad, make_source, render_rgb

INTRINSICS = [[32, 0, 15.5], [0, 32, 15.5], [0, 0, 1]]
LENS = {"position": [0, 0, 1], "look_at": [0, 0, 0], "opencv": {"K": INTRINSICS, "distortion": [-0.2, 0, 0, 0, 0]}}
WRITE_STENCIL = {"reference": 1, "on_pass": "replace"}
RED, GREEN = (1, 0, 0), (0, 1, 0)


@dataclass(frozen=True)
class Refraction(ndotl.Program):
    reads = ("opaque_color",)

    shift: float = 0.0

    def shade_fragment(self, surface, inputs):
        uniforms = ndotl.get_uniforms()
        return uniforms.opaque_color.sample(uniforms.to_screen_uv(surface.pixel) + self.shift)


@dataclass(frozen=True)
class Impostor(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        return ndotl.FragmentOutput(vector(surface.albedo, 1), depth=surface.depth - surface.albedo[..., :1])


@dataclass(frozen=True)
class Tangents(ndotl.Program):
    is_constant: bool = True

    def shade_vertex(self, vertex, model):
        return vertex.replace(tangent=vector(0, 1, 0, 1) if self.is_constant else vertex.tangent)

    def shade_fragment(self, surface, inputs):
        return vector(surface.tangent, 1)


def make_glass(shift):
    return {"mesh": "quad", "scale": 3, "position": [0, 0, 0.2], "pipeline": {"program": Refraction(shift)}}


def test_opaque_color_is_sharp_behind_a_lens(engine):
    objects = [make_quad(RED, scale=0.5)]
    expected = render_rgb(engine, None, objects, LENS)
    np.testing.assert_array_equal(render_rgb(engine, None, [*objects, make_glass(0)], LENS), expected)


def test_opaque_color_has_no_holes_in_the_backdrop_behind_a_lens(engine):
    white = np.full((4, 4, 3), 255, np.uint8)
    np.testing.assert_allclose(render_rgb(engine, None, [make_glass(0.13)], LENS, background=white), 1, atol=1e-4)


@pytest.mark.parametrize("camera", [FRONT, PERSPECTIVE])
def test_fitted_near_plane_does_not_clamp_depth_output(engine, camera):
    objects = [WALL | {"material": {"color": [red, 0, 0]}} for red in (0.5, 0.25)]
    source = make_source({"program": Impostor()}, objects, camera, channels=["color", "object_id"])
    frame = ndotl.render(source, {"output.color_space": "gamma"}, engine=engine)
    assert (frame.object_id == 1).all() and (frame.color[..., 0] == 0.5).all()


@pytest.mark.parametrize(("is_constant", "expected"), [(True, (0, 1, 0)), (False, (-1, 0, 0))])
def test_program_sets_the_tangent_of_a_mesh_without_tangents(engine, is_constant, expected):
    """A tangent that derives from the mesh's missing one gives way to ∂position/∂u."""
    positions = [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
    mesh = {"positions": positions, "triangles": [[0, 1, 2]], "uvs": [[1, 0], [0, 0], [0.5, 1]]}
    tangent = render_rgb(engine, {"program": Tangents(is_constant)}, [{"mesh": mesh}])[16, 16]
    np.testing.assert_allclose(tangent, expected, atol=1e-6)


@pytest.mark.parametrize("state", [{"stencil": WRITE_STENCIL}, {"queue": 3001}])
def test_blended_stencil_surface_occludes_data_channels(engine, state):
    objects = [make_quad(RED, z=0.5, x=1, alpha=0.8, stencil=WRITE_STENCIL), make_quad(GREEN, alpha=0.8, **state)]
    frame = ndotl.render(make_source(None, objects, channels=["depth", "object_id"]), engine=engine)
    np.testing.assert_allclose(frame.depth, np.where(X > 0, 2.5, 3))
    np.testing.assert_array_equal(frame.object_id, np.where(X > 0, 1, 2))


def test_invisible_stencil_mask_applies_to_data_channels(engine):
    mask = make_quad(RED, z=0.5, x=1, alpha=0, stencil=WRITE_STENCIL, queue=1999)
    objects = [mask, make_quad(GREEN, stencil={"reference": 1, "compare": "equal"})]
    frame = ndotl.render(make_source(None, objects, channels=["color", "depth"]), engine=engine)
    np.testing.assert_array_equal(frame.color[..., 1], X > 0)
    np.testing.assert_allclose(frame.depth, 3 * (X > 0))


@dataclass(frozen=True)
class Identity(ndotl.Program):
    """Uses every kind of output, and changes nothing."""

    def shade_vertex(self, vertex, model):
        clip_position = ndotl.get_uniforms().to_clip(model.point(vertex.position))
        return vertex.replace(clip_position=clip_position, local=vertex.position)

    def shade_fragment(self, surface, inputs):
        zero = fwidth(surface.local - surface.object_position)
        return ndotl.FragmentOutput(inputs.shade_forward() + vector(zero, 0), surface.time > 1, surface.depth)


@dataclass(frozen=True)
class Untraceable(Identity):
    def shade_fragment(self, surface, inputs):
        np.sort(surface.uv, axis=-1)
        return super().shade_fragment(surface, inputs)


@pytest.mark.parametrize(
    ("program", "overrides"),
    [
        (Identity(), {"output.samples": 4, "scene.coordinates": "unity", "pipeline.interpolation": "gouraud"}),
        (Identity(), {"scene.camera": LENS, "scene.objects.0.scale": [-0.7, 0.7, 0.7]}),
        (Identity(), {"pipeline.raster": "points"}),
        (Untraceable(), {"output.samples": 4}),
    ],
)
def test_identity_program_matches_the_forward_program(engine, program, overrides):
    objects = [{"mesh": "cube", "scale": 0.7, "rotation": [20, 30, 0]}]
    source = make_source(None, objects, PERSPECTIVE, lights=[{"direction": [-1, -2, -3]}], ambient=0.2)
    expected = ndotl.render(source, overrides, engine="numpy").color
    with warnings.catch_warnings(action="ignore" if isinstance(program, Untraceable) else "error"):
        actual = ndotl.render(source, overrides | {"pipeline.program": program}, engine=engine, threads=3).color
    assert expected[..., :3].any()
    np.testing.assert_allclose(actual, expected, atol=1e-4)
