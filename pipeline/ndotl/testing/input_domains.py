"""The input domains of test cases. They are independent, so a counterexample shrinks one at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.shading import Array, normalize

# Cases by the name of each input: (N, k) float64 arrays with a case in each row.
type CaseBatch = dict[str, Array]
# The parts of a stage's arguments: read-only float32 arrays, or symbols. A dotted name is `argument.value`.
type StageArrays = dict[str, Array]

WHITE, BLACK, RED, GREY = (1, 1, 1), (0, 0, 0), (1, 0, 0), (0.5, 0.5, 0.5)


@dataclass(frozen=True, eq=False)
class InputDomain:
    """One input's distribution, with the edge values at which formulas tend to fail."""

    template: str  # with {} for the value
    edge_values: Array  # (M, k), the simplest first, which is the default
    draw_samples: Callable[[np.random.Generator, int], Array]
    always_reported: bool = False  # a counterexample names it even when it has its default value

    def list_shrink_candidates(self, value: Array) -> Array:
        """Returns the values that are simpler than `value`, the simplest first."""
        is_unit = abs(np.linalg.norm(value) - 1) < 1e-9 and len(value) == 3
        rounded = [] if is_unit else [[float(f"{component:.{digits}g}") for component in value] for digits in (1, 2, 3)]
        low, high = np.minimum(self.edge_values.min(axis=0), value), np.maximum(self.edge_values.max(axis=0), value)
        values = np.clip([*self.edge_values, *rounded, value], low, high)
        return values[: np.argmax((values == value).all(axis=-1))]


def make_uniform_domain(
    template: str, edge_values: Sequence[Any], low: float, high: float, always_reported: bool = False
) -> InputDomain:
    """A scalar or a vector whose components are uniformly distributed from `low` to `high`."""
    values = np.array(edge_values, float).reshape(len(edge_values), -1)
    return InputDomain(
        template,
        values,
        lambda generator, row_count: generator.uniform(low, high, (row_count, values.shape[1])),
        always_reported,
    )


def make_log_uniform_domain(
    template: str, edge_values: Sequence[Any], low: float, high: float, always_reported: bool = False
) -> InputDomain:
    """Like `make_uniform_domain`, with every order of magnitude equally likely."""
    exponents = make_uniform_domain(template, edge_values, np.log(low), np.log(high))
    return InputDomain(
        template,
        exponents.edge_values,
        lambda generator, row_count: np.exp(exponents.draw_samples(generator, row_count)),
        always_reported,
    )


def make_choice_domain(template: str, choices: Sequence[float]) -> InputDomain:
    """A scalar that is one of `choices`."""
    values = np.array(choices, float)[:, None]
    return InputDomain(template, values, lambda generator, row_count: generator.choice(values, row_count))


def make_direction_domain(template: str) -> InputDomain:
    """A unit vector."""
    axes = [(0, 0, 1), (0, 1, 0), (1, 0, 0), (0, 0, -1), (0, -1, 0), (-1, 0, 0), (0.6, 0, 0.8), (0.48, 0.6, 0.64)]
    return InputDomain(
        template, np.array(axes, float), lambda generator, row_count: normalize(generator.normal(size=(row_count, 3)))
    )


def make_angle_domain(template: str) -> InputDomain:
    """An angle about an axis, in degrees."""
    return make_uniform_domain(template, [0, 180, 90], 0, 360)


def make_batch(inputs: Mapping[str, InputDomain], seed: int, row_count: int) -> CaseBatch:
    """Half the rows combine only edge values; the rest are mostly random."""
    generator = np.random.default_rng(seed)
    edge_probability = np.where(np.arange(row_count) % 2, 0.2, 1)[:, None]
    return {
        name: np.where(
            generator.random((row_count, 1)) < edge_probability,
            generator.choice(domain.edge_values, row_count),
            domain.draw_samples(generator, row_count),
        )
        for name, domain in inputs.items()
    }


def format_value(value: Any) -> str:
    """Formats a scalar, or a vector in parentheses."""
    components = [f"{component + 0.0:.4g}".replace("nan", "NaN") for component in np.ravel(value)]
    return components[0] if len(components) == 1 else f"({', '.join(components)})"
