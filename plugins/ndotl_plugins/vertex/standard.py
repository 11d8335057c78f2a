from dataclasses import dataclass

import ndotl
from ndotl.shading import normalize, vector


@dataclass(frozen=True)
class Standard(ndotl.Vertex):
    """Transforms a mesh to world space, with normals that stay perpendicular to it under any scale.

    position = M·p and normal = unit(M⁻ᵀn), as in Unity's `UnityObjectToWorldNormal`.

    ```yaml
    pipeline: {vertex: standard}
    ```
    """

    def transform(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        return vertex.replace(
            position=model.point(vertex.position),
            normal=normalize(model.normal(vertex.normal)),
            tangent=lambda: vector(
                normalize(model.direction(vertex.tangent[..., :3])), vertex.tangent[..., 3:] * model.handedness
            ),
        )
