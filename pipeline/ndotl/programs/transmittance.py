"""The share of light that crosses a surface with transmission, for views through it and for its shadow."""

from collections.abc import Callable

import numpy as np

from ndotl.assets.material import Material
from ndotl.events import record_span
from ndotl.ir import Array
from ndotl.programs.lights import BLACK, ONE
from ndotl.programs.surface import SurfaceInteraction
from ndotl.shading import dot, lerp, saturate
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Lighting
from ndotl.stages.values import Environment, SurfacePoint

_WHITE = np.ones(3, np.float32)


def has_volume(material: Material) -> Array:
    return np.zeros(1, bool) if material.thickness is None else material.thickness * ONE > 0


def compute_transmitted_share(lighting: Lighting, surface: SurfacePoint) -> Array | None:
    """The RGB by which `lighting` multiplies `Environment.transmitted`, or None if it does not call that."""
    calls: list[SurfacePoint] = []

    def shade_with(light: Array) -> Array:
        def get_light(point: SurfacePoint) -> Array:
            calls.append(point)
            return light

        return _shade_indirect(lighting, surface, lambda normal: BLACK, get_light)

    share = shade_with(_WHITE) - shade_with(BLACK)
    return saturate(share) if calls else None


def _shade_indirect(
    lighting: Lighting,
    surface: SurfacePoint,
    get_diffuse: Callable[[Array], Array],
    get_transmitted: Callable[[SurfacePoint], Array],
) -> Array:
    def broadcast(light: Array) -> Array:
        return np.broadcast_to(light, surface.position.shape)

    environment = Environment(
        lambda normal: broadcast(get_diffuse(normal)), lambda direction, roughness: broadcast(BLACK), get_transmitted
    )
    with record_span(event_filter=()):  # the probe reports only the call with the real environment
        return evaluate_stage(lighting, "indirect", surface.position, 3, surface, environment)


def compute_exit_share(interaction: SurfaceInteraction) -> Array:
    """The part of the surface that is glass, seen from inside its solid."""
    surface = interaction.surface
    is_inside = has_volume(interaction.material) & (surface.facing < 0)
    return np.where(is_inside, saturate(surface.transmission * (1 - surface.metallic)), np.float32(0))


def compute_glass_transmittance(interaction: SurfaceInteraction) -> Array:
    """For a shadow ray, which is not refracted. `surface.depth` is its distance from the previous surface."""
    stages, surface = interaction.stages, interaction.surface
    if (entry_share := compute_transmitted_share(stages.lighting, surface.replace(occlusion=1.0))) is None:
        return BLACK
    absorption = evaluate_stage(stages.refraction, "compute_absorption", surface.position, 3, surface)
    return lerp(entry_share, np.exp(-absorption * np.maximum(surface.depth, 0)), compute_exit_share(interaction))


def compute_scattered_transmittance(interaction: SurfaceInteraction) -> Array:
    """Diffuse transmission along a shadow ray. The light spreads, so its share is the form factor of a disc.

    The disc has the area of a square whose diagonal is the object's size, and lies `surface.depth` away.
    """
    lighting, surface = interaction.stages.lighting, interaction.surface.replace(occlusion=1.0)

    def shade_with(light: Array) -> Array:
        def get_diffuse(normal: Array) -> Array:
            return np.where(dot(normal, surface.normal) < 0, light, BLACK)

        return _shade_indirect(lighting, surface, get_diffuse, lambda point: BLACK)

    radius_squared = interaction.get_model().size ** 2 / (2 * np.pi)
    form_factor = radius_squared / np.maximum(radius_squared + surface.depth**2, 1e-30)
    # A solid's tint applies once, on its outside.
    is_inside = has_volume(interaction.material) & (surface.facing < 0) & (surface.diffuse_transmission > 0)
    scattered = saturate(shade_with(_WHITE) - shade_with(BLACK)) * form_factor
    return np.where(is_inside, 1 - surface.transmission if "transmission" in surface else ONE, scattered)
