"""A fixed set of directions that importance-samples a sky."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from ndotl.assets import panorama
from ndotl.assets.sky import Sky
from ndotl.ir import Array, take
from ndotl.shading import dot, luminance, vector

_ANALYTIC_ROWS, _PANORAMA_ROWS = 32, 256
_UNIFORM_FRACTION = 0.5  # of the directions: they serve surfaces that face away from a sun, and ambient occlusion
MIN_RADIANCE = 1e-4  # of the mean, so that a ratio of radiances is defined where the sky is black


@dataclass(frozen=True, eq=False)
class SkySamples:
    """Radiance is relative to the sky's mean luminance, and probability density is per steradian."""

    samples: Any  # (subsets · subset size, 8) radiance, density, world-space direction, padding
    texels: Any  # (rows · 2 rows, 4) the radiance and density of a panorama
    row_count: float
    mean_luminance: float  # of a panorama at intensity 1
    rotation_rows: Any  # as in `Sky`

    @classmethod
    def from_sky(cls, sky: Sky, subset_count: int, subset_size: int) -> Self:
        """Ignores the sky's rotation. The whole set is stratified, and so is each run of `subset_size` rows."""
        radiance = _tabulate_radiance(replace(sky, rotation_rows=None))
        row_count = len(radiance)
        area = panorama.compute_solid_angle_weights(row_count)
        mean = (luminance(radiance) * area).sum()
        radiance = np.maximum(radiance / mean if mean > 0 else np.ones_like(radiance), MIN_RADIANCE)
        density = _UNIFORM_FRACTION + (1 - _UNIFORM_FRACTION) * luminance(radiance)
        probability = (density * area)[..., 0].astype(np.float64)

        points = build_lattice(subset_count, subset_size)
        rows, row_fraction = _invert_distribution(probability.sum(axis=1)[None], points[:, 0])
        columns, column_fraction = _invert_distribution(probability[rows], points[:, 1])
        top, bottom = np.cos(np.array([rows, rows + 1]) * (np.pi / row_count))
        y, azimuth = top + (bottom - top) * row_fraction, (columns + column_fraction) * (np.pi / row_count) - np.pi
        radius = np.sqrt(1 - y * y)
        directions = np.stack([radius * np.sin(azimuth), y, -radius * np.cos(azimuth), 0 * y], axis=-1)
        texels = vector(radiance, density / (4 * np.pi)).astype(np.float32)
        samples = np.hstack([texels[rows, columns], directions], dtype=np.float32)
        return cls(samples, texels.reshape(-1, 4), float(row_count), float(mean), np.eye(3, dtype=np.float32).ravel())

    def apply_rotation(self, sky: Sky) -> Self:
        """Rotates the result of `from_sky` as `sky` is rotated."""
        if sky.rotation_rows is None:
            return self
        samples = self.samples.copy()
        samples[:, 4:7] = np.einsum("ik,kj->ij", samples[:, 4:7], sky.rotation_rows.reshape(3, 3))
        return replace(self, samples=samples, rotation_rows=sky.rotation_rows)

    def look_up_direction(self, direction: Array) -> Array:
        """The radiance and density of any unit `direction`."""
        local = vector(*(dot(self.rotation_rows[start : start + 3], direction) for start in (0, 3, 6)))
        size = vector(2, 1) * self.row_count
        texel = np.minimum(np.floor(panorama.compute_panorama_uv(local) * size), size - 1)
        return take(self.texels, texel[..., 1:] * size[:1] + texel[..., :1])


@cache
def build_lattice(subset_count: int, subset_size: int) -> Any:
    """A rank-1 lattice in the unit square. Each run of `subset_size` rows, or every fourth run, is a coarser one."""

    def measure_separation(size: int) -> Any:
        """For each generator, the least squared distance between two points, with the second axis an azimuth."""
        steps = np.arange(1, int(3 * size**0.5) + 1)
        azimuth = (generators[:, None] * steps / size + 0.5) % 1 - 0.5
        return ((steps / size) ** 2 + (2 * azimuth) ** 2).min(axis=1)

    count = subset_count * subset_size
    generators = np.arange(1, count, 2)
    scores = measure_separation(count) ** 2 * measure_separation(count // 4) * measure_separation(subset_size)
    generator = generators[np.argmax(scores)]
    indices = np.arange(count).reshape(subset_size, subset_count).T.ravel()
    return (np.stack([indices, indices * generator % count], axis=-1) + 0.5) / count


def _tabulate_radiance(sky: Sky) -> Any:
    if sky.panorama is None:
        directions = panorama.compute_texel_directions(_ANALYTIC_ROWS).reshape(-1, 3)
        return sky.reflection(directions, 0.0).reshape(_ANALYTIC_ROWS, -1, 3)
    return sky.panorama.downsample_radiance(_PANORAMA_ROWS)


def _invert_distribution(weights: Any, points: Any) -> tuple[Any, Any]:
    """The bin of each point in its row of `weights`, and the point's position in that bin from 0 to 1."""
    edges = np.cumulative_sum(weights, axis=1, include_initial=True)
    offsets = points[:, None] - edges / edges[:, -1:]
    bins = (offsets[:, 1:] >= 0).sum(axis=1)
    above, below = (offsets[np.arange(len(points)), bins + step] for step in (0, 1))
    return bins, above / (above - below)
