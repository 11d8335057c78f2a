from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, dot, saturate, vector

_TO_RENDERING = np.array([[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]], "f4")
_TO_DISPLAY = np.array(
    [[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]], "f4"
)


@dataclass(frozen=True)
class Aces(ndotl.Tonemap):
    """A filmic curve: deeper shadows, and bright colours that desaturate to white.

    Stephen Hill's fit of the ACES rendering and sRGB output transforms, applied to c/0.6 so that middle grey
    keeps about its brightness.

    ```yaml
    pipeline:
      tonemap: aces
    ```
    """

    def map(self, color: Array) -> Array:
        c = _transform_color(_TO_RENDERING / 0.6, np.clip(color, 0.0, 1e9))
        curved = (c * (c + 0.0245786) - 0.000090537) / (c * (0.983729 * c + 0.432951) + 0.238081)
        return saturate(_transform_color(_TO_DISPLAY, curved))


def _transform_color(matrix: Array, color: Array) -> Array:
    return vector(*(dot(color, row) for row in matrix))
