"""The laws of every stage kind but lighting. Each function's docstring is its law's description."""

from collections.abc import Iterator

import numpy as np

from ndotl.shading import Array, length, normalize
from ndotl.testing import fixtures, stage_inputs
from ndotl.testing.errors import MalformedStageError, translate_stage_errors
from ndotl.testing.property_check import ABSOLUTE_TOLERANCE, PropertyCheck, Violation


def check_well_formed(check: PropertyCheck) -> Iterator[Violation]:
    """It raises no exception, does not modify its inputs and returns arrays of the expected shape."""
    _ = check.results
    yield from ()


def check_batch_independent(check: PropertyCheck) -> Iterator[Violation]:
    """It is deterministic, and a case's result does not depend on the other cases in its batch."""
    for name, first in check.results.items():
        second = check.compute_result(name)
        template = "{name} is {} and then {} for the same case; keep no state, and draw no random numbers"
        mismatches = ~np.isclose(second, first, atol=ABSOLUTE_TOLERANCE, equal_nan=True)
        if mismatches.any():
            yield Violation(mismatches, name, template, first, second)
            return
    # Large batches have similar sums and extrema, and many cases are black, so 20 cases also run singly.
    all_rows = np.arange(len(check))
    for rows in filter(len, [all_rows[::-1], all_rows[1::3], *all_rows[:60:3, None]]):
        subset = check.select_rows(rows)
        for name, expected in check.results.items():
            actual = np.array(expected)
            actual[rows] = subset.compute_result(name)
            mismatches = check.find_mismatches(name, actual, expected) | (np.isnan(actual) != np.isnan(expected))
            template = "{name} is {} in one batch but {} in another; sum and normalise with axis=-1"
            if mismatches.any():
                yield Violation(mismatches, name, template, expected, actual)
                return


def check_finite(check: PropertyCheck) -> Iterator[Violation]:
    """No result is NaN or infinite, even where vectors are perpendicular, equal or opposite."""
    for name, value in check.results.items():
        yield Violation(~np.isfinite(value), name, "{name} is {}", value)


def check_never_negative(check: PropertyCheck) -> Iterator[Violation]:
    """No colour, weight or fraction of light is below 0."""
    for name, value in check.results.items():
        if not check.setup.result_specs[name].is_signed:
            yield Violation(value < -ABSOLUTE_TOLERANCE, name, "{name} is {}, which is below 0", value)


def check_at_most_one(check: PropertyCheck) -> Iterator[Violation]:
    """No result is above 1."""
    for name, value in check.results.items():
        yield Violation(value > 1 + ABSOLUTE_TOLERANCE, name, "{name} is {}, which is above 1", value)


def check_never_rising(check: PropertyCheck) -> Iterator[Violation]:
    """The result does not increase with distance, or with the angle from a spot light's axis."""
    ((name, near),) = check.results.items()
    key = "depth" if check.setup.stage.kind == "fog" else "normalized_distance"
    for step in (0.5, 0.1, 0.01):
        distance = check.cases[key] + step * (check.cases[key] if key == "depth" else 1)
        far = check.replace_inputs(**{key: distance}).compute_result(name)
        template = "{name} is {}, but rises to {} with " + check.spec.inputs[key].template
        yield Violation(far > near + ABSOLUTE_TOLERANCE * (1 + np.abs(near)), name, template, near, far, distance)


def check_zero_beyond_reach(check: PropertyCheck) -> Iterator[Violation]:
    """It is 0 beyond the light's range or angle, where the renderer would otherwise cut it off at an edge."""
    ((name, factor),) = check.results.items()
    is_outside = check.cases["normalized_distance"] > 1.001
    yield Violation(is_outside & (np.abs(factor) > ABSOLUTE_TOLERANCE), name, "{name} is {}, not 0", factor)


def check_unit_normal(check: PropertyCheck) -> Iterator[Violation]:
    """The normal has length 1."""
    for name, value in check.results.items():
        if name.startswith("the normal"):
            yield Violation(np.abs(length(value) - 1) > 1e-3, name, "{name} is {}, of length {}", value, length(value))


def check_upright_normal(check: PropertyCheck) -> Iterator[Violation]:
    """The normal stays perpendicular to the surface and points outward, under any scale or mirroring."""
    actual = normalize(check.results["the normal"])
    expected = normalize(stage_inputs.build_transform(check.arrays).normal(check.arrays["vertex.normal"]))
    template = "{name} points along {}, but the surface faces {}"
    yield Violation(length(actual - expected) > 1e-3, "the normal", template, actual, expected)


