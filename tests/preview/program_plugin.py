"""A plugin with a program and an effect whose output has a closed form."""

from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import vector


@dataclass(frozen=True)
class Clock(ndotl.Program):
    """Red is `speed` × time, and green is the material's `level` property."""

    speed: Annotated[float, ndotl.Range(0, 1)] = 0.1  # per second

    def shade_fragment(self, surface, inputs):
        return vector(self.speed * surface.time, ndotl.get_uniforms().properties["level"], 0, 1)


@dataclass(frozen=True)
class Lift(ndotl.Effect):
    """Adds `amount` to blue."""

    amount: Annotated[float, ndotl.Range(0, 1)] = 0.2

    def shade_pixel(self, pixel, inputs):
        return inputs.color.sample(pixel.uv) + vector(0, 0, self.amount, 0)


@ndotl.hookimpl
def ndotl_stages():
    return {"clock": Clock, "lift": Lift}
