"""Infers the fixed-function state that is equivalent to a `blend` or `lights` stage, from sample inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from ndotl.shading import DIRECTIONAL, POINT, SPOT, normalize, vector
from ndotl.stages.calls import StageError, call_stage, evaluate_stage, format_stage_location
from ndotl.stages.kinds import Blend, Lights
from ndotl.stages.selection import Lamps, Receivers

# In order of preference, for when several give the same result.
BLEND_FACTORS: dict[str, Callable[[Any, Any], Any]] = {
    "zero": lambda src, dst: 0,
    "one": lambda src, dst: 1,
    "dst_color": lambda src, dst: dst,
    "one_minus_dst_color": lambda src, dst: 1 - dst,
    "src_alpha": lambda src, dst: src[:, 3:],
    "one_minus_src_alpha": lambda src, dst: 1 - src[:, 3:],
    "dst_alpha": lambda src, dst: dst[:, 3:],
    "one_minus_dst_alpha": lambda src, dst: 1 - dst[:, 3:],
    "src_color": lambda src, dst: src,
    "one_minus_src_color": lambda src, dst: 1 - src,
    "src_alpha_saturate": lambda src, dst: vector(*[np.minimum(src[:, 3:], 1 - dst[:, 3:])] * 3, 1),
}
BLEND_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "rev_sub": lambda src, dst: dst - src,
    "min": np.minimum,
    "max": np.maximum,
}


class BlendEquation(NamedTuple):
    op: str
    source: str
    destination: str


class BlendState(NamedTuple):
    color: BlendEquation
    alpha: BlendEquation

    @property
    def is_replace(self) -> bool:
        return self.color == self.alpha == ("add", "one", "zero")

    @property
    def is_additive(self) -> bool:
        return self.color == self.to_additive().color if self.is_linear else False

    @property
    def is_linear(self) -> bool:
        """Whether drawing a sum is the same as drawing its first term, then the others with `to_additive`."""
        return self.color.op in ("add", "rev_sub") and self.color.source in ("one", "src_alpha") and (
            "src_color" not in self.color.destination
        )  # fmt: skip

    def to_additive(self) -> BlendState:
        """The state for a draw that adds further lights to what this state drew."""
        return BlendState(self.color._replace(destination="one"), BlendEquation("add", "zero", "one"))


class ExportError(StageError):
    """A stage's method has no equivalent on the export target."""

    def __init__(self, stage: object, method: str, reason: str) -> None:
        super().__init__(f"{format_stage_location(stage, method)}: cannot be exported: {reason}")


def infer_blend_state(stage: Blend, is_translucent: bool) -> BlendState:
    generator = np.random.default_rng(0)
    source, destination = generator.random((2, 512, 4), np.float32)
    for colors in source, destination:
        colors[:, :3] *= generator.choice([0.01, 1, 1, 8], (len(colors), 1))
    if not is_translucent:
        source[:, 3] = 1
    with np.errstate(all="ignore"):
        expected = evaluate_stage(stage, "combine", source, 4, source.copy(), destination.copy())
    factors = {name: factor(source, destination) for name, factor in BLEND_FACTORS.items()}

    def fit_equation(channels: slice, clamp: Callable[[Any], Any], label: str) -> BlendEquation:
        target = clamp(expected[:, channels])
        for op, source_factor, destination_factor in product(BLEND_OPERATIONS, BLEND_FACTORS, BLEND_FACTORS):
            if op in ("min", "max") and (source_factor, destination_factor) != ("one", "one"):
                continue
            if source_factor == "zero" and destination_factor == "src_color":
                continue  # the conventional form of this equation is DstColor Zero
            if label == "alpha" and "color" in source_factor + destination_factor:
                continue
            result = BLEND_OPERATIONS[op](source * factors[source_factor], destination * factors[destination_factor])
            if (np.abs(clamp(result[:, channels]) - target) <= 1e-5 * (1 + np.abs(target))).all():
                return BlendEquation(op, source_factor, destination_factor)
        raise ExportError(
            stage, "combine", f"no fixed-function blend, op(source · factor, destination · factor), gives its {label}"
        )

    return BlendState(
        fit_equation(slice(0, 3), np.asarray, "colour"),
        fit_equation(slice(3, 4), lambda alpha: np.clip(alpha, 0, 1), "alpha"),
    )


@dataclass(frozen=True)
class LightSelectionMode:
    """Which lights a pass draws, and how."""

    lights: Literal["all", "main", "additional", "none", "other"]
    is_ranked: bool  # `lights` applies only to lights that are marked important
    is_separate: bool  # one draw for each light
    has_vertex_lights: bool
    has_harmonics: bool


def infer_light_selection(stage: Lights) -> LightSelectionMode:
    types = np.array([DIRECTIONAL, DIRECTIONAL, *[POINT, SPOT] * 16, DIRECTIONAL], np.int32)
    count, generator = len(types), np.random.default_rng(0)
    position = generator.normal(size=(count, 3)).astype(np.float32)
    color = generator.uniform(0.1, 1, (count, 3)).astype(np.float32)
    color[1] = 2
    main, ones = np.arange(count) == 1, np.ones(count, np.float32)
    patterns = {"all": ones, "main": main, "additional": ~main, "none": 0 * ones}
    receivers = Receivers(np.full((1, 3), -1, np.float32), np.ones((1, 3), np.float32), np.ones(1, np.int32))
    modes, selections = [], []
    for importance in 0, 1:
        layers = np.ones(count, np.int32)
        light_list = Lamps(
            types,
            position,
            -normalize(position),
            color,
            50 * ones,
            0.9 * ones,
            0.8 * ones,
            ones < 0,
            layers,
            importance * layers,
        )
        selections.append(selection := call_stage(stage, "select", light_list, receivers))
        if not hasattr(selection, "pixel"):
            raise ExportError(stage, "select", "it must return a Selection")
        modes.append(next((name for name, mask in patterns.items() if np.all(selection.pixel == mask)), "other"))
    lights: Any = modes[1]
    first = selections[0]
    vertex, harmonics = first.vertex is not None, first.harmonics is not None
    return LightSelectionMode(
        lights, modes[0] != modes[1] or vertex or harmonics, bool(first.separate), vertex, harmonics
    )
