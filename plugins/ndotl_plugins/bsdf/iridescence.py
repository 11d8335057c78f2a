"""KHR_materials_iridescence: the reflectance of a thin film over a base (Belcour and Barla, 2017).

R = C₀ + 2·Σₘ Cₘ·S(m·OPD, m·φ) for m = 1, 2: Airy's sum of the reflections inside the film, where OPD = 2·n·d·cos θ₂
and S is the Fourier transform of the colour matching functions.
"""

from collections.abc import Iterable

import numpy as np

import ndotl
from ndotl.shading import Array, compute_schlick_weight, lerp, saturate, smoothstep, vector

# Gaussian fits to CIE X (two lobes), Y and Z over the wavenumber, in 1/nm.
_MEANS = np.array([1.6810e-3, 2.2399e-3, 1.7953e-3, 2.2084e-3], np.float32)
_VARIANCES = np.array([4.3278e-9, 4.5282e-9, 9.3046e-9, 6.6121e-9], np.float32)
_AMPLITUDES = np.array([5.4856, 0.9747, 4.4201, 5.2481], np.float32)
_WIDTHS = np.sqrt(2 * np.pi * _VARIANCES)
_AREAS = _AMPLITUDES * _WIDTHS
# Linear sRGB of each lobe.
_LOBE_COLORS = np.array(
    [
        [3.2404542, -0.9692660, 0.0556434],
        [3.2404542, -0.9692660, 0.0556434],
        [-1.5371385, 1.8760108, -0.2040259],
        [-0.4985314, 0.0415560, 1.0572252],
    ],
    np.float32,
)
_LOBE_WEIGHTS = _AREAS[:, None] * _LOBE_COLORS / (_AREAS @ _LOBE_COLORS)  # so that a flat spectrum is white, as in C₀
_FADE_THICKNESS = 30.0  # nm; a thinner film fades out, since Schlick's approximation misses the limit at 0


def compute_reflectances(surface: ndotl.SurfacePoint, cos_outside: Array, base_f0s: Iterable[Array]) -> list[Array]:
    """Return the RGB reflectance of `surface`'s film over a base with each of `base_f0s`."""
    thickness, cos_outside = surface.iridescence_thickness, saturate(cos_outside)
    film_ior = lerp(1.0, surface.iridescence_ior, smoothstep(0.0, _FADE_THICKNESS, thickness))
    cos_inside = np.sqrt(saturate(1 - (1 - cos_outside * cos_outside) / (film_ior * film_ior)))
    path_difference = 2 * film_ior * thickness * cos_inside
    first_order, second_order = _evaluate_sensitivity(path_difference), _evaluate_sensitivity(2 * path_difference)
    top = lerp(((film_ior - 1) / (film_ior + 1)) ** 2, 1.0, compute_schlick_weight(cos_outside))

    def sum_reflections(base_f0: Array) -> Array:
        base_amplitude = np.sqrt(np.clip(base_f0, 0.0, 0.9999))
        base_ior = (1 + base_amplitude) / (1 - base_amplitude)
        bottom = lerp(((base_ior - film_ior) / (base_ior + film_ior)) ** 2, 1.0, compute_schlick_weight(cos_inside))
        round_trip = np.minimum(top * bottom, 0.9999)
        internal = (1 - top) ** 2 * bottom / (1 - round_trip)
        # φ is π, or 2π where the base's index is below the film's, so it only changes the first order's sign.
        amplitude = np.where(base_ior < film_ior, 1.0, -1.0) * np.sqrt(round_trip)
        interference = (internal - (1 - top)) * (amplitude * first_order + round_trip * second_order)
        return saturate(top + internal + 2 * interference)

    return [sum_reflections(base_f0) for base_f0 in base_f0s]


def _evaluate_sensitivity(path_difference: Array) -> Array:
    """Return the linear sRGB of the spectrum cos(2π·`path_difference`/λ)."""
    phase = 2 * np.pi * vector(path_difference)
    lobes = np.cos(_MEANS * phase) * np.exp(-_VARIANCES * (phase * phase))
    return sum(lobes[..., index : index + 1] * weight for index, weight in enumerate(_LOBE_WEIGHTS))
