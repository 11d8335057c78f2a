from dataclasses import dataclass
from itertools import pairwise, product
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, saturate, vector

_LEVELS = {f"bloom_{level}": 2**level for level in range(1, 11)}  # the pyramid's targets, and each one's downscale
_OCTAVES = 5  # from the narrowest blur to the widest
_BINOMIAL_TAPS = (-5 / 3, 6 / 32), (0, 20 / 32), (5 / 3, 6 / 32)  # 1, 5, 10, 10, 5, 1 as bilinear offsets and weights


@dataclass(frozen=True)
class Bloom(ndotl.Effect):
    """Spreads a glow around whatever is brighter than `threshold`.

    c + `intensity` · blur(c · (min(p, `limit`) − `threshold`)⁺/p), where p is c's greatest channel. The blur is the
    mean of five octaves of an image pyramid, chosen by their size relative to the frame, so the glow is the same at
    any resolution. Over a transparent background, alpha rises enough to hold the glow.

    ```yaml
    pipeline:
      effects: [{use: bloom, threshold: 0.8, radius: 0.2}]
    ```
    """

    intensity: Annotated[float, ndotl.Range(0, 10)] = 0.5  # the glow's energy over that of the excess light
    threshold: Annotated[float, ndotl.Range(0, 100)] = 1.0  # the brightness at which a colour starts to glow
    radius: Annotated[float, ndotl.Range(0.001, 1)] = 0.1  # of the widest blur, as a fraction of the frame's height
    limit: Annotated[float, ndotl.Range(0)] = 16.0  # brighter pixels glow as this does, which suppresses fireflies

    def get_passes(self) -> list[ndotl.EffectPass]:
        names = list(_LEVELS)
        passes = [ndotl.EffectPass(_Prefilter(self.threshold, self.limit), names[0], 2)]
        for fine, coarse in pairwise(names):
            passes.append(ndotl.EffectPass(_Downsample(), coarse, _LEVELS[coarse], {"fine": fine}))
        for coarse, fine in pairwise(reversed(names)):
            upsample = _Upsample(self.radius / _LEVELS[fine], is_finest=fine == names[0])
            passes.append(ndotl.EffectPass(upsample, fine, _LEVELS[fine], {"fine": fine, "coarse": coarse}))
        return [*passes, ndotl.EffectPass(self, aliases={"glow": names[0]})]

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        source, glow = inputs.color.load(pixel.position), self.intensity * inputs.glow.sample(pixel.uv)[..., :3]
        coverage = saturate(np.max(glow, axis=-1, keepdims=True))
        return source + vector(glow, coverage * (1 - source[..., 3:]))


@dataclass(frozen=True)
class _Prefilter(ndotl.Effect):
    """Averages the excess light of 2 × 2 pixels. Thresholding their mean would lose thin highlights."""

    threshold: float
    limit: float

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        total: Array = 0
        for offset in product((-0.5, 0.5), repeat=2):
            color = inputs.color.sample(pixel.uv + vector(*offset) * inputs.color.texel_size)[..., :3]
            is_positive, capped = color > 0, np.minimum(color, 1e30)
            color = np.where(is_positive, capped, 0)  # one NaN would spread over the whole frame
            peak = np.max(color, axis=-1, keepdims=True)
            excess = np.maximum(np.minimum(peak, self.limit) - self.threshold, 0)
            total = total + color * (excess / np.maximum(peak, 1e-6))
        return vector(total / 4, 0)


@dataclass(frozen=True)
class _Downsample(ndotl.Effect):
    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        return vector(_sample_blurred(inputs.fine, pixel.uv, 1), 0)


@dataclass(frozen=True)
class _Upsample(ndotl.Effect):
    """Replaces a level by the mean of the octaves from it to the widest."""

    radius: float  # Bloom.radius over this level's downscale
    is_finest: bool  # it then stands in for the octaves that are narrower than its texels

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        octave_count = np.log2(self.radius * ndotl.get_uniforms().screen_size[1:]) + 0.5  # from this level's lower end
        weight = saturate(_OCTAVES + 1 - octave_count) / np.clip(octave_count, 1, _OCTAVES)
        if self.is_finest:
            weight = saturate((_OCTAVES + 1 - octave_count) / _OCTAVES)
        fine, coarse = inputs.fine.sample(pixel.uv)[..., :3], _sample_blurred(inputs.coarse, pixel.uv, 0.5)
        return vector(weight * fine + (1 - weight) * coarse, 0)


def _sample_blurred(texture: ndotl.RenderTexture, uv: Array, scale: float) -> Array:
    """RGB under a binomial kernel of 6 × 6 cells, each `scale` texels wide. Narrower ones give a square glow."""
    step = scale * texture.texel_size
    return sum(
        x_weight * y_weight * texture.sample(uv + vector(x, y) * step)[..., :3]
        for (x, x_weight), (y, y_weight) in product(_BINOMIAL_TAPS, repeat=2)
    )
