"""A stage whose module imports a name only for type checkers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

import ndotl
from ndotl.stages.description import describe_stage
from ndotl.testing import assert_laws

if TYPE_CHECKING:
    from collections.abc import Sequence


@dataclass(frozen=True)
class Tinted(ndotl.Lighting):
    tint: ndotl.Color = "red"
    gain: Annotated[float, ndotl.Range(0, 2)] = 1
    notes: Sequence[str] | None = None

    def indirect(self, surface, environment):
        return surface.albedo * self.tint * self.gain


def test_resolvable_fields_keep_their_types():
    actual = [(parameter.type, parameter.range) for parameter in describe_stage(Tinted).parameters]
    assert actual == [("color", None), ("float", (0, 2)), ("any", None)]


def test_stage_obeys_laws_and_renders():
    assert_laws(Tinted)
    scene = {"pipeline": {"lighting": Tinted("#00ff00", 0.5)}, "scene": {"objects": [{"mesh": "sphere"}]}}
    frame = ndotl.render(scene | {"output": {"size": 9, "channels": ["color"]}}, engine="numpy")
    np.testing.assert_allclose(frame.color[4, 4], [0, 0.5, 0, 1])
