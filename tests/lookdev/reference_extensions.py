"""glTF's material extensions in float64, in the tangent frame, with the quadratures that tests need."""

import numpy as np

XYZ_TO_RGB = np.array([[3.2405, -1.5371, -0.4985], [-0.9693, 1.8760, 0.0416], [0.0556, -0.2040, 1.0572]])


def to_unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def make_direction(polar_degrees, azimuth_degrees=0.0):
    theta, phi = np.broadcast_arrays(np.radians(polar_degrees), np.radians(azimuth_degrees))
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], axis=-1)


def sample_sphere(polar_count=120, azimuth_count=96):
    """Returns directions and their solid angles, for the midpoint rule."""
    rows, columns = np.mgrid[:polar_count, :azimuth_count].reshape(2, -1) + 0.5
    directions = make_direction(rows * 180 / polar_count, columns * 360 / azimuth_count)
    return directions, np.hypot(*directions.T[:2])[:, None] * 2 * np.pi**2 / len(rows)


def compute_schlick(f0, cosine):
    return f0 + (1 - f0) * (1 - np.abs(cosine)) ** 5


def compute_exact_fresnel(cosine, ior=1.5):
    """Fresnel's sine and tangent laws."""
    incident = np.arccos(cosine)
    refracted = np.arcsin(np.sin(incident) / ior)
    return (
        sum((function(incident - refracted) / function(incident + refracted)) ** 2 for function in (np.sin, np.tan)) / 2
    )


def compute_v_dot_h(light, view):
    return np.sum(view * to_unit(light + view), axis=-1, keepdims=True)


def evaluate_ggx(light, view, alpha_x, alpha_y):
    """D·Vis, from the distribution of slopes and Smith's Λ."""
    x, y, z = np.split(to_unit(light + view), 3, axis=-1)
    distribution = 1 / (np.pi * alpha_x * alpha_y * z**4 * (1 + (x / z / alpha_x) ** 2 + (y / z / alpha_y) ** 2) ** 2)

    def compute_lambda(w):
        return (np.sqrt(1 + ((alpha_x * w[..., :1]) ** 2 + (alpha_y * w[..., 1:2]) ** 2) / w[..., 2:] ** 2) - 1) / 2

    return distribution / (1 + compute_lambda(light) + compute_lambda(view)) / (4 * light[..., 2:] * view[..., 2:])


def evaluate_base(light, view, albedo, metallic, roughness, ior=1.5, specular_factor=1, specular_color=1, anisotropy=0):
    alpha, v_dot_h = roughness**2, compute_v_dot_h(light, view)
    lobe = evaluate_ggx(light, view, alpha + (1 - alpha) * anisotropy**2, alpha)
    f0 = np.minimum(((1 - ior) / (1 + ior)) ** 2 * np.ones(3) * specular_color, 1)
    fresnel = specular_factor * compute_schlick(f0, v_dot_h)
    dielectric = (1 - fresnel.max(axis=-1, keepdims=True)) * np.asarray(albedo) / np.pi + fresnel * lobe
    return (1 - metallic) * dielectric + metallic * compute_schlick(np.asarray(albedo), v_dot_h) * lobe


def evaluate_charlie(light, view, roughness):
    alpha = roughness**2
    smooth, rough = [25.3245, 3.32435, 0.16801, -1.27393, -4.85967], [21.5473, 3.82987, 0.19823, -1.9776, -4.32054]
    a, b, c, d, e = np.average([smooth, rough], axis=0, weights=[(1 - alpha) ** 2, 1 - (1 - alpha) ** 2])

    def compute_lambda(z):
        low, middle, high = (a / (1 + b * x**c) + d * x + e for x in (z, 0.5, 1 - z))
        return np.exp(np.where(z < 0.5, low, 2 * middle - high))

    sin_half = np.linalg.norm(to_unit(light + view)[..., :2], axis=-1, keepdims=True)
    distribution = (2 + 1 / alpha) * sin_half ** (1 / alpha) / (2 * np.pi)
    n_dot_l, n_dot_v = light[..., 2:], view[..., 2:]
    return distribution / (1 + compute_lambda(n_dot_l) + compute_lambda(n_dot_v)) / (4 * n_dot_l * n_dot_v)


def integrate_charlie(view, roughness):
    lights, solid_angles = sample_sphere()
    is_above = lights[:, 2] > 0
    return np.sum(evaluate_charlie(lights[is_above], view, roughness) * (lights[:, 2:] * solid_angles)[is_above])


def compute_film_reflectance(cosine, film_ior, base_ior, thickness):
    """Airy's formula with exact Fresnel amplitudes, integrated against the CIE observer (Wyman et al., 2013)."""
    wavelengths = np.arange(380.0, 781.0, 2)

    def evaluate_lobe(mean, left, right):
        return np.exp(-0.5 * ((wavelengths - mean) / np.where(wavelengths < mean, left, right)) ** 2)

    observer = np.array([
        1.056 * evaluate_lobe(599.8, 37.9, 31.0) + 0.362 * evaluate_lobe(442.0, 16.0, 26.7)
        - 0.065 * evaluate_lobe(501.1, 20.4, 26.2),
        0.821 * evaluate_lobe(568.8, 46.9, 40.5) + 0.286 * evaluate_lobe(530.9, 16.3, 31.1),
        1.217 * evaluate_lobe(437.0, 11.8, 36.0) + 0.681 * evaluate_lobe(459.0, 26.0, 13.8),
    ])  # fmt: skip
    iors = np.array([1, film_ior, base_ior])
    cosines = np.sqrt(1 - (1 - cosine**2) / iors**2)
    delay = np.exp(4j * np.pi * film_ior * thickness * cosines[1] / wavelengths)
    spectrum = 0
    for admittance in iors * cosines, iors / cosines:
        top, bottom = (admittance[:2] - admittance[1:]) / (admittance[:2] + admittance[1:])
        spectrum = spectrum + 0.5 * np.abs((top + bottom * delay) / (1 + top * bottom * delay)) ** 2
    responses = XYZ_TO_RGB @ observer
    return np.maximum(responses @ spectrum / responses.sum(axis=1), 0)
