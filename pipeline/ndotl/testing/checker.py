"""Tests a stage against its laws."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from ndotl.errors import format_suggestion
from ndotl.stages.kinds import Stage
from ndotl.stages.registry import coerce_to_tuple
from ndotl.testing import counterexamples
from ndotl.testing.catalog import LAWS
from ndotl.testing.draw_state import DrawState
from ndotl.testing.errors import LawSkipped, MalformedStageError, translate_stage_errors
from ndotl.testing.extension_inputs import EXTENSION_INPUTS
from ndotl.testing.input_domains import CaseBatch, make_batch
from ndotl.testing.input_inference import infer_draw_state
from ndotl.testing.property_check import Law, PropertyCheck, StageSetup
from ndotl.testing.stage_parameters import generate_variations, instantiate_stage
from ndotl.testing.stage_specs import STAGE_SPECS

_PREREQUISITE_LAWS = "well_formed", "batch_independent"  # if one is broken, other counterexamples would mislead
_NONZERO_TIMES = 100.0, 0.7  # in seconds
_INFERENCE_ROW_COUNT = 7  # not a likely component count, so a misplaced batch axis does not broadcast


@dataclass(frozen=True)
class Outcome:
    """The result of testing one law."""

    law: str
    status: Literal["holds", "broken", "waived", "untried"]
    words: str = ""  # the counterexample, the reason for "untried", or the inputs that `well_formed` assumed


class _Trial(NamedTuple):
    overrides: dict[str, Any]  # the parameters that differ from their defaults
    check: PropertyCheck


def check_laws(
    stage: Stage | type[Stage],
    cases: CaseBatch | None = None,
    *,
    surfaces: Iterable[type[Stage]] = (),
    plugins: Iterable[Any] = (),
    allow_waivers: bool = True,
) -> list[Outcome]:
    """Tests a class over a range of its parameters, or an instance with its own. The cases are seeded.

    `cases`, from `strategies.cases`, replaces the default batch. `surfaces` are the surface stages that may add values
    which a lighting stage reads. `plugins` are modules or `.py` files with data channels that an effect reads.
    Without `allow_waivers`, the laws in the stage's `waives` are tested too.
    """
    applicable_laws = [law for law in LAWS.values() if stage.kind in law.default_kinds + law.optional_kinds]
    if message := _find_declaration_error(stage, [law.name for law in applicable_laws]):
        return [Outcome("well_formed", "broken", message)]
    outcomes = []
    with np.errstate(all="ignore"):
        try:
            trials = list(_generate_trials(stage, cases, tuple(surfaces), DrawState(plugins=coerce_to_tuple(plugins))))
        except LawSkipped as reason:
            return [Outcome("well_formed", "untried", str(reason))]
        except MalformedStageError as error:
            return [Outcome("well_formed", "broken", f"{error}.")]
        for law in applicable_laws:
            if allow_waivers and law.name in stage.waives:
                outcomes.append(Outcome(law.name, "waived"))
            elif stage.kind in law.default_kinds or law.name in stage.obeys:
                outcomes.append(_test_law(law, trials))
                if law.name in _PREREQUISITE_LAWS and outcomes[-1].status == "broken":
                    break
    return outcomes


def assert_laws(
    stage: Stage | type[Stage],
    cases: CaseBatch | None = None,
    *,
    surfaces: Iterable[type[Stage]] = (),
    plugins: Iterable[Any] = (),
    allow_waivers: bool = True,
) -> None:
    """Calls `check_laws`, and raises AssertionError with a counterexample for each broken law."""
    __tracebackhide__ = True
    name = (stage if isinstance(stage, type) else type(stage)).__name__
    outcomes = check_laws(stage, cases, surfaces=surfaces, plugins=plugins, allow_waivers=allow_waivers)
    if outcomes[0].status == "untried":
        raise AssertionError(f"{name} could not be tested: {outcomes[0].words}")
    broken = [outcome for outcome in outcomes if outcome.status == "broken"]
    if broken:
        raise AssertionError("\n".join(f"{name} breaks {outcome.law}. {outcome.words}" for outcome in broken))


def _find_declaration_error(stage: Stage | type[Stage], law_names: list[str]) -> str | None:
    for attribute, names in ("obeys", stage.obeys), ("waives", stage.waives):
        if not isinstance(names, tuple | list | set | frozenset):
            return f"`{attribute}` must be a tuple of law names, such as ({names!r},) with its comma."
        for name in names:
            if name not in law_names:
                suggestion = format_suggestion(name, law_names)
                return f"`{attribute}` names '{name}', which is not a law of {stage.kind} stages; {suggestion}."
    return None


@cache
def _make_default_cases(kind: str, seed: int) -> CaseBatch:
    spec = STAGE_SPECS[kind]
    return make_batch(spec.inputs, seed, spec.case_count // 8 if seed else spec.case_count)


def _generate_instances(stage: Stage | type[Stage]) -> list[tuple[dict[str, Any], Stage | None]]:
    if not isinstance(stage, type):
        return [({}, stage)]
    with translate_stage_errors("the constructor"):
        return [(overrides, instantiate_stage(stage, overrides)) for overrides in generate_variations(stage)]


def _generate_trials(
    stage: Stage | type[Stage], cases: CaseBatch | None, surfaces: tuple[type[Stage], ...], draw_state: DrawState
) -> Iterator[_Trial]:
    """Yields each parameter variation at time 0, and the defaults at other times if the stage may read the time."""
    for seed, (overrides, instance) in enumerate(_generate_instances(stage)):
        if instance is None:
            continue
        check = PropertyCheck(StageSetup(instance, draw_state), cases or _make_default_cases(stage.kind, seed))
        try:
            check = replace(check, setup=_infer_setup(check.select_rows(slice(_INFERENCE_ROW_COUNT)), surfaces))
        except MalformedStageError as error:
            raise MalformedStageError(counterexamples.format_error(error, overrides, check.setup)) from error
        yield _Trial(overrides, check)
        if not overrides and stage.kind == "lighting":
            yield from _generate_extension_trial(check)
        if not overrides and (stage.kind == "effect" or "time" in check.setup.bindings.dependencies):
            for time in _NONZERO_TIMES:
                setup = replace(check.setup, draw_state=replace(check.setup.draw_state, time=time))
                yield _Trial({}, PropertyCheck(setup, cases or _make_default_cases(stage.kind, 1)))


def _generate_extension_trial(check: PropertyCheck) -> Iterator[_Trial]:
    """Yields the cases with every material extension added, if that changes a lighting stage's results."""
    if check.setup.surface_stage is not None or check.setup.draw_state.attribute_widths:
        return  # its custom values may have an extension's name
    extended = replace(check, cases=check.cases | make_batch(EXTENSION_INPUTS, 1, len(check)))
    without, with_extensions = (each.select_rows(slice(_INFERENCE_ROW_COUNT)).results for each in (check, extended))
    if not all(np.array_equal(without[name], with_extensions[name], equal_nan=True) for name in without):
        yield _Trial({}, extended)


