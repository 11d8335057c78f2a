"""Channels that describe the visible geometry."""

import ndotl
from ndotl.shading import Array, dot, vector


class Depth(ndotl.Channel):
    """Distance along the view axis."""

    display = "distance"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.depth


class Normal(ndotl.Channel):
    """The world-space normal, without its map."""

    width = 3
    display = "direction"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.geometry.normal


class ViewNormal(ndotl.Channel):
    """The normal in the camera's axes, without its map."""

    width = 3
    display = "direction"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return vector(*(dot(inputs.geometry.normal, axis) for axis in inputs.camera_axes))


class Position(ndotl.Channel):
    """The world-space position."""

    width = 3
    display = "range"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.position


class ObjectPosition(Position):
    """The position in the model file's own space, before the vertex stage."""

    reads = ("object_position",)

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.object_position


class Barycentric(ndotl.Channel):
    """The weights of the triangle's three vertices."""

    width = 3

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.barycentric
