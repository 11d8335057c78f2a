"""Custom vertex attributes, from the vertex properties that have no other meaning."""

from itertools import count, takewhile

from ndotl.meshes import normalize_attribute_name
from ndotl_plugins.readers.ply.elements import Element
from ndotl_plugins.readers.text import Array


def read_attributes(vertex: Element) -> dict[str, Array]:
    """Returns the unconsumed scalar properties by name. `flow_x flow_y` or `flow_0 flow_1` form the vector `flow`."""
    attributes = {}
    for name in vertex.values:
        stem, _, suffix = name.rpartition("_")
        if suffix not in ("x", "0") or name in vertex.consumed or not stem or stem in vertex.values:
            continue
        candidates = (f"{stem}_{component}" for component in ("xyzw" if suffix == "x" else count()))
        names = list(takewhile(vertex.values.__contains__, candidates))
        if len(names) > 1 and (vectors := vertex.get_columns(" ".join(names))) is not None:
            attributes[normalize_attribute_name(stem)] = vectors
    for name in vertex.values:
        if name not in vertex.consumed and (scalars := vertex.get_columns(name)) is not None:
            attributes[normalize_attribute_name(name)] = scalars
    return attributes
