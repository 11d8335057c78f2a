from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl_plugins.vertex.standard import Standard


@dataclass(frozen=True)
class Displace(Standard):
    """Displaces a mesh along its normals; the displaced mesh's back faces form an outline.

    position = M·p + (amount + relative · size) · N, where size is the diagonal of the object's bounds. Drawn second
    with its front faces culled, this is the "inverted hull" of toon shaders. The hull opens at hard edges, such as a
    cube's, where vertices that share a position have different normals; `crease_angle: 180` on the
    object closes it.

    ```yaml
    pipeline:
      passes:
        - {name: body, lighting: toon}
        - name: outline
          vertex: {use: displace, amount: 0.02}
          raster: {use: triangles, cull: front}
          lighting: solid
          blend: replace
    ```
    """

    amount: Annotated[float, ndotl.Range()] = 0.02  # in scene units, whatever the object's scale; below 0 it shrinks
    relative: Annotated[float, ndotl.Range(-1, 1)] | None = None  # a fraction of size, independent of scene units

    def transform(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        world = super().transform(vertex, model)
        displacement = self.amount if self.relative is None else self.amount + self.relative * model.size
        return world.replace(position=world.position + displacement * world.normal)
