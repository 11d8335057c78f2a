from dataclasses import dataclass

import ndotl


@dataclass(frozen=True)
class Triangles(ndotl.Raster):
    """Fills every triangle.

    The fill rule, snapping and sample positions are Direct3D's. A back face that is drawn has its normal flipped.

    ```yaml
    pipeline:
      raster: {use: triangles, cull: none}
    ```
    """