def check_valid_triangles(check: PropertyCheck) -> Iterator[Violation]:
    """`assemble` returns only valid vertex indices, for meshes of triangles, lines and points."""
    for mesh_name, mesh in fixtures.make_meshes().items():
        subject = f"`assemble` of {mesh_name}"
        with translate_stage_errors(subject):
            assembly, vertex_count = check.setup.stage.assemble(mesh), len(mesh.positions)
            limits = (assembly.triangles, vertex_count + len(assembly.anchors)), (assembly.anchors, vertex_count)
        for indices, limit in limits:
            if len(invalid := indices[(indices < 0) | (indices >= limit)]):
                raise MalformedStageError(f"{subject} has the vertex index {invalid[0]}, expected 0 to {limit - 1}")
    yield from ()


def check_weights_sum_to_one(check: PropertyCheck) -> Iterator[Violation]:
    """The barycentric weights sum to 1, so a constant attribute stays constant."""
    weights = check.results["`weights`"]
    total = weights.sum(axis=-1, keepdims=True)
    template = "{name} is {}, which sums to {}"
    yield Violation(np.abs(total - 1) > ABSOLUTE_TOLERANCE, "`weights`", template, weights, total)


def check_flat_stays_flat(check: PropertyCheck) -> Iterator[Violation]:
    """Where the vertex normals equal the face normal, so does every fragment's."""
    actual, expected = check.results["the normal"], check.cases["normal"]
    mismatches = (check.cases["vertex_normal_angle"] == 0) & (length(actual - expected) > 1e-3)
    yield Violation(mismatches, "the normal", "{name} is {}, not {}", actual, expected)


def check_keeps_full_light_and_shadow(check: PropertyCheck) -> Iterator[Violation]:
    """It returns 1 where every texel is lit, and 0 where none is."""
    actual, edge = check.results["`visibility`"], check.cases["edge"]
    is_uniform, expected = ~edge[:, :2].any(axis=-1, keepdims=True), (edge[:, 2:] > 0) * 1.0
    mismatches = is_uniform & (np.abs(actual - expected) > ABSOLUTE_TOLERANCE)
    yield Violation(mismatches, "`visibility`", "{name} is {}, not {}", actual, expected)


def check_alpha_in_range(check: PropertyCheck) -> Iterator[Violation]:
    """Alpha stays between 0 and 1."""
    for name, value in check.results.items():
        if check.setup.result_specs[name].has_alpha:
            alpha = value[:, 3:]
            yield Violation(np.abs(alpha - 0.5) > 0.5 + ABSOLUTE_TOLERANCE, name, "{name} has an alpha of {}", alpha)


def check_order_independent(check: PropertyCheck) -> Iterator[Violation]:
    """Two draws give the same colour in either order."""

    def blend_colors(source: Array, destination: Array) -> Array:
        arrays = {"source": source, "destination": fixtures.make_read_only(destination)}
        return check.compute_result("`combine`", arrays)

    source, destination = check.arrays["source"], check.arrays["destination"]
    other = fixtures.make_read_only(np.broadcast_to([0.25, 0.5, 0.75, 0.5], source.shape))
    source_first = blend_colors(other, blend_colors(source, destination))
    source_last = blend_colors(source, blend_colors(other, destination))
    template = "drawing (0.25, 0.5, 0.75, 0.5) after the source gives {}, but before it gives {}"
    mismatches = check.find_mismatches("`combine`", source_first, source_last)
    yield Violation(mismatches, "`combine`", template, source_first, source_last)


def check_keeps_order(check: PropertyCheck) -> Iterator[Violation]:
    """It is monotonic: a brighter grey never maps to a darker one."""
    is_grey = np.ptp(check.cases["hue"], axis=-1, keepdims=True) == 0
    for ratio in (2, 1.1):
        brightness = check.cases["brightness"] * ratio
        dim, bright = check.results["`map`"], check.replace_inputs(brightness=brightness).compute_result("`map`")
        template = "{name} is {}, but falls to {} at a brightness of {}"
        yield Violation(is_grey & (bright < dim - ABSOLUTE_TOLERANCE), "`map`", template, dim, bright, brightness)