def _infer_setup(check: PropertyCheck, surfaces: tuple[type[Stage], ...]) -> StageSetup:
    """Supplies the custom values that the stage reads: from the first surface stage that adds them, or generated."""
    successful_setups = []

    def run_stage(**changes: Any) -> None:
        candidate = check.replace_setup(**changes)
        _ = candidate.results
        successful_setups.append(candidate.setup)

    for surface_class in (None, *surfaces) if check.setup.stage.kind == "lighting" else ():
        with suppress(MalformedStageError, LawSkipped), translate_stage_errors("the surface stage"):
            run_stage(surface_stage=surface_class and instantiate_stage(surface_class, {}))
            return successful_setups[0]
    draw_state = infer_draw_state(lambda draw_state: run_stage(draw_state=draw_state), check.setup.draw_state)
    if check.setup.stage.kind == "program" and "camera" in successful_setups[0].bindings.dependencies:
        run_stage(draw_state=replace(draw_state, derives_view=True))
    return successful_setups[-1]


def _test_law(law: Law, trials: list[_Trial]) -> Outcome:
    is_program = trials[0].check.setup.stage.kind in ("program", "effect")
    # Each variation would be another kernel, or two dozen more runs of a long shader.
    if law.name == "compiled_agrees" or (is_program and law.name == "batch_independent"):
        trials = trials[:1] + trials[1:][-1:]
    for overrides, check in trials:
        try:
            if counterexample := counterexamples.find_counterexample(law, check):
                return Outcome(law.name, "broken", _shrink_and_format(law, counterexample, overrides))
        except LawSkipped as reason:
            return Outcome(law.name, "untried", str(reason))
        except MalformedStageError as error:
            return Outcome(law.name, "broken", f"{counterexamples.format_error(error, overrides, check.setup)}.")
    assumptions = trials[0].check.setup.draw_state.format_assumptions() if law.name == "well_formed" else ""
    return Outcome(law.name, "holds", assumptions and f"assumes {assumptions}")


def _shrink_and_format(law: Law, counterexample: counterexamples.Counterexample, overrides: dict[str, Any]) -> str:
    if law.name in _PREREQUISITE_LAWS:  # the fault depends on the batch, not on one case
        return f"{counterexample.located_message}."
    for name in list(overrides):
        remaining = {key: value for key, value in overrides.items() if key != name}
        if (stage := instantiate_stage(type(counterexample.check.setup.stage), remaining)) is not None:
            with suppress(MalformedStageError, LawSkipped):  # these parameters may read other custom values
                if simpler := counterexamples.find_counterexample(law, counterexample.check.replace_setup(stage=stage)):
                    counterexample, overrides = simpler, remaining
    return counterexamples.format_counterexample(counterexamples.shrink_counterexample(law, counterexample), overrides)
