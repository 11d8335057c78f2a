"""Float64 reference implementations of the course's formulas, independent of ndotl, and per-object pixel access."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import ndotl

ASSETS = Path(__file__).parents[2] / "pipelines" / "assets"
SKY_GRADIENT = [0.12, 0.24, 0.5], [0.07, 0.08, 0.11], [0.14, 0.06, 0.02]  # from the `ambient` chapter


@dataclass
class ObjectPixels:
    """The channel values of the pixels that one object covers."""

    color: np.ndarray
    position: np.ndarray
    normal: np.ndarray
    uv: np.ndarray
    triangle_id: np.ndarray
    barycentric: np.ndarray

    def compute_view_direction(self, eye=(0, 0, 3)):
        return normalize(np.array(eye) - self.position)

    def compute_light_vector(self, position):
        """Return each pixel's unit direction and distance to a light at `position`."""
        offset = np.array(position) - self.position
        return normalize(offset), np.sqrt(dot(offset, offset))

    def assert_color(self, expected, tolerance=1e-3, where=slice(None)):
        expected = np.broadcast_to(expected, self.color.shape)[where]
        assert len(expected) > 5
        np.testing.assert_allclose(self.color[where], expected, rtol=tolerance, atol=tolerance)


def render_chapter(engine, name, overrides=None, size=(48, 36)):
    channels = [*ObjectPixels.__annotations__, "object_id"]
    defaults = {"output.size": list(size), "output.samples": 1, "output.channels": channels}
    return ndotl.render(name, defaults | (overrides or {}), engine=engine)


def extract_object_pixels(frame, object_id=1):
    color, *others = (frame[name][frame.object_id == object_id] for name in ObjectPixels.__annotations__)
    return ObjectPixels(color[:, :3], *(values.astype(float) if values.ndim > 1 else values for values in others))


def render_object_pixels(engine, name, overrides=None, size=(48, 36)):
    return extract_object_pixels(render_chapter(engine, name, overrides, size))


def dot(a, b):
    return np.sum(np.multiply(a, b), axis=-1, keepdims=True)


def normalize(vector):
    return np.asarray(vector) / np.sqrt(dot(vector, vector))


def saturate(x):
    return np.clip(x, 0, 1)


def compute_n_dot_l(normal, direction):
    """sat(N·L) for light that travels along `direction`."""
    return saturate(dot(normal, -normalize(direction)))


def decode_srgb(color):
    values = np.array(list(bytes.fromhex(color[1:])) if isinstance(color, str) else color) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def evaluate_sh_lobe(t):
    return 1 / 4 + t / 2 + 5 / 32 * (3 * t**2 - 1)


def evaluate_sky_gradient(normal, colors=SKY_GRADIENT):
    sky, equator, ground = np.array(colors)
    return (
        equator
        + (sky - equator) * evaluate_sh_lobe(normal[:, 1:2])
        + (ground - equator) * evaluate_sh_lobe(-normal[:, 1:2])
    )


def compute_unity_attenuation(distance, light_range):
    q = (distance / light_range) ** 2
    return saturate((1 - q) / 0.36) / (1 + 25 * q)


def compute_spot_attenuation(to_light, axis, outer, inner):
    cos_outer, cos_inner = np.cos(np.radians([outer, inner]) / 2)
    return saturate((dot(-to_light, normalize(axis)) - cos_outer) / (cos_inner - cos_outer))


def compute_blinn_specular(normal, to_light, view, exponent):
    return saturate(dot(normal, normalize(to_light + view))) ** exponent * (dot(normal, to_light) > 0)


def compute_schlick_fresnel(f0, cos_angle):
    return f0 + (1 - np.asarray(f0)) * (1 - cos_angle) ** 5


def sample_bilinear(name, uv):
    """Sample the linear texture `name` at `uv` with bilinear filtering and repeat wrapping."""
    image = np.atleast_3d(np.array(Image.open(ASSETS / name)))[::-1] / 255
    texel, fraction = np.divmod(uv * len(image) - 0.5, 1)
    total = 0
    for offset in np.ndindex(2, 2):
        x, y = ((texel + offset) % len(image)).astype(int).T
        total = total + image[y, x] * np.prod(np.where(offset, fraction, 1 - fraction), axis=1, keepdims=True)
    return total
