"""What a `lights` stage is given and returns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Lamps:
    """The scene's L lights, in its order and in world space."""

    type: NDArray[np.int32]  # (L,) ndotl.shading.DIRECTIONAL, POINT or SPOT
    position: Floats  # (L, 3)
    direction: Floats  # (L, 3) unit, in which the light travels
    color: Floats  # (L, 3) with intensity
    range: Floats  # (L,)
    cos_inner: Floats  # (L,) of half the inner angle
    cos_outer: Floats  # (L,)
    shadows: NDArray[np.bool_]  # (L,)
    layers: NDArray[np.int32]  # (L,) bit masks
    importance: NDArray[np.int32]  # (L,) 1 important, 0 automatic, −1 not important
    # (L,) of a point or spot light's sphere, or the sine of a directional light's angular radius
    radius: Floats = field(default_factory=lambda: np.zeros(1, np.float32))

    def __len__(self) -> int:
        return len(self.type)


@dataclass(frozen=True, eq=False)
class Receivers:
    """The O instances that may be lit: one per object, or per part of a model file."""

    low: Floats  # (O, 3) the minima of their world-space bounding boxes
    high: Floats  # (O, 3)
    layers: NDArray[np.int32]  # (O,) bit masks


@dataclass(frozen=True, eq=False)
class Selection:
    """How much of each light a pass draws: weights of shape (L,) for all receivers alike, or (O, L)."""

    pixel: ArrayLike  # lit by the lighting stage; 0 leaves a light out
    separate: bool = False  # one draw for each of those, instead of one that sums them
    vertex: ArrayLike | None = None  # lit by `Lights.at_vertex`, and added to the ambient light
    harmonics: ArrayLike | None = None  # (O, 9, 3) coefficients of more ambient light, as `ndotl.shading.sh9` takes
    stand_in: bool = False  # where `pixel` leaves out every light, draw a black directional one
