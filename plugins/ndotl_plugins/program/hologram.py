from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, fwidth, lerp, saturate, smoothstep, vector


@dataclass(frozen=True)
class Hologram(ndotl.Program):
    """A translucent projection with a bright rim and rising scan lines. Draw it with `blend: alpha` or `add`.

    α = lerp(`opacity` · line, 1, rim) and RGB = `color` · (1 + 2 rim), where rim = (1 − |N·V|)^`rim_power` and
    line = ½ + ½ cos 2π(`line_count` · y/size − `speed` · time). Lines fade to their mean before they would alias.

    ```yaml
    pipeline: {program: hologram, blend: alpha}
    ```
    """

    color: ndotl.Color = (0.05, 0.6, 1.0)  # the emitted light
    opacity: Annotated[float, ndotl.Range(0, 1)] = 0.35  # of a scan line that faces the camera
    rim_power: Annotated[float, ndotl.Range(0.1, 16)] = 2.5  # a greater exponent narrows the rim
    line_count: Annotated[float, ndotl.Range(0, 1000)] = 70.0  # lines in the length of the bounds' diagonal
    speed: Annotated[float, ndotl.Range(-100, 100)] = 2.0  # lines that pass a point in a second

    def shade_vertex(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        height = model.direction(vertex.position)[..., 1:2]
        return vertex.replace(relative_height=height / np.maximum(model.size, 1e-30))

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> Array:
        phase = self.line_count * surface.relative_height - self.speed * surface.time
        line = 0.5 + 0.5 * np.cos(2 * np.pi * phase) * smoothstep(0.5, 0.25, fwidth(phase))
        rim = saturate(1 - np.abs(dot(surface.normal, surface.view))) ** self.rim_power
        return vector((1 + 2 * rim) * self.color, lerp(self.opacity * line, 1, rim))
