from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, vector
from ndotl_plugins.surface.material import MaterialSurface

_X, _Y, _Z = np.eye(3, dtype=np.float32)
_PROJECTIONS = (_X, -_Z, _Y), (_Y, _X, -_Z), (_Z, _X, _Y)  # each axis, with the directions of u and v seen from it
_MAPPED_VALUES = "albedo", "alpha", "specular", "emission", "roughness", "metallic", "occlusion", "normal"


@dataclass(frozen=True)
class Triplanar(MaterialSurface):
    """Projects the material's maps along the three world axes, so that a mesh needs no UVs.

    Σ wᵢ · material(projectionᵢ(position) · `tiling`), where wᵢ ∝ |Nᵢ|^`sharpness` and the weights sum to 1.

    ```yaml
    pipeline:
      surface: {use: triplanar, tiling: 2}
    ```
    """

    tiling: Annotated[float, ndotl.Range(0)] = 1.0  # repeats of the maps in a scene unit
    sharpness: Annotated[float, ndotl.Range(1, 64)] = 8.0  # a greater exponent narrows the transitions

    def describe(self, surface: ndotl.SurfacePoint, material: ndotl.Material) -> ndotl.SurfacePoint:
        weights = np.abs(surface.normal) ** self.sharpness
        total_weight = np.sum(weights, axis=-1, keepdims=True)
        weights = weights / np.maximum(total_weight, 1e-30)
        values: dict[str, Array] = dict.fromkeys(_MAPPED_VALUES, 0)
        for axis, u_axis, v_axis in _PROJECTIONS:
            uv = self.tiling * vector(dot(surface.position, u_axis), dot(surface.position, v_axis))
            tangent, bitangent = (
                normalize(each - dot(surface.normal, each) * surface.normal) for each in (u_axis, v_axis)
            )
            projected = super().describe(surface.replace(uv=uv, uv1=uv, tangent=tangent, bitangent=bitangent), material)
            values = {name: total + dot(weights, axis) * getattr(projected, name) for name, total in values.items()}
        return surface.replace(**values | {"normal": normalize(values["normal"])})
