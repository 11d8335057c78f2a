"""The laws of lighting stages. Each function's docstring is its law's description."""

from collections.abc import Iterator

import numpy as np

from ndotl.shading import Array, dot, vector
from ndotl.testing.errors import LawSkipped
from ndotl.testing.property_check import ABSOLUTE_TOLERANCE, PropertyCheck, Violation

_DIRECT = "`direct`"


def check_linear_in_light(check: PropertyCheck) -> Iterator[Violation]:
    """A black light adds nothing, and two coincident lights equal one light with the sum of their colours."""
    color, direct = check.cases["light_color"], check.results[_DIRECT]
    is_black = (color == 0).all(axis=-1, keepdims=True)
    yield Violation(is_black & (np.abs(direct) > ABSOLUTE_TOLERANCE), _DIRECT, "{name} is {}, not 0", direct)
    for subject, other in ("two such lights", color), ("this light and one of colour (0, 1, 2)", np.array([0, 1, 2])):
        total = direct + check.replace_inputs(light_color=other).compute_result(_DIRECT)
        merged = check.replace_inputs(light_color=color + other)
        expected = merged.compute_result(_DIRECT)
        template = subject + " add up to {}, but one light as bright as both gives {}"
        yield Violation(merged.find_mismatches(_DIRECT, total, expected), _DIRECT, template, total, expected)


def check_attenuated(check: PropertyCheck) -> Iterator[Violation]:
    """A light with a distance or shadow attenuation of 0 adds the same as a black one."""
    direct, expected = check.results[_DIRECT], check.replace_inputs(light_color=0).compute_result(_DIRECT)
    is_unlit = check.cases["attenuation"] * check.cases["shadow"] == 0
    template = "{name} is still {}; `light.radiance` includes the attenuation, and `light.color` does not"
    yield Violation(is_unlit & (np.abs(direct - expected) > ABSOLUTE_TOLERANCE), _DIRECT, template, direct)


def check_rotation_invariant(check: PropertyCheck) -> Iterator[Violation]:
    """Rotating the surface, the light, the eye and the sky together does not change the result."""
    if check.setup.surface_stage is not None:
        raise LawSkipped(f"it reads values that the surface stage {type(check.setup.surface_stage).__name__} adds")
    _skip_if_camera_is_read(check)
    canonical = check.replace_inputs(normal=[0, 0, 1], tangent_angle=0)
    for name, rotated in check.results.items():
        expected = canonical.compute_result(name)
        mismatches = check.find_mismatches(name, expected, rotated) & canonical.find_mismatches(name, rotated, expected)
        template = "{name} is {}, but {} once everything is rotated to put the normal along +Z and the tangent along +X"
        yield Violation(mismatches, name, template, rotated, expected)


def _skip_if_camera_is_read(check: PropertyCheck) -> None:
    """The camera is uniform over a batch, so it cannot follow each case's `surface.view`."""
    _ = check.results
    if "camera" in check.setup.bindings.dependencies:
        raise LawSkipped("it reads the camera's uniforms, which are the same in every case")


def check_dark_from_behind(check: PropertyCheck) -> Iterator[Violation]:
    """A light directly behind the surface adds nothing. Wrap lighting may still extend past the terminator."""
    return _check_unlit(check, check.cases["light_angle"] == 180)


def check_stops_at_terminator(check: PropertyCheck) -> Iterator[Violation]:
    """A light anywhere below the surface's horizon adds nothing."""
    return _check_unlit(check, check.cases["light_angle"] > 90.01)


def _check_unlit(check: PropertyCheck, mask: Array) -> Iterator[Violation]:
    direct = check.results[_DIRECT]
    yield Violation(
        mask & _is_opaque(check) & (direct > _compute_tolerance(check)), _DIRECT, "{name} is {}, not 0", direct
    )


def check_no_highlight_from_behind(check: PropertyCheck) -> Iterator[Violation]:
    """A light below the surface's horizon makes no highlight: its contribution is view-independent."""
    direct, expected = check.results[_DIRECT], check.replace_inputs(view_angle=0).compute_result(_DIRECT)
    has_highlight = (check.cases["light_angle"] > 90.01) & (np.abs(direct - expected) > _compute_tolerance(check))
    template = "{name} is {}, but {} with the eye along the normal; mask highlights where N·L ≤ 0"
    yield Violation(has_highlight & _is_opaque(check), _DIRECT, template, direct, expected)


