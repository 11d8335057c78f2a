"""The stage kinds that each law applies to, in the order that the laws are tested."""

from collections.abc import Callable, Iterable

from ndotl.stages.kinds import KINDS
from ndotl.testing import backend_laws, laws, lighting_laws
from ndotl.testing.property_check import Law, PropertyCheck, Violation

_ALL_KINDS = " ".join(KINDS)
_TRACED_KINDS = " ".join(kind for kind in KINDS if kind != "shadow_map")
_UNSIGNED_KINDS = "surface lights lighting attenuation cone ambient refraction shadow fog tonemap program effect"


def _define_law(test: Callable[[PropertyCheck], Iterable[Violation]], default: str = "", optional: str = "") -> Law:
    """`default` and `optional` are space-separated kinds. The law's name is that of `test` without "check_"."""
    name = test.__name__.removeprefix("check_")
    return Law(name, test.__doc__ or "", test, tuple(default.split()), tuple(optional.split()))


LAWS = {
    law.name: law
    for law in (
        _define_law(laws.check_well_formed, _ALL_KINDS),
        _define_law(laws.check_batch_independent, _ALL_KINDS),
        _define_law(laws.check_finite, _ALL_KINDS),
        _define_law(laws.check_never_negative, _UNSIGNED_KINDS, "blend"),
        _define_law(laws.check_at_most_one, "cone shadow fog tonemap", "attenuation"),
        _define_law(lighting_laws.check_linear_in_light, "lighting"),
        _define_law(lighting_laws.check_attenuated, "lighting"),
        _define_law(lighting_laws.check_rotation_invariant, "lighting"),
        _define_law(lighting_laws.check_dark_from_behind, "lighting"),
        _define_law(lighting_laws.check_no_highlight_from_behind, "lighting"),
        _define_law(lighting_laws.check_stops_at_terminator, optional="lighting"),
        _define_law(lighting_laws.check_reciprocal, optional="lighting"),
        _define_law(lighting_laws.check_energy_conserving, optional="lighting"),
        _define_law(laws.check_never_rising, "attenuation cone fog"),
        _define_law(laws.check_zero_beyond_reach, "attenuation cone"),
        _define_law(laws.check_unit_normal, "vertex interpolation surface", "program"),
        _define_law(laws.check_upright_normal, "vertex"),
        _define_law(laws.check_valid_triangles, "raster"),
        _define_law(laws.check_weights_sum_to_one, "interpolation"),
        _define_law(laws.check_flat_stays_flat, "interpolation"),
        _define_law(laws.check_keeps_full_light_and_shadow, "shadow"),
        _define_law(laws.check_alpha_in_range, "effect", "blend program"),
        _define_law(laws.check_order_independent, optional="blend"),
        _define_law(laws.check_keeps_order, "tonemap"),
        _define_law(backend_laws.check_compiled_agrees, _TRACED_KINDS),
    )
}
