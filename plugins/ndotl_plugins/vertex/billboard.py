from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, cross, length, normalize, vector


@dataclass(frozen=True)
class Billboard(ndotl.Vertex):
    """Turns a mesh about its origin to face the camera, keeping its position and scale.

    position = translation + (right, up, right × up) · (scale · p): the camera's axes replace the object's rotation.

    ```yaml
    pipeline:
      vertex: {use: billboard, upright: true}
    ```
    """

    waives = ("upright_normal",)  # the law expects the object's own rotation

    upright: bool = False  # turn only about the world's Y axis, as a tree does

    def transform(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        right, up, _ = ndotl.get_uniforms().camera_axes
        if self.upright:
            right, up = normalize(right * vector(1, 0, 1) + vector(1e-6, 0, 0)), vector(0, 1, 0)
        x, y, z = (length(model.direction(axis)) for axis in np.eye(3, dtype=np.float32))
        scale = vector(x * model.handedness, y, z)

        def rotate(value: Array) -> Array:
            return value[..., :1] * right + value[..., 1:2] * up + value[..., 2:3] * cross(right, up)

        return vertex.replace(
            position=model.translation + rotate(scale * vertex.position),
            normal=normalize(rotate(vertex.normal * vector(y * z * model.handedness, z * x, x * y))),
            tangent=lambda: vector(
                normalize(rotate(scale * vertex.tangent[..., :3])), vertex.tangent[..., 3:] * model.handedness
            ),
        )