def _is_opaque(check: PropertyCheck) -> Array:
    return check.cases.get("transmission", 0) + check.cases.get("diffuse_transmission", 0) == 0


def _compute_tolerance(check: PropertyCheck) -> Array:
    return 1e-4 * (1 + check.arrays["light.radiance"])


def check_reciprocal(check: PropertyCheck) -> Iterator[Violation]:
    """Swapping the light and the eye does not change the BRDF, `direct` over N·L (Helmholtz reciprocity)."""
    _skip_if_camera_is_read(check)
    cases = check.cases
    swapped = check.replace_inputs(
        light_angle=cases["view_angle"], light_azimuth=cases["view_azimuth"],
        view_angle=cases["light_angle"], view_azimuth=cases["light_azimuth"],
    )  # fmt: skip
    n_dot_l, n_dot_v = np.cos(np.radians(cases["light_angle"])), np.cos(np.radians(cases["view_angle"]))
    brdf, swapped_brdf = check.results[_DIRECT] / n_dot_l, swapped.compute_result(_DIRECT) / n_dot_v
    min_cosine = np.minimum(n_dot_l, n_dot_v)
    mismatches = check.find_mismatches(_DIRECT, swapped_brdf, brdf, scale=1 / np.maximum(min_cosine, 0.02))
    template = "{name} over N·L is {}, but {} with the light and the eye swapped"
    yield Violation((min_cosine > 0.02) & mismatches, _DIRECT, template, brdf, swapped_brdf)


def check_energy_conserving(check: PropertyCheck) -> Iterator[Violation]:
    """Under a uniform white sky the surface is no brighter than the sky, to within 2% (the white furnace test)."""
    subset = check.select_rows(slice(32))
    # The quadrature would undersample sharper lobes and more grazing views.
    is_resolved = (subset.cases["roughness"] >= 0.1) & (subset.cases["view_angle"] <= 80)
    angles, azimuths, solid_angles = _sample_hemisphere(subset.cases["view_angle"])
    samples = subset.select_rows(np.repeat(np.arange(len(subset)), solid_angles.shape[1])).replace_inputs(
        light_angle=angles.reshape(-1, 1), light_azimuth=azimuths.reshape(-1, 1), view_azimuth=0,
        light_color=1, attenuation=1, shadow=1,
    )  # fmt: skip
    reflectance = np.sum(samples.compute_result(_DIRECT).reshape(len(subset), -1, 3) * solid_angles, axis=1) / np.pi
    template = "the surface reflects {} of a uniform white sky, which is above 1"
    yield Violation(is_resolved & (reflectance > 1.02), _DIRECT, template, reflectance)


def _sample_hemisphere(view_angle: Array, polar_count: int = 48, azimuth_count: int = 24) -> tuple[Array, Array, Array]:
    """Returns light angles, azimuths and solid angles, from half vectors that are densest near the normal."""
    polar_index, azimuth_index = ((index.reshape(-1, 1) + 0.5) for index in np.mgrid[:polar_count, :azimuth_count])
    theta, phi = np.pi / 2 * (polar_index / polar_count) ** 3, 2 * np.pi * azimuth_index / azimuth_count
    half_solid_angle = np.sin(theta) * (3 * theta / polar_index) * (2 * np.pi / azimuth_count)
    half = vector(np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta))
    view = vector(np.sin(np.radians(view_angle)), 0, np.cos(np.radians(view_angle)))[:, None]
    x, y, z = np.split(2 * dot(view, half) * half - view, 3, axis=-1)
    sines = np.hypot(x, y)
    angles, azimuths = np.arctan2(sines, z), np.arctan2(y, x)
    angles, azimuths = np.degrees(angles), np.degrees(azimuths)
    return angles, azimuths, 4 * np.maximum(dot(view, half), 0) * half_solid_angle
