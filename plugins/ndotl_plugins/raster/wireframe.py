from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Wireframe(ndotl.Raster):
    """Draws only the edges of triangles.

    A fragment is kept within half of `width` of an edge. It has its triangle's depth, so the lines overlay a solid
    pass without z-fighting (Bærentzen et al., "Single-pass Wireframe Rendering", 2006).

    ```yaml
    pipeline:
      passes:
        - {name: solid}
        - {name: wires, raster: {use: wireframe, width: 2}, lighting: solid, blend: replace}
    ```
    """

    width: Annotated[float, ndotl.Range(0, 64)] = 1.5  # the line width of an edge between two triangles, in pixels

    def keep(self, fragment: ndotl.Fragment) -> Array:
        return np.min(fragment.edge_distance, axis=-1, keepdims=True) < self.width / 2
