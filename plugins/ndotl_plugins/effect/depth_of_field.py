from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

import ndotl
from ndotl.shading import Array, lerp, saturate, smoothstep, vector, while_loop

_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_DIAGONALS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)
_CROSS = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]], np.float32)
_FOCUS_TAPS = 256
_ONE_TEXEL = 1 << 16  # a downscale that exceeds any frame's size


@dataclass(frozen=True)
class DepthOfField(ndotl.Effect):
    """Blurs what is nearer or farther than the plane of focus, as a thin lens does.

    A point at depth z spreads over a disc, its circle of confusion, of radius `radius` · min(|1 − `focus`/z|, 1). The
    background is at infinity. Of two points, the nearer one's circle decides whether they mix, so a blurred
    foreground overlaps a sharp subject and a sharp subject has no halo. Alpha is blurred with the colour.
    List it before `bloom` and `outline`, whose output has no depth.

    ```yaml
    pipeline:
      effects: [{use: depth_of_field, focus: 3, radius: 0.03}]
    ```
    """

    focus: Annotated[float, ndotl.Range(0)] | None = None  # the depth in focus; unset, that of the surface at `target`
    target: tuple[float, float] = (0.5, 0.5)  # the UV to focus on; if it is background, the closest surface to it
    radius: Annotated[float, ndotl.Range(0, 0.1)] = 0.02  # the blur at infinity, as a fraction of the frame's height
    samples: Annotated[int, ndotl.Range(8, 256)] = 48  # taps in the disc; raise it if small highlights look uneven

    def get_passes(self) -> list[ndotl.EffectPass]:
        # At half resolution a texel may span a silhouette, so its nearest and farthest surfaces are blurred apart.
        # Each disc fills the gaps between the next one's taps, and the squares of their scales sum to 1.
        filled = {"source": "dof_filled"}
        return [
            ndotl.EffectPass(_Focus(self.focus, self.target), "dof_focus", _ONE_TEXEL),
            ndotl.EffectPass(_Circle(), "dof_circle", 2),
            ndotl.EffectPass(_Gather(0.12 * self.radius, 6, "fill"), "dof_filled", 2, {"source": "color"}),
            ndotl.EffectPass(_Gather(0.32 * self.radius, 16, "fill"), "dof_filled", 2, filled),
            ndotl.EffectPass(_Gather(0.94 * self.radius, self.samples, "near"), "dof_near", 2, filled),
            ndotl.EffectPass(_Gather(0.94 * self.radius, self.samples, "far"), "dof_far", 2, filled),
            ndotl.EffectPass(_Gather(self.radius, 16, "overlap"), "dof_overlap", 2, filled),
            ndotl.EffectPass(self),
        ]

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        sharp = inputs.color.load(pixel.position)
        near, far = inputs.dof_near.sample(pixel.uv), inputs.dof_far.sample(pixel.uv)
        nearest, farthest = np.split(inputs.dof_circle.sample(pixel.uv)[..., :2], 2, axis=-1)
        overlap = saturate(4 * inputs.dof_overlap.sample(pixel.uv)[..., :1])

        def shade_surface(circle: Array) -> Array:
            blurred = lerp(near, far, saturate((circle - nearest) / np.maximum(farthest - nearest, 1e-3)))
            blur = smoothstep(0.5, 2, np.abs(circle) * self.radius * inputs.color.size[1:])
            return lerp(sharp, blurred, np.maximum(blur, overlap))

        circles = _sample_circles(inputs, pixel.uv, _CROSS)  # a pixel beside an object holds part of its edge
        return (shade_surface(circles[..., :1]) + shade_surface(np.min(circles, axis=-1, keepdims=True))) / 2


@dataclass(frozen=True)
class _Focus(ndotl.Effect):
    """Writes `depth`, or else the first depth found on a spiral around `target`."""

    depth: float | None
    target: tuple[float, float]

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        depth = np.zeros_like(pixel.uv[..., :1])
        if self.depth is not None:
            return vector(depth + self.depth, 0, 0, 0)

        def sample_next(index: Array, _: Array) -> tuple[Array, Array]:
            distance, offset = _compute_spiral_point(index, _FOCUS_TAPS)
            return index + 1, inputs.depth.sample(vector(self.target) + distance * offset)

        _, depth = while_loop(lambda index, z: (z <= 0) & (index < _FOCUS_TAPS), sample_next, (0.0, depth), _FOCUS_TAPS)
        return vector(np.where(depth > 0, depth, 1e30), 0, 0, 0)


