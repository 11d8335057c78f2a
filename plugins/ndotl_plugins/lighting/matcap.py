from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, dot, normalize, saturate, vector


@dataclass(frozen=True)
class Matcap(ndotl.Lighting):
    """Looks the normal up in an image of a lit sphere, as sculpting tools do. It ignores the scene's lights.

    A · `texture`(0.5 + 0.49(N·X, N·Y)). X and Y are the camera's right and up, made perpendicular to V, so that a
    sphere shows the whole image anywhere on the screen.

    ```yaml
    pipeline: {lighting: matcap}
    ```
    """

    waives = ("rotation_invariant",)  # the light turns with the camera's axes

    texture: ndotl.Texture | None = None  # a sphere that fills it; unset, a matte one lit from the upper left

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        right, up, _ = ndotl.get_uniforms().camera_axes
        x = normalize(right - dot(right, surface.view) * surface.view)
        y = normalize(up - dot(up, surface.view) * surface.view - dot(up, x) * x)
        normal = vector(dot(surface.normal, x), dot(surface.normal, y), dot(surface.normal, surface.view))
        if self.texture is None:
            return surface.albedo * saturate(0.5 + 0.5 * dot(normal, vector(-0.48, 0.6, 0.64))) ** 3
        uv = 0.5 + 0.49 * normal[..., :2]  # the margin keeps the filter inside the sphere
        return surface.albedo * self.texture.sample(uv)[..., :3]
