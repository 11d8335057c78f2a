"""Laws, and the evaluation of a stage on a batch of test cases."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ndotl.shading import Array
from ndotl.testing.draw_state import DrawBindings, DrawState
from ndotl.testing.errors import MalformedStageError, translate_stage_errors
from ndotl.testing.extension_inputs import EXTENSION_INPUTS
from ndotl.testing.fixtures import make_read_only
from ndotl.testing.input_domains import CaseBatch, InputDomain, StageArrays, format_value
from ndotl.testing.spec_types import ResultSpecs, StageSpec
from ndotl.testing.stage_specs import STAGE_SPECS

ABSOLUTE_TOLERANCE = 1e-5  # how far float32 rounding may exceed a bound such as 0 or 1
RELATIVE_TOLERANCE = 1e-3

_DISCRETE_ARRAYS = "light.type", "layers", "surface.facing"


class Violation:
    """The rows in which a result breaks a law. `template` has {name} for `result_name`, and a {} for each value."""

    def __init__(self, mask: Array, result_name: str, template: str, *values: Array) -> None:
        self.rows = np.flatnonzero(np.any(mask, axis=-1))
        self.result_name, self._template, self._values = result_name, template, values

    def format_message(self, row: int) -> str:
        return self._template.format(*(format_value(value[row]) for value in self._values), name=self.result_name)


@dataclass(frozen=True)
class Law:
    """A property that holds in every case, for stages of some kinds."""

    name: str
    description: str
    test: Callable[[PropertyCheck], Iterable[Violation]]
    default_kinds: tuple[str, ...] = ()  # tested unless the stage's `waives` names it
    optional_kinds: tuple[str, ...] = ()  # tested if the stage's `obeys` names it


@dataclass(frozen=True)
class StageSetup:
    """A stage with everything that is the same for all of its cases."""

    stage: Any
    draw_state: DrawState = field(default_factory=DrawState)
    surface_stage: Any = None  # that adds the values which a lighting stage reads

    @cached_property
    def bindings(self) -> DrawBindings:
        return self.draw_state.bind_stage(self.stage, STAGE_SPECS[self.stage.kind].has_derivatives)

    @property
    def result_specs(self) -> ResultSpecs:
        return self._results_and_fixtures[0]

    @property
    def fixtures(self) -> Any:
        return self.surface_stage or self._results_and_fixtures[1]

    @cached_property
    def _results_and_fixtures(self) -> tuple[ResultSpecs, Any]:
        with translate_stage_errors(f"the {self.stage.kind}"):
            return STAGE_SPECS[self.stage.kind].build_results(self.stage, self.draw_state)


@dataclass(frozen=True)
class PropertyCheck:
    """A stage and a batch of cases."""

    setup: StageSetup
    cases: CaseBatch

    def __len__(self) -> int:
        return len(next(iter(self.cases.values())))

    @property
    def spec(self) -> StageSpec:
        return STAGE_SPECS[self.setup.stage.kind]

    @property
    def input_domains(self) -> dict[str, InputDomain]:
        return self.spec.inputs | {name: domain for name, domain in EXTENSION_INPUTS.items() if name in self.cases}

    @cached_property
    def arrays(self) -> StageArrays:
        return {name: make_read_only(array) for name, array in self.spec.build_arrays(self.cases).items()}

    @cached_property
    def results(self) -> dict[str, Array]:
        return {name: self.compute_result(name) for name in self.setup.result_specs}

    def replace_setup(self, **changes: Any) -> PropertyCheck:
        return replace(self, setup=replace(self.setup, **changes))

    def replace_inputs(self, **inputs: Any) -> PropertyCheck:
        changes = {name: np.broadcast_to(value, self.cases[name].shape) for name, value in inputs.items()}
        return replace(self, cases=self.cases | changes)

    def select_rows(self, rows: Any) -> PropertyCheck:
        return replace(self, cases={name: values[rows] for name, values in self.cases.items()})

    def compute_result(self, name: str, arrays: StageArrays | None = None) -> Array:
        """Returns the result `name`, with a row for each case."""
        setup, result_spec = self.setup, self.setup.result_specs[name]
        with translate_stage_errors(name):
            value = setup.bindings.evaluate(
                lambda lanes: result_spec.compute_value(setup.stage, lanes, setup.fixtures), arrays or self.arrays
            )
            if value is None:
                raise MalformedStageError(f"{name} is None; is a `return` missing?")
            value = np.asarray(value, np.float32)
        try:
            return np.broadcast_to(value, (len(self), result_spec.width))
        except ValueError:
            shape = ", ".join("N" if length in (len(self), 3 * len(self)) else str(length) for length in value.shape)
            raise MalformedStageError(
                f"{name} has the shape ({shape}) for N cases, expected (N, {result_spec.width}); "
                "a scalar keeps a last axis of 1, as `dot` and `keepdims=True` give it"
            ) from None

    def find_mismatches(self, name: str, actual: Array, expected: Array, scale: Array = 1.0) -> Array:
        """Masks differences that rounding does not explain. Both values are the result `name` times at most `scale`."""
        excess = np.abs(actual - expected) - (RELATIVE_TOLERANCE * np.abs(expected) + ABSOLUTE_TOLERANCE * scale)
        if np.any(excess > 0):  # at a step or on a sharp highlight, an input's last digit matters
            excess = excess - 4 * scale * self._measure_input_sensitivity(name)
        return excess > 0

    def _measure_input_sensitivity(self, name: str) -> Array:
        generator, baseline = np.random.default_rng(0), self.compute_result(name)
        changes = []
        for _ in range(4):
            offsets = {
                key: 1e-6 * generator.normal(size=array.shape[1]) * np.abs(array).max(axis=-1, keepdims=True)
                for key, array in self.arrays.items()
                if key not in _DISCRETE_ARRAYS
            }
            for sign in (1, -1):
                perturbed = {key: make_read_only(self.arrays[key] + sign * offset) for key, offset in offsets.items()}
                changes.append(np.abs(self.compute_result(name, self.arrays | perturbed) - baseline))
        return np.nan_to_num(np.fmax.reduce(changes))
