"""Channels that describe the visible material."""

import ndotl
from ndotl.shading import Array


class Albedo(ndotl.Channel):
    """The base colour, after the surface stage."""

    width = 3
    display = "color"
    components = "RGB"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.surface.albedo


class Uv(ndotl.Channel):
    """The first set of texture coordinates."""

    width = 2
    display = "periodic"
    components = "UV"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.geometry.uv
