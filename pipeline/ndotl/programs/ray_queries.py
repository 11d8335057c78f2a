"""The callable shaders behind ray queries: a hit's attributes, and the alpha tests and tints along a ray."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.assets.material import Material
from ndotl.ir import Array, take, while_loop
from ndotl.ir.callables import Signature, disable_invocations, invoke_shader
from ndotl.ir.graph import FLOAT, INT
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.lights import ONE
from ndotl.programs.pass_shader import run_fragment_program
from ndotl.programs.secondary_hit import create_secondary_hit
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.transmittance import compute_glass_transmittance, compute_scattered_transmittance
from ndotl.programs.triangle import GeometryBuffers, Hit
from ndotl.raster.coverage import TAG_BITS
from ndotl.shading import interpolate, normalize, saturate, vector
from ndotl.shading.rays import CASTER, CUT_OUT, OPAQUE_CASTER, TAG_SHIFT, TRANSLUCENT_CASTER, TRAVERSE, VISIBLE

# From a ray's origin and direction and a hit's tag, whether the surface is there, and the light that passes through it.
OPACITY = Signature("opacity", 5, ((3, FLOAT), (3, FLOAT), (1, INT)), ((1, INT), (3, FLOAT)))

_MIN_TRANSMITTANCE = 1e-4  # below it a shadow ray ends
_SHARED_EDGE_TOLERANCE = 1e-6  # relative, between the distances of two triangles at their common edge


@dataclass(frozen=True, eq=False)
class HitShaderTable:
    triangles: Any  # of the geometry buffers
    shader_indices: Any  # (D, 1) for each draw

    def get_draw(self, tag: Array) -> Array:
        return take(self.triangles, tag >> TAG_SHIFT)[..., 3:] >> TAG_BITS

    def get_shader_index(self, tag: Array) -> Array:
        return take(self.shader_indices, self.get_draw(tag))


def describe_hit(camera: CameraUniforms, buffers: GeometryBuffers, origin: Array, direction: Array, tag: Array) -> Any:
    hit = create_secondary_hit(camera, buffers, origin, direction, tag)
    triangle, weights = hit.triangle, hit.fragment.weights
    normals = normalize(interpolate(triangle.normals, weights)), triangle.face_normal
    values = vector(*(normal * hit.facing for normal in normals), interpolate(triangle.uvs, weights), hit.facing)
    return values, vector(triangle.draw[..., :2], triangle.index + triangle.draw[..., 2:3])


def skip_cut_outs(
    camera: CameraUniforms, table: HitShaderTable, origin: Array, direction: Array, t_max: Array, *first_hit: Array
) -> Sequence[Array]:
    """The first hit, from `first_hit` on, that passes its alpha test."""

    def test_hit(is_pending: Array, distance: Array, tag: Array) -> list[Array]:
        is_kept, _ = invoke_shader(OPACITY, table.get_shader_index(tag), is_pending, origin, direction, tag)
        is_hole = is_pending & (is_kept == 0)
        next_hit = invoke_shader(TRAVERSE, 0, is_hole, origin, direction, t_max, distance, tag, VISIBLE, 0)
        hit = [np.where(is_hole, *pair) for pair in zip(next_hit, (distance, tag), strict=True)]
        return [(next_hit[1] & CUT_OUT) != 0, *hit]

    initial = first_hit[1] != 0, *first_hit
    return while_loop(lambda is_pending, *hit: is_pending, test_hit, initial, limits.LOOP_ITERATIONS)[1:]


def accumulate_transmittance(
    camera: CameraUniforms, table: HitShaderTable, origin: Array, direction: Array, t_max: Array, *first_hit: Array
) -> Sequence[Array]:
    """The product over the casters from `first_hit` on."""

    def is_pending(
        product: Array, previous_distance: Array, previous_draw: Array, distance: Array, tag: Array
    ) -> Array:
        return ((tag & TRANSLUCENT_CASTER) != 0) & np.any(product > _MIN_TRANSMITTANCE, axis=-1, keepdims=True)

    def cross_surface(*state: Array) -> list[Array]:
        product, previous_distance, previous_draw, distance, tag = state
        draw = table.get_draw(tag)
        is_repeated = (draw == previous_draw) & (distance <= previous_distance * (1 + _SHARED_EDGE_TOLERANCE))
        start, is_new = origin + direction * previous_distance, is_pending(*state) & ~is_repeated
        _, factor = invoke_shader(OPACITY, take(table.shader_indices, draw), is_new, start, direction, tag)
        product = np.where(is_new, product * factor, product)
        ray = origin, direction, t_max, distance, tag
        next_hit = invoke_shader(TRAVERSE, 0, is_pending(product, *state[1:]), *ray, CASTER, OPAQUE_CASTER)
        return [product, distance, draw, *next_hit]

    initial = np.ones(3, np.float32), 0.0, -1, *first_hit
    product, *_, tag = while_loop(is_pending, cross_surface, initial, limits.LOOP_ITERATIONS)
    is_blocked = (tag != 0) | np.all(product <= _MIN_TRANSMITTANCE, axis=-1, keepdims=True)
    return [np.where(is_blocked, 0, product)]


@dataclass(frozen=True, eq=False)
class OpacityProgram(FragmentProgram):
    def shade_fragment(self, hit: Hit, material: Material, lighting: None, state: Sequence[Array]) -> list[Array]:
        """Whether a custom program keeps the fragment, and its transmittance."""
        stages = self.passes[0]
        interaction = SurfaceInteraction(hit, stages, material, self.vertex_format)
        color, discard, _ = run_fragment_program(interaction) if stages.has_fragment_program else (None, None, None)
        alpha = ONE
        if stages.is_transparent:
            alpha = saturate(interaction.surface.alpha if color is None else color[..., 3:])
        transmittance = 1 - alpha
        if material.transmission is not None and color is None:
            transmittance = transmittance + alpha * compute_glass_transmittance(interaction)
        if material.diffuse_transmission is not None and color is None:
            transmittance = saturate(transmittance + alpha * compute_scattered_transmittance(interaction))
        return [np.ones(1, bool) if discard is None else ~discard, transmittance]


def evaluate_opacity(
    camera: CameraUniforms, program: OpacityProgram, material: Material, buffers: GeometryBuffers, *ray: Array
) -> list[Array]:
    """Rays that its stages cast miss, or they would recurse without end."""
    hit = create_secondary_hit(camera, buffers, *ray)
    with disable_invocations():
        is_kept, transmittance = program.shade(hit, material, None, ())
        if program.has_discard(material):
            is_kept = is_kept & program.compute_keep_mask(hit, material)
    return [is_kept.astype(np.int32), np.where(is_kept, transmittance, np.float32(1))]
