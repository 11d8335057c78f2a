"""The law that compares the two backends. Its docstring is its description."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ndotl.backends import evaluate_on_backend
from ndotl.ir import TraceError
from ndotl.shading import Array
from ndotl.testing.conditioning import measure_rounding_sensitivity
from ndotl.testing.draw_state import DrawBindings
from ndotl.testing.errors import LawSkipped, MalformedStageError
from ndotl.testing.input_domains import StageArrays
from ndotl.testing.property_check import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, PropertyCheck, Violation
from ndotl.testing.spec_types import ResultSpecs

_MAX_ROUNDING_MISMATCH_FRACTION = 0.01  # a step function mismatches in isolated cases, and a hash in many


def check_compiled_agrees(check: PropertyCheck) -> Iterator[Violation]:
    """The compiled backend gives the same results as NumPy."""
    setup = check.setup
    result_specs = {name: spec for name, spec in setup.result_specs.items() if spec.is_traced}
    if not result_specs:
        return
    kernel = partial(_compute_all_results, result_specs, tuple(check.arrays))
    arrays, inputs = list(check.arrays.values()), (setup.stage, setup.fixtures, setup.bindings)
    try:
        compiled = evaluate_on_backend(kernel, *arrays, inputs=inputs)
    except TraceError as error:
        raise LawSkipped(f"runs on NumPy, which is slower: {error}") from error
    except Exception as error:
        raise MalformedStageError(f"compiling it raises {type(error).__name__}: {error}") from error
    reference = np.concatenate([check.results[name] for name in result_specs], axis=-1)
    difference = np.abs(compiled - reference)
    is_amplified_rounding = difference > RELATIVE_TOLERANCE * np.abs(reference) + ABSOLUTE_TOLERANCE
    if is_amplified_rounding.any():
        is_amplified_rounding &= difference <= 4 * measure_rounding_sensitivity(kernel, arrays, inputs)
    column_offsets = np.cumsum([spec.width for spec in result_specs.values()])[:-1]
    violations, ill_conditioned_names = [], []
    for name, columns in zip(result_specs, np.split(np.arange(reference.shape[-1]), column_offsets), strict=True):
        actual, expected, is_rounding = compiled[:, columns], reference[:, columns], is_amplified_rounding[:, columns]
        mismatches = check.find_mismatches(name, actual, expected) | (np.isnan(actual) & np.isfinite(expected))
        template = "{name} is {} when compiled, but {} on NumPy"
        violations.append(Violation(mismatches & ~is_rounding, name, template, actual, expected))
        if (mismatches & is_rounding).any() or is_rounding.any(axis=-1).mean() > _MAX_ROUNDING_MISMATCH_FRACTION:
            ill_conditioned_names.append(name)
    if ill_conditioned_names and not any(len(violation.rows) for violation in violations):
        max_difference = difference[is_amplified_rounding].max()
        raise LawSkipped(
            f"{ill_conditioned_names[0]} is ill-conditioned: it amplifies the last bits of a function such as sin, "
            f"as frac(sin(x) * 43758.5453) does, so the backends differ by up to {max_difference:.2g}; "
            "for reproducible noise, hash integers"
        )
    yield from violations


def _compute_all_results(
    result_specs: ResultSpecs, names: tuple[str, ...], stage: Any, fixtures: Any, bindings: DrawBindings, *arrays: Array
) -> Array:
    """Concatenates the results, so that they compile as one kernel."""

    def concatenate_results(lanes: StageArrays) -> Array:
        zero = np.zeros_like(lanes[names[0]][..., :1])
        columns = [
            zero + np.zeros(spec.width, np.float32) + spec.compute_value(stage, lanes, fixtures)
            for spec in result_specs.values()
        ]
        return np.concatenate(columns, axis=-1)

    try:
        return bindings.evaluate(concatenate_results, dict(zip(names, arrays, strict=True)))
    except Exception as error:  # it ran on real arrays, so the renderer would fall back to NumPy
        raise TraceError(f"{type(error).__name__}: {error}") from error
