"""Alpha to coverage for minified cut-outs, whose mip levels hold the fraction of texels that pass the alpha test."""

import numpy as np

from ndotl.ir import Array, trace_conditional
from ndotl.programs.surface import SurfaceInteraction
from ndotl.shading import lerp, saturate

_FOOTPRINT_SCALE = 0.5  # of a pixel's: that of one of four samples
_EDGE_CONTRAST = 0.8
_R2_STEPS = 49471, 37345  # 2¹⁶/g and 2¹⁶/g², for the plastic number g


def passes_cutout_test(interaction: SurfaceInteraction, cutoff: Array) -> Array:
    """Magnified, alpha is compared with `cutoff`. Minified, it is the probability that the sample is kept."""
    point, map = interaction.interpolated_point, interaction.material.texture
    assert map is not None
    uv, uv_dx, uv_dy = (getattr(point, ("uv", "uv1")[map.uv_set] + suffix) for suffix in ("", "_dx", "_dy"))
    uv, uv_dx, uv_dy = map.transform_uv(uv, uv_dx, uv_dy)
    texture, footprint = map.texture.as_coverage(), (uv_dx * _FOOTPRINT_SCALE, uv_dy * _FOOTPRINT_SCALE)
    level, coverage = texture.compute_level(*footprint), texture.sample(uv, *footprint)[..., 3:]

    def compute_threshold() -> list[Array]:
        def measure_contrast(step: Array) -> Array:
            after, before = (texture.sample_level(uv + side * step, np.floor(level))[..., 3:] for side in (1.5, -1.5))
            return np.abs(after - before)

        # Between a solid and an empty pixel lies an edge that the image resolves, and that dithering would roughen.
        contrast = np.maximum(measure_contrast(uv_dx), measure_contrast(uv_dy))
        dither = _compute_dither(interaction.hit.pixel, interaction.triangle.index)
        return [np.where(contrast > _EDGE_CONTRAST, np.float32(0.5), dither)]

    is_partial = (level > 0) & (coverage > 1 / 512) & (coverage < 511 / 512)
    (threshold,) = trace_conditional(is_partial, compute_threshold, [np.full(1, 0.5, np.float32)])
    return (point.alpha >= cutoff) & (point.alpha * coverage >= lerp(cutoff, threshold * point.alpha, saturate(level)))


def _compute_dither(position: Array, triangle: Array) -> Array:
    """A threshold in (0, 1), stratified over a pixel's samples, with Roberts's R2 sequence over the pixels.

    Triangles mirror, transpose and shift the pattern, so that layers of foliage do not all keep the same samples.
    """
    x, y = position[..., :1].astype(np.int32), position[..., 1:].astype(np.int32)
    seed = ((triangle ^ (triangle >> 11)) & 0x7FFF) * 40503
    x, y = np.where((seed & 0x8000) != 0, x, y), np.where((seed & 0x8000) != 0, y, x)
    x = np.where((seed & 0x1000) != 0, x, -x)
    phase = (position[..., :1] * 256).astype(np.int32) & 255  # the samples are evenly spaced in x
    total = (x * _R2_STEPS[0] & 0xFFFF) + (y * _R2_STEPS[1] & 0xFFFF) + (phase << 8) + seed
    return (((total & 0xFFFF) >> 8).astype(np.float32) + 0.5) * (1 / 256)
