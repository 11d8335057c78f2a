from dataclasses import dataclass

import ndotl
from ndotl.shading import normalize
from ndotl_plugins.vertex.standard import Standard


@dataclass(frozen=True)
class UniformScale(Standard):
    """Transforms normals as directions, which skews them under non-uniform scale.

    normal = unit(M·n): the shortcut that Unity takes under `UNITY_ASSUME_UNIFORM_SCALING`. It matches `standard`
    only while the scale is the same along every axis.

    ```yaml
    pipeline: {vertex: uniform_scale}
    ```
    """

    waives = ("upright_normal",)

    def transform(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        return super().transform(vertex, model).replace(normal=normalize(model.direction(vertex.normal)))
