from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, length, lerp, saturate, vector, while_loop

_NO_EDGE = -1e4  # a position that no line reaches the frame from


@dataclass(frozen=True)
class Outline(ndotl.Effect):
    """Draws lines along silhouettes, steps in depth and creases, from the `depth` and `normal` channels.

    An edge lies between two pixels if only one is background, if their normals differ by more than `angle`, or if
    depth steps by more than `depth_step` times the view's height there. A sloping plane has no step. Lines are
    centred on the edges, and are opaque over a transparent background.

    ```yaml
    pipeline:
      effects: [{use: outline, width: 0.006, color: navy}]
    ```
    """

    width: Annotated[float, ndotl.Range(0, 0.05)] = 0.004  # as a fraction of the frame's height
    color: ndotl.Color = (0.0, 0.0, 0.0)  # of the lines
    angle: Annotated[float, ndotl.Range(1, 180)] = 40.0  # in degrees; 180 omits creases
    depth_step: Annotated[float, ndotl.Range(0.001, 10)] = 0.02  # as a fraction of the view's height

    def get_passes(self) -> list[ndotl.EffectPass]:
        return [
            ndotl.EffectPass(_DetectEdges(self.angle, self.depth_step), "outline_edges"),
            ndotl.EffectPass(_SmoothEdges(), "outline_edges"),
            ndotl.EffectPass(_SearchRows(self.width), "outline_edges"),
            ndotl.EffectPass(self),
        ]

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        width = self.width * inputs.color.size[1:]
        edge = _find_nearest_edge(inputs.outline_edges, pixel, vector(0, 1), self.width)
        coverage = np.minimum(saturate(width / 2 + 0.5 - length(edge - pixel.position)), width)
        return lerp(inputs.color.load(pixel.position), vector(self.color, 1), coverage)


@dataclass(frozen=True)
class _DetectEdges(ndotl.Effect):
    """Sums (x, y, 1) over the edges on a pixel's right and lower sides."""

    angle: float
    depth_step: float

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        total: Array = 0
        for axis in vector(1, 0), vector(0, 1):
            step = axis * vector(1, -1) * inputs.depth.texel_size
            a, b, c, d = (inputs.depth.sample(pixel.uv + offset * step) for offset in (-1, 0, 1, 2))
            before, after = _compute_depth_error(a, b, c), _compute_depth_error(b, c, d)
            is_step = (before * after < 0) & (np.minimum(np.abs(before), np.abs(after)) > self.depth_step / 2)
            change = inputs.normal.sample(pixel.uv + step) - inputs.normal.sample(pixel.uv)
            is_crease = dot(change, change) > 2.001 * (1 - np.cos(np.radians(self.angle)))
            is_edge = np.where((b != 0) & (c != 0), is_step | is_crease, b != c)
            total = total + np.where(is_edge, vector(pixel.position + axis / 2, 1, 0), 0)
        return total


@dataclass(frozen=True)
class _SmoothEdges(ndotl.Effect):
    """Moves each edge to the centroid of those around it, since the data channels are not antialiased."""

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        edges = inputs.outline_edges
        has_edge = edges.sample(pixel.uv)[..., 2:3] > 0

        def add_texel(index: Array, total: Array) -> tuple[Array, Array]:
            offset = vector(index % 7, index // 7).astype(np.float32) - 3
            return index + 1, total + saturate(1 - length(offset) / 4) * edges.sample(
                pixel.uv + offset * edges.texel_size
            )

        _, total = while_loop(lambda index, _: has_edge & (index < 49), add_texel, (0, np.zeros(4, np.float32)))
        return np.where(has_edge, total / np.maximum(total[..., 2:3], 1), _NO_EDGE)


@dataclass(frozen=True)
class _SearchRows(ndotl.Effect):
    """The first half of a separable distance transform."""

    width: float

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        return vector(_find_nearest_edge(inputs.outline_edges, pixel, vector(1, 0), self.width), 0, 0)


def _compute_depth_error(left: Array, depth: Array, right: Array) -> Array:
    """`depth` minus its neighbours' perspective-correct mean, over the view's height at `depth`. 0 on a plane."""
    projection = ndotl.get_uniforms().projection_matrix
    left_w, w, right_w = (np.maximum(projection[3, 3:] - projection[3, 2:3] * z, 1e-30) for z in (left, depth, right))
    return (depth - lerp(left, right, left_w / (left_w + right_w))) * projection[1, 1:2] / (2 * w)


def _find_nearest_edge(edges: ndotl.RenderTexture, pixel: ndotl.Pixel, axis: Array, width: Array) -> Array:
    """The position closest to `pixel` among the texels along `axis` from which a line of `width` can reach it."""
    radius = np.floor(width * edges.size[1:] / 2 + 1.5)

    def visit_texel(offset: Array, nearest: Array) -> tuple[Array, Array]:
        edge = edges.sample(pixel.uv + offset * axis * edges.texel_size)[..., :2]
        old, new = nearest - pixel.position, edge - pixel.position
        return offset + 1, np.where(dot(new, new) < dot(old, old), edge, nearest)

    return while_loop(lambda offset, _: offset <= radius, visit_texel, (-radius, np.full_like(pixel.uv, _NO_EDGE)))[1]
