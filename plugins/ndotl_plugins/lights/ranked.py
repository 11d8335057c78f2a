from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

import ndotl
from ndotl.shading import DIRECTIONAL, POINT, SPOT, Array, cross, dot, length, luminance, normalize, saturate, vector
from ndotl_plugins.attenuation.unity import Unity
from ndotl_plugins.cone.smooth import Smooth
from ndotl_plugins.lights.main import compute_main_light_mask

# The clamped-cosine lobe, 1/4 + t/2 + (5/32)(3t² − 1) with t = N·L, as weights of `ndotl.shading.sh9`.
_LOBE_WEIGHTS = np.array([1 / 4, 1 / 2, 1 / 2, 1 / 2, 15 / 16, 15 / 16, 5 / 64, 15 / 16, 15 / 64], np.float32)


@dataclass(frozen=True)
class Ranked(ndotl.Lights):
    """Unity's forward ranking: each object gets a few lights per pixel, four per vertex and the rest as ambient light.

    The brightest directional light and all important ones are lit per pixel. Others join them, brightest first, until
    there are `pixel_lights`; unimportant ones never do. The brightest point lights that remain are lit per vertex, by
    colour · sat(N·L)/(1 + 25d²/r²) as in `Shade4PointLights`, and the rest are projected onto spherical harmonics at
    the object's centre. Give both passes the same counts.

    Unity does not publish its brightness score, the 25 or the harmonics' scale, so ours are approximations: the score
    is luminance, attenuated by that curve at the nearest point of the object's bounding box. Unity also cross-fades a
    light from one group to the next, whereas here each is in exactly one.

    ```yaml
    pipeline:
      passes:
        - {name: base, lights: {use: ranked, role: base, pixel_lights: 2}}
        - {name: add, lights: {use: ranked, role: add, pixel_lights: 2}, blend: add}
    ```
    """

    role: Literal["base", "add"] = "base"  # ForwardBase: main, vertex and harmonic lights; ForwardAdd: the others
    pixel_lights: Annotated[int, ndotl.Range(0)] = 4  # Unity's Pixel Light Count, which includes the main light
    vertex_lights: Annotated[int, ndotl.Range(0, 4)] = 4  # 0 is the `novertexlights` option

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        score = _score_lights(lamps, receivers)
        reaches = score > 0
        main = compute_main_light_mask(lamps, eligible=reaches & (lamps.importance >= 0))
        pixel = main | reaches & (lamps.importance > 0)
        free_slots = self.pixel_lights - pixel.sum(axis=-1, keepdims=True)
        pixel |= _select_brightest(score, eligible=reaches & ~pixel & (lamps.importance == 0), count=free_slots)
        if self.role == "add":
            return ndotl.Selection((pixel & ~main).astype(np.float32), separate=True)
        vertex = _select_brightest(score, eligible=reaches & ~pixel & (lamps.type == POINT), count=self.vertex_lights)
        harmonics = _project_harmonics(lamps, receivers, eligible=reaches & ~pixel & ~vertex)
        return ndotl.Selection(
            main.astype(np.float32), vertex=vertex.astype(np.float32), harmonics=harmonics, stand_in=True
        )

    def at_vertex(self, normal: Array, light: ndotl.Light) -> Array:
        return light.color * (
            saturate(dot(normal, light.direction)) * _compute_attenuation(light.distance, light.range)
        )


def _compute_attenuation(distance: Array, range: Array) -> Array:
    return 1 / (1 + 25 * (distance / range) ** 2)


def _score_lights(lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> Array:
    """Return (receivers, lights) brightness scores, 0 where a light cannot reach a receiver."""
    low, high = receivers.low[:, None], receivers.high[:, None]
    box_distance = length(np.clip(lamps.position, low, high) - lamps.position)[..., 0]
    offset, radius = (low + high) / 2 - lamps.position, length(high - low)[..., 0] / 2
    axial, radial = dot(offset, lamps.direction)[..., 0], length(cross(offset, lamps.direction))[..., 0]
    outside_cone = radial * lamps.cos_outer - axial * np.sqrt(saturate(1 - lamps.cos_outer**2)) > radius
    culled = (box_distance >= lamps.range) | (lamps.type == SPOT) & outside_cone
    attenuation = np.where(
        lamps.type == DIRECTIONAL, 1, np.where(culled, 0, _compute_attenuation(box_distance, lamps.range))
    )
    return np.where(receivers.layers[:, None] & lamps.layers, attenuation * luminance(np.abs(lamps.color))[:, 0], 0)


def _select_brightest(score: Array, eligible: Array, count: Array) -> Array:
    order = np.argsort(np.where(eligible, -score, np.inf), axis=-1, kind="stable")
    return eligible & (np.argsort(order, axis=-1) < count)


def _project_harmonics(lamps: ndotl.Lamps, receivers: ndotl.Receivers, eligible: Array) -> Array:
    """Return (receivers, 9, 3) coefficients of the `eligible` lights at each receiver's centre."""
    offset = lamps.position - (receivers.low + receivers.high)[:, None] / 2
    directional, spot = (lamps.type == DIRECTIONAL)[:, None], (lamps.type == SPOT)[:, None]
    direction = np.where(directional, -lamps.direction, normalize(offset))
    cone = Smooth().factor(-dot(direction, lamps.direction), lamps.cos_inner[:, None], lamps.cos_outer[:, None])
    attenuation = np.where(directional, 1, Unity().factor(length(offset), lamps.range[:, None])) * np.where(
        spot, cone, 1
    )
    x, y, z = np.split(direction, 3, axis=-1)
    basis = vector(1, y, z, x, x * y, y * z, 3 * z * z - dot(direction, direction), z * x, x * x - y * y)
    return (basis * _LOBE_WEIGHTS * attenuation * eligible[..., None]).swapaxes(1, 2) @ lamps.color
