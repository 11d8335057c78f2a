from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl


@dataclass(frozen=True)
class Points(ndotl.Raster):
    """Draws a point at each vertex.

    Each point is a screen-aligned square that is lit like its vertex, as with OpenGL's `GL_POINTS`.

    ```yaml
    pipeline:
      raster: {use: points, size: 4}
    ```
    """

    size: Annotated[float, ndotl.Range(0, 64)] = 3.0  # the side length of a point, in pixels

    def assemble(self, mesh: ndotl.Mesh) -> ndotl.Assembly:
        return ndotl.Assembly.of(mesh, points=np.arange(len(mesh.positions)), size=self.size)
