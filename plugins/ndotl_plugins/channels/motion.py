"""The channel that relates a frame to a second state of its scene."""

import ndotl
from ndotl.shading import Array


class Flow(ndotl.Channel):
    """Optical flow: how many pixels the visible point moves, to the right and down."""

    width = 2
    display = "flow"
    components = "UV"
    reads = ("motion",)

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.pixel_motion
