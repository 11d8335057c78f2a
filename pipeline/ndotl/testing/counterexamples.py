"""Finds, shrinks and formats the cases that break a law."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.testing.errors import LawSkipped
from ndotl.testing.input_domains import format_value
from ndotl.testing.property_check import Law, PropertyCheck, StageSetup
from ndotl.testing.spec_types import ResultSpec


@dataclass(frozen=True)
class Counterexample:
    check: PropertyCheck  # of one case
    result_spec: ResultSpec
    message: str

    @property
    def located_message(self) -> str:
        location = self.result_spec.location
        return f"{self.message} (at {location})" if location else self.message


def find_counterexample(law: Law, check: PropertyCheck) -> Counterexample | None:
    """Returns the first case in the batch that breaks the law."""
    violations = [violation for violation in law.test(check) if len(violation.rows)]
    if not violations:
        return None
    first = min(violations, key=lambda violation: violation.rows[0])
    result_spec = check.setup.result_specs[first.result_name]
    return Counterexample(check.select_rows(first.rows[:1]), result_spec, first.format_message(int(first.rows[0])))


def shrink_counterexample(law: Law, counterexample: Counterexample) -> Counterexample:
    """Gives each input in turn its simplest value that still breaks the law, until a fixed point."""
    domains = sorted(counterexample.check.input_domains.items(), key=lambda item: item[1].always_reported)
    previous = None
    while counterexample is not previous:
        previous = counterexample
        for name, domain in domains:
            if len(values := domain.list_shrink_candidates(counterexample.check.cases[name][0])):
                candidates = counterexample.check.select_rows(np.zeros(len(values), int))
                with suppress(LawSkipped):  # the law does not apply to these candidates
                    simpler = find_counterexample(law, candidates.replace_inputs(**{name: values}))
                    counterexample = simpler or counterexample
    return counterexample


def format_counterexample(counterexample: Counterexample, overrides: dict[str, Any]) -> str:
    """Omits the parameters and inputs that have their default values."""
    check, format_inputs = counterexample.check, counterexample.result_spec.format_inputs
    conditions = _format_settings(overrides, check.setup)
    for name, domain in check.input_domains.items():
        value = check.cases[name][0]
        if domain.always_reported or (value != domain.edge_values[0]).any():
            conditions.append(domain.template.format(format_value(value)))
    prefix = f"With {_join_conditions(conditions)}" if conditions else "With the default inputs"
    sentences = [f"{prefix}, {counterexample.located_message}."]
    if format_inputs:
        sentences.append(format_inputs(check.arrays))
    if assumptions := check.setup.draw_state.format_assumptions():
        sentences.append(f"This assumes {assumptions}, with generated values from 0 to 1.")
    return " ".join(filter(None, sentences))


def format_error(error: Exception, overrides: dict[str, Any], setup: StageSetup) -> str:
    settings = _format_settings(overrides, setup)
    return f"With {_join_conditions(settings)}, {error}" if settings else str(error)


def _format_settings(overrides: dict[str, Any], setup: StageSetup) -> list[str]:
    settings = overrides | ({"scene.time": setup.draw_state.time} if setup.draw_state.time else {})
    return [f"`{name}: {_format_yaml_value(value)}`" for name, value in settings.items()]


def _join_conditions(conditions: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(conditions[:-1]), conditions[-1]]))


def _format_yaml_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(list(value) if isinstance(value, tuple) else getattr(value, "name", value))
