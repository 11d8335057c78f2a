"""Infers a blend stage's algebraic properties from sample inputs."""

from typing import Any

import numpy as np

from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Blend

_DESTINATIONS = np.array([[0.2, 0.5, 0.7, 1], [0.9, 0.3, 0.1, 0.6], [3, 0, 40, 0]], np.float32)
_SOURCES = np.array([[[0.3, 0.1, 0.8], [0, 0.6, 0.2], [70, 2, 0]], [[0.4, 0.7, 0.5], [0.5, 0, 0.9], [-1, 9, 5]]])


def find_blend_identity(blend: Blend) -> int | None:
    """The source grey level that leaves the destination unchanged: 0 for addition, 1 for multiplication, or None."""
    expected = _DESTINATIONS[:1, :3]
    return next((grey for grey in (0, 1) if np.allclose(_apply_blend(blend, grey)[:1, :3], expected)), None)


def is_additive(blend: Blend) -> bool:
    """Whether any number of draws give what one draw of their sum does."""
    first, second = _SOURCES
    sequential, summed = _apply_blend(blend, second, _apply_blend(blend, first)), _apply_blend(blend, first + second)
    return np.allclose(_apply_blend(blend, 0), _DESTINATIONS) and np.allclose(sequential, summed)


@np.errstate(all="ignore")
def _apply_blend(blend: Blend, rgb: Any, destination: Any = _DESTINATIONS) -> Any:
    source = np.ones_like(_DESTINATIONS)
    source[:, :3] = rgb
    return evaluate_stage(blend, "combine", source, 4, source, destination.copy())
