"""The channel that reads the ambient rays."""

import ndotl
from ndotl.shading import Array


class AmbientOcclusion(ndotl.Channel):
    """The cosine-weighted fraction of the hemisphere that no geometry within `scene.ambient.occlusion` blocks."""

    clear_value = 1
    reads = ("ambient_occlusion",)

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.ambient_occlusion
