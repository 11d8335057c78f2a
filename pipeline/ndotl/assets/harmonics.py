"""Irradiance as nine RGB coefficients in the basis of `ndotl.shading.sh9`, stored as one vector of 27."""

import numpy as np
from numpy.typing import NDArray

from ndotl.ir import Array
from ndotl.shading import sh9

Floats = NDArray[np.float32]

# The reciprocal of each basis function's mean square, times the cosine lobe's 1, 2/3 or 1/4 for its band
# (Ramamoorthi and Hanrahan, "An Efficient Representation for Irradiance Environment Maps", 2001).
_BAND_FACTORS = np.array([1, 2, 2, 2, 15 / 4, 15 / 4, 5 / 16, 15 / 4, 15 / 16])


def evaluate_irradiance(harmonics: Array, normal: Array) -> Array:
    """Evaluates `harmonics` at a unit `normal`. Negative ringing opposite a strong sun is clamped to zero."""
    return np.maximum(sh9([harmonics[start : start + 3] for start in range(0, 27, 3)], normal), 0.0)


def project_radiance(radiance: Array, directions: Array, weights: Array) -> Floats:
    """Returns the irradiance/π of `radiance` from `directions`, whose `weights` are fractions of the sphere."""
    basis = sh9(list(np.eye(9)), directions).reshape(-1, 9)
    return (_BAND_FACTORS[:, None] * (basis.T @ (radiance * weights).reshape(-1, 3))).astype(np.float32).ravel()


def project_gradient(sky: Floats, equator: Floats, ground: Floats) -> Floats:
    """Projects E + (sky − E)·S(y) + (ground − E)·S(−y), with the lobe S(t) = 1/4 + t/2 + 5(3t² − 1)/32."""
    poles = sky + ground - 2 * equator
    harmonics = np.zeros((9, 3), np.float32)
    harmonics[0], harmonics[1] = equator + poles / 4, (sky - ground) / 2
    harmonics[6], harmonics[8] = poles * (-5 / 64), poles * (-15 / 64)  # 3y² − 1 = −(3z² − 1)/2 − 3(x² − y²)/2
    return harmonics.ravel()
