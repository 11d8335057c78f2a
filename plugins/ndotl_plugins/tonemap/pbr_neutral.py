from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, lerp, saturate

_DESATURATION = 0.15


@dataclass(frozen=True)
class PbrNeutral(ndotl.Tonemap):
    """Preserves base colours, as product images need, and compresses only the highlights towards white.

    Subtracts `reflectance`, compresses the greatest channel p above k = 0.8 − `reflectance` to
    p′ = 1 − (1 − k)²/(p + 1 − 2k), and mixes towards that grey by 1 − 1/(0.15(p − p′) + 1) (Khronos PBR Neutral, 2024).

    ```yaml
    pipeline:
      tonemap: pbr_neutral
    ```
    """

    reflectance: Annotated[float, ndotl.Range(0, 0.2)] = 0.04  # what `pbr` adds to a dielectric; 0 suits other lighting

    def map(self, color: Array) -> Array:
        color, knee = np.clip(color, 0.0, 1e9), 0.8 - self.reflectance
        minimum = np.minimum(np.min(color, axis=-1, keepdims=True), 2 * self.reflectance)
        color = color - (minimum - 0.25 / np.maximum(self.reflectance, 1e-9) * minimum * minimum)
        peak = np.maximum(np.max(color, axis=-1, keepdims=True), knee)  # peak = knee leaves the colour as is
        compressed = 1 - (1 - knee) ** 2 / (peak + 1 - 2 * knee)
        desaturation = 1 - 1 / (_DESATURATION * (peak - compressed) + 1)
        return saturate(lerp(color * (compressed / peak), compressed, desaturation))
