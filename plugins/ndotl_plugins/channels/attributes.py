"""Channels that show a vertex attribute, such as `attribute.temperature`."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np

import ndotl
from ndotl.shading import Array, interpolate


class Attribute(ndotl.Channel):
    """The interpolated attribute. A mesh that lacks it gives `clear_value`."""

    display: ClassVar[Literal["range", "id"]] = "range"
    attribute_name: ClassVar[str] = ""

    @classmethod
    def specialize(cls, argument: str, meshes: Sequence[ndotl.Mesh]) -> type[ndotl.Channel]:
        tables = [_list_attributes(mesh) for mesh in meshes]
        widths = sorted({table[argument].shape[1] for table in tables if argument in table})
        if not widths:
            names = ", ".join(sorted({name for table in tables for name in table})) or "none"
            raise ndotl.Error(f"no mesh has the vertex attribute '{argument}'; the scene's meshes have {names}")
        if len(widths) > 1:
            raise ndotl.Error(f"the vertex attribute '{argument}' has different widths in different meshes: {widths}")
        return _create_subclass(cls, argument, widths[0])

    def evaluate(self, inputs: ndotl.ChannelInputs) -> Array:
        corners = inputs.fetch_attribute(self.attribute_name)
        return self.clear_value if corners is None else self.combine_corners(corners, inputs.barycentric)

    def combine_corners(self, corners: Sequence[Array], weights: Array) -> Array:
        return interpolate(corners, weights)


class Label(Attribute):
    """The attribute of the vertex with the greatest weight, rounded to an integer."""

    dtype = np.int32
    clear_value = -1
    display = "id"

    def combine_corners(self, corners: Sequence[Array], weights: Array) -> Array:
        a, b, c = (weights[..., index : index + 1] for index in range(3))
        is_first_nearest = (a >= b) & (a >= c)
        nearer_other = np.where(b >= c, corners[1], corners[2])
        nearest = np.where(is_first_nearest, corners[0], nearer_other)
        return np.rint(nearest)


def _list_attributes(mesh: ndotl.Mesh) -> dict[str, Any]:
    built_in = {"color": mesh.colors, "uv1": mesh.uvs1}
    custom = {name: array for name, array in mesh.attributes.items() if not name.startswith("_") and "__" not in name}
    return custom | {name: array for name, array in built_in.items() if array is not None}


@cache
def _create_subclass(base: type[Attribute], name: str, width: int) -> type[ndotl.Channel]:
    """Kernels are cached by class."""
    return type(base.__name__, (base,), {"attribute_name": name, "width": width, "__module__": base.__module__})
