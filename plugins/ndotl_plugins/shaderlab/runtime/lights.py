"""The lights of a ForwardBase pass."""

from dataclasses import dataclass, replace

import numpy as np

import ndotl
from ndotl_plugins.lights.ranked import Ranked


@dataclass(frozen=True)
class ForwardBaseLights(Ranked):
    """`ranked`, without the terms that are zero in this scene, so that they are not compiled."""

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        selection = super().select(lamps, receivers)
        weights = np.asarray(selection.pixel)
        return replace(
            selection,
            pixel=weights[0] if len(weights) and (weights == weights[0]).all() else weights,
            vertex=selection.vertex if np.any(np.asarray(selection.vertex)) else None,
            harmonics=selection.harmonics if np.any(np.asarray(selection.harmonics)) else None,
        )
