from dataclasses import dataclass

from ndotl.shading import Array
from ndotl_plugins.cone.linear import Linear


@dataclass(frozen=True)
class Smooth(Linear):
    """Gives a spot light a soft edge.

    t², with t = sat((cos θ − cos ½angle)/(cos ½inner − cos ½angle)), as in URP and glTF. Unity's built-in pipeline
    uses a texture instead, of which this is an approximation.

    ```yaml
    pipeline: {cone: smooth}
    ```
    """

    def factor(self, cos_angle: Array, cos_inner: Array, cos_outer: Array) -> Array:
        return super().factor(cos_angle, cos_inner, cos_outer) ** 2
