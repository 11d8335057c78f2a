from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, fwidth, lerp, normalize, reflect, saturate, smoothstep, vector

_WAVE_COUNT = 8
_REFLECTANCE = 0.02  # at normal incidence, for a refractive index of 1.33
_GLINT_EXPONENT = 400
_DIAGONALS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)


@dataclass(frozen=True)
class Water(ndotl.Program):
    """A horizontal surface with moving ripples, which refracts and tints the opaque scene below it.

    lerp(lerp(`color` · light, scene, `tint`^(path/`clarity`)), sky, F) + glints, with foam at the shore. The path
    through the water comes from the opaque scene's depth, F is Schlick's Fresnel term, and the normal is that of a
    sum of sine waves. The mesh stays flat.

    ```yaml
    pipeline:
      program: {use: water, wavelength: 0.5}
    ```
    """

    reads = ("opaque_color", "opaque_depth")

    color: ndotl.Color = (0.0, 0.1, 0.22)  # the albedo of deep water
    tint: ndotl.Color = (0.1, 0.55, 0.6)  # the transmittance of a path as long as `clarity`
    clarity: Annotated[float, ndotl.Range(1e-6)] = 1.0  # in scene units
    wavelength: Annotated[float, ndotl.Range(1e-6)] = 1.0  # of the longest wave, in scene units
    steepness: Annotated[float, ndotl.Range(0, 0.5)] = 0.05  # each wave's greatest slope
    frequency: Annotated[float, ndotl.Range(0, 10)] = 0.5  # of the longest wave, in hertz
    foam_depth: Annotated[float, ndotl.Range(0)] = 0.04  # foam covers water shallower than this, in scene units

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> Array:
        uniforms, slope = ndotl.get_uniforms(), self._compute_slope(surface)
        normal = normalize(surface.normal - slope)
        screen_uv, texel_size = uniforms.to_screen_uv(surface.pixel), uniforms.opaque_depth.texel_size
        path = _measure_path(surface, screen_uv)
        # On the antialiased edge of an object in front, the pixel's depth is that object's, so a neighbour's is used.
        neighbours = vector(*(_measure_path(surface, screen_uv + step * texel_size) for step in _DIAGONALS))
        path = np.where(path > 0, path, np.max(neighbours, axis=-1, keepdims=True))

        # To first order, refraction displaces the ray's end by (1 − 1/1.33) · slope · path.
        clip = uniforms.to_clip(surface.position + 0.25 * slope * np.minimum(path, self.clarity))
        uv = 0.5 + 0.5 * clip[..., :2] / clip[..., 3:]
        refracted_path = _measure_path(surface, uv)
        is_submerged = refracted_path > 0  # what is in front of the water must not be refracted
        scene = uniforms.opaque_color.sample(np.where(is_submerged, uv, screen_uv))[..., :3]
        optical_depth = np.where(is_submerged, refracted_path, path) / self.clarity
        transmittance = np.maximum(vector(self.tint), 1e-6) ** optical_depth

        diffuse = inputs.environment.diffuse(surface.normal) + inputs.sum_lights(
            lambda light: light.radiance * saturate(dot(surface.normal, light.direction))
        )
        mirror = reflect(-surface.view, normal)
        glint = inputs.sum_lights(
            lambda light: light.radiance * saturate(dot(mirror, light.direction)) ** _GLINT_EXPONENT
        )
        refracted = lerp(diffuse * self.color, scene, transmittance)
        fresnel = lerp(_REFLECTANCE, 1, (1 - saturate(dot(normal, surface.view))) ** 5)
        color = lerp(refracted, inputs.environment.specular(mirror, 0.2), fresnel) + glint

        shore = path * dot(surface.normal, surface.view) / np.maximum(self.foam_depth, 1e-9)
        foam = smoothstep(1, 0.6, shore * (1 + 2 * dot(slope, vector(1, 0, 1))))
        return vector(lerp(color, diffuse, 0.8 * foam), 1)

    def _compute_slope(self, surface: ndotl.SurfacePoint) -> Array:
        """The gradient of the waves' height. A wave fades out as its length approaches two pixels."""
        slope: Array = 0
        for index in range(_WAVE_COUNT):
            direction, wavenumber = vector(np.cos(2.4 * index), 0, np.sin(2.4 * index)), 1.3**index
            distance = dot(surface.position, direction) * wavenumber / self.wavelength
            phase = distance - self.frequency * wavenumber**0.5 * surface.time  # deep water's dispersion relation
            slope = slope + direction * np.cos(2 * np.pi * phase) * smoothstep(0.5, 0.2, fwidth(distance))
        return self.steepness * slope


def _measure_path(surface: ndotl.SurfacePoint, uv: Array) -> Array:
    """The distance along the view ray from the water to the opaque scene at `uv`, or 0 if that is in front."""
    uniforms = ndotl.get_uniforms()
    depth, forward = uniforms.opaque_depth.sample(uv), uniforms.camera_axes[2]
    path = (depth - surface.depth) / np.maximum(-dot(surface.view, forward), 1e-6)
    return np.where(depth == 0, 1e20, np.maximum(path, 0))
