"""Channels that identify what is visible."""

import numpy as np

import ndotl
from ndotl.shading import Array


class ObjectId(ndotl.Channel):
    """The object's `id`."""

    dtype = np.int32
    display = "id"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.object_id


class TriangleId(ndotl.Channel):
    """The triangle's index in its object."""

    dtype = np.int32
    clear_value = -1
    display = "id"

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.triangle_id


class PartId(ndotl.Channel):
    """The node's index in its model file."""

    dtype = np.int32
    clear_value = -1
    display = "id"
    reads = ("labels",)

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.part_id


class MaterialId(PartId):
    """The material's index in its model file."""

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        return inputs.material_id
