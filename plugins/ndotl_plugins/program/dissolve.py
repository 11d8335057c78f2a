from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, length, lerp, saturate, vector


@dataclass(frozen=True)
class Dissolve(ndotl.Program):
    """Burns a surface away along a noise field, with a glowing edge. Its shadow dissolves too.

    Discards where noise < t = lerp(−`edge_width`, 1, `amount`), and adds `edge_color` · sat(1 − (noise − t)/
    `edge_width`)². The noise lies between 0 and 1, moves with the object and is sized relative to it.

    ```yaml
    pipeline:
      program: {use: dissolve, amount: 0.3}
    ```
    """

    amount: Annotated[float, ndotl.Range(0, 1)] = 0.4  # 0 leaves the surface whole, and 1 leaves nothing
    frequency: Annotated[float, ndotl.Range(0, 100)] = 4.0  # periods of the noise along the diagonal of the bounds
    edge_width: Annotated[float, ndotl.Range(0.001, 1)] = 0.15  # in units of the noise
    edge_color: ndotl.Color = (4.0, 0.9, 0.05)  # the light emitted at the edge

    def shade_vertex(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        scale = vector(*(length(model.direction(axis)) for axis in np.eye(3, dtype=np.float32)))
        return vertex.replace(noise_position=vertex.position * scale / np.maximum(model.size, 1e-30))

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> ndotl.FragmentOutput:
        noise = _compute_noise(2 * np.pi * self.frequency * surface.noise_position)
        margin = noise - lerp(-self.edge_width, 1, self.amount)
        glow = saturate(1 - margin / self.edge_width) ** 2 * self.edge_color
        discard = margin <= 0
        if inputs.material.alpha == "mask":
            discard = discard | (surface.alpha < inputs.material.alpha_cutoff)
        return ndotl.FragmentOutput(inputs.shade_forward() + vector(glow, 0), discard)


def _compute_noise(position: Array) -> Array:
    """Four octaves of the gyroid, sin x cos y + sin y cos z + sin z cos x, each offset by those before it."""
    total: Array = 0
    for octave in range(4):
        point = position * 2.1**octave + total
        total = total + dot(np.sin(point), np.cos(point[..., [1, 2, 0]])) * 0.35**octave
    return 0.5 + 0.5 * np.tanh(0.7 * total)
