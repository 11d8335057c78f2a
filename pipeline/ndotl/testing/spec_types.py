"""The description of a stage kind's test inputs and results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ndotl.shading import Array
from ndotl.stages.calls import format_stage_location
from ndotl.testing.draw_state import DrawState
from ndotl.testing.input_domains import CaseBatch, InputDomain, StageArrays


@dataclass(frozen=True)
class ResultSpec:
    """A value that a stage computes for each case."""

    width: int
    compute_value: Callable[[Any, StageArrays, Any], Array]  # from the stage, the arrays and the fixtures
    is_signed: bool = False
    is_traced: bool = True
    has_alpha: bool = False  # it is RGBA that is blended or displayed
    location: str = ""  # of the method that computes it, as file:line
    format_inputs: Callable[[StageArrays], str] | None = None  # a sentence on inputs that a one-row case omits


type ResultSpecs = dict[str, ResultSpec]  # by their names in counterexamples


@dataclass(frozen=True)
class StageSpec:
    inputs: dict[str, InputDomain]
    build_results: Callable[[Any, DrawState], tuple[ResultSpecs, Any]]  # for a stage; the second item is the fixtures
    build_arrays: Callable[[CaseBatch], StageArrays] = dict
    has_derivatives: bool = True  # `DrawState.evaluate` supplies screen-space derivatives
    case_count: int = 4096  # with the default parameters; each other trial has an eighth as many


def get_method_location(stage: object, method: str) -> str:
    return format_stage_location(stage, method).partition(": in ")[0]