@dataclass(frozen=True)
class _Circle(ndotl.Effect):
    """Writes the circles of the nearest and the farthest surface that filtering may mix into a texel."""

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        circles = _sample_circles(inputs, pixel.uv, np.vstack([0.5 * _DIAGONALS, 2.5 * _DIAGONALS]))
        return vector(np.min(circles, axis=-1, keepdims=True), np.max(circles, axis=-1, keepdims=True), 0, 0)


@dataclass(frozen=True)
class _Gather(ndotl.Effect):
    """Composites the taps in front of a texel over the mean of the rest."""

    radius: float
    samples: int
    mode: Literal["near", "far", "fill", "overlap"]  # `fill` omits the taps in front, and `overlap` is their coverage

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        circles, source = inputs.dof_circle, inputs.source
        radius = self.radius * circles.size[1:]  # lengths are in texels
        nearest, farthest = np.split(radius * circles.sample(pixel.uv)[..., :2], 2, axis=-1)
        own_circle = nearest if self.mode in ("near", "fill") else farthest
        is_needed = farthest - nearest > 0.5 if self.mode == "far" else True

        def add_tap(index: Array, front: Array, back: Array) -> tuple[Array, Array, Array]:
            distance, offset = _compute_spiral_point(index, self.samples)
            circle = radius * circles.sample(pixel.uv + np.round(offset * radius) * circles.texel_size)[..., :1]
            nearer_circle = np.minimum(circle, own_circle)
            size = np.abs(nearer_circle)
            area = 1.5 * np.sqrt(np.maximum(index, 0.1) / self.samples) / self.samples  # d(distance²)/d(index)
            weight = area * saturate(size - distance * radius + 0.5)
            in_front = saturate(own_circle - circle - 0.5)
            density = saturate(2 * size - 1) * (radius / np.maximum(size, 0.5)) ** 2  # a wider disc is fainter
            tap = vector(source.sample(pixel.uv + offset * radius * circles.texel_size), 1)  # the 1 sums the weights
            tap = np.where(np.abs(tap) < 1e30, tap, 0)  # a NaN would fill its whole disc
            return index + 1, front + tap * (weight * in_front * density), back + tap * (weight * (1 - in_front))

        initial = 0.0, np.zeros(5, np.float32), 1e-9 * vector(np.nan_to_num(inputs.color.sample(pixel.uv)), 1)
        _, front, back = while_loop(lambda index, *_: (index < self.samples) & is_needed, add_tap, initial)
        overlap, color = saturate(front[..., 4:]), back[..., :4] / back[..., 4:]
        if self.mode == "fill":
            return color
        if self.mode == "overlap":
            return vector(overlap, 0, 0, 0)
        color = front[..., :4] / np.maximum(front[..., 4:], 1) + color * (1 - overlap)
        return np.where(is_needed, color, inputs.dof_near.sample(pixel.uv)) if self.mode == "far" else color


def _sample_circles(inputs: ndotl.EffectInputs, uv: Array, offsets: Array) -> Array:
    """The circles at `offsets` in pixels, as fractions of `radius` that are negative in front."""
    depths = vector(*(inputs.depth.sample(uv + offset * inputs.depth.texel_size) for offset in offsets))
    focus = inputs.dof_focus.sample(vector(0.5, 0.5))[..., :1]
    return np.maximum(1 - focus / np.where(depths == 0, 1e30, np.maximum(depths, 1e-30)), -1)


def _compute_spiral_point(index: Array, count: int) -> tuple[Array, Array]:
    """The radius and position of one of `count` points in the unit disc. Small circles need its denser centre."""
    distance, angle = (index / (count - 0.5)) ** 0.75, index * _GOLDEN_ANGLE
    return distance, distance * vector(np.cos(angle), np.sin(angle))
