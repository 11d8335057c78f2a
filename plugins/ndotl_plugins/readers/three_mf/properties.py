"""Reduces each kind of 3MF property group to a table of colours and texture coordinates."""

from typing import Any, NamedTuple

import numpy as np

from ndotl import Error
from ndotl_plugins.readers.text import Array

_TILE_STYLES = "repeat", "mirror", "clamp", "none"
_GETTERS = {
    "BaseMaterial": "GetBaseMaterialGroupByID",
    "Colors": "GetColorGroupByID",
    "Composite": "GetCompositeMaterialsByID",
    "Multi": "GetMultiPropertyGroupByID",
    "TexCoord": "GetTexture2DGroupByID",
}
_MULTIPLY = 2  # of lib3mf's blend methods


class Image(NamedTuple):
    name: str
    data: bytes
    tile_styles: tuple[str, str]  # along u and v
    is_nearest: bool


class PropertyTable(NamedTuple):
    ids: Array  # (N,) ascending
    colors: Array | None  # (N, 4) sRGB in [0, 1]; under the image, if there is one
    uvs: Array | None = None
    image: Image | None = None
    multiplies: bool = False  # the image multiplies the colours, instead of covering them by its alpha

    def find_rows(self, ids: Array) -> Array:
        rows = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        if (self.ids[rows] != ids).any():
            raise Error("a triangle references a property that its group lacks")
        return rows


def read_table(model: Any, resource_id: int, ignored: set[str]) -> PropertyTable:
    """`model` is lib3mf's. Adds to `ignored` what the table cannot hold."""
    kind = model.GetPropertyTypeByID(resource_id).name
    group = getattr(model, _GETTERS[kind])(resource_id)
    ids = sorted(group.GetAllPropertyIDs())
    keys = np.array(ids)
    if kind == "TexCoord":
        uvs = np.frombuffer(b"".join(map(group.GetTex2Coord, ids))).reshape(-1, 2)
        return PropertyTable(keys, None, uvs, _read_image(group.GetTexture2D()))
    if kind == "Multi":
        return _flatten_layers(model, group, keys, ignored)
    if kind == "Composite":
        base = read_table(model, group.GetBaseMaterialGroup().GetUniqueResourceID(), ignored)
        return PropertyTable(keys, np.array([_mix_constituents(base, group.GetComposite(each)) for each in ids]))
    get_color = group.GetColor if kind == "Colors" else group.GetDisplayColor
    return PropertyTable(keys, np.frombuffer(b"".join(map(get_color, ids)), np.uint8).reshape(-1, 4) / 255)


def _read_image(texture: Any) -> Image:
    attachment = texture.GetAttachment()
    along_u, along_v = (_TILE_STYLES[style] for style in texture.GetTileStyleUV())
    is_nearest = texture.GetFilter().name == "Nearest"
    return Image(attachment.GetPath(), bytes(attachment.WriteToBuffer()), (along_u, along_v), is_nearest)


def _mix_constituents(base: PropertyTable, constituents: list[Any]) -> Array:
    assert base.colors is not None
    colors = base.colors[base.find_rows(np.array([each.PropertyID for each in constituents]))]
    return np.average(colors, axis=0, weights=[each.MixingRatio + 1e-9 for each in constituents])


def _flatten_layers(model: Any, group: Any, ids: Array, ignored: set[str]) -> PropertyTable:
    """Blends the layers of colours, and keeps the topmost texture."""
    result = PropertyTable(ids, None)
    buffer = [0] * group.GetLayerCount()  # the binding fails without one
    layer_ids = np.array([group.GetMultiProperty(each, buffer) for each in ids.tolist()])
    for index in range(len(buffer)):
        layer = group.GetLayer(index)
        table = read_table(model, layer.ResourceID, ignored)
        rows, multiplies = table.find_rows(layer_ids[:, index]), layer.TheBlendMethod == _MULTIPLY
        if result.image is not None:
            ignored.add("material layers other than one texture over colours")
        if table.uvs is not None:
            result = result._replace(uvs=table.uvs[rows], image=table.image, multiplies=multiplies)
        elif table.colors is not None and result.image is None:
            top, under = table.colors[rows], result.colors
            if under is not None:
                alpha = top[:, 3:].copy()
                top[:, 3] = 1
                top = under * top if multiplies else under + alpha * (top - under)
            result = result._replace(colors=top)
    return result
