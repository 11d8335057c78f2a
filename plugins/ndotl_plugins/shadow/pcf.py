from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, lerp
from ndotl_plugins.shadow import soft


@dataclass(frozen=True)
class Pcf(ndotl.Shadow):
    """Gives shadows a smooth edge, a few texels wide.

    Percentage-closer filtering (Reeves, Salesin and Cook, 1987): 4 × 4 depth tests weighted by a 1-2-1 tent filter
    centred on the sample position. A light with a `radius` or an `angular_size` is traced as in `soft`.

    ```yaml
    pipeline: {shadow: pcf}
    ```
    """

    def visibility(self, texels: ndotl.ShadowTexels) -> Array:
        fraction_x, fraction_y = texels.fraction[..., :1], texels.fraction[..., 1:]
        rows = [_apply_tent_filter(*(texels.lit(x, y) for x in range(-1, 3)), t=fraction_x) for y in range(-1, 3)]
        return _apply_tent_filter(*rows, t=fraction_y) * (1 / 16)

    def trace_visibility(self, ray: ndotl.ShadowRay) -> Array:
        return soft.Soft().trace_visibility(ray)


def _apply_tent_filter(*values: Array, t: Array) -> Array:
    a, b, c, d = values
    return lerp(a + 2 * b + c, b + 2 * c + d, t)  # exactly 4 in full light, which summed weights would not be
