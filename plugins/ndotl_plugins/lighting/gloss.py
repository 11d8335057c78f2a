from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import Array, dot, normalize, saturate


@dataclass(frozen=True)
class Gloss(ndotl.Lighting):
    """The BlinnPhong of Unity's surface shaders, with a highlight strength set by the `surface` stage.

    radiance · (A · sat(N·L) + S · gloss · sat(N·H)^(128 · specular)), from Unity's Lighting.cginc. `surface.gloss`
    comes from a surface stage such as `stripes`, and is 1 without one. As in Unity, the highlight is not cut off where
    N·L ≤ 0.

    ```yaml
    pipeline:
      surface: stripes
      lighting: {use: gloss, specular: 0.25}
    ```
    """

    waives = ("no_highlight_from_behind",)

    specular: Annotated[float, ndotl.Range(0.01, 1)] = 0.5  # Unity's `o.Specular`: the exponent divided by 128

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = saturate(dot(surface.normal, light.direction))
        n_dot_h = saturate(dot(surface.normal, normalize(light.direction + surface.view)))
        highlight = getattr(surface, "gloss", 1.0) * n_dot_h ** (128 * self.specular)
        return light.radiance * (surface.albedo * n_dot_l + surface.specular * highlight)
