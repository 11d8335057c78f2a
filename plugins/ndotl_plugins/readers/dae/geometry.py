"""Converts Collada's primitives to meshes."""

from typing import Any
from xml.etree.ElementTree import Element

import mapbox_earcut
import numpy as np
from collada.geometry import Geometry

from ndotl import Error, Mesh
from ndotl.meshes import group_rows, make_mesh, polyline_segments, run_starts, triangulate
from ndotl_plugins.readers.colors import normalize_colors
from ndotl_plugins.readers.dae.document import ColladaDocument
from ndotl_plugins.readers.dae.skins import VertexTransforms
from ndotl_plugins.readers.text import Array

_PRIMITIVE_TAGS = "triangles", "tristrips", "trifans", "polylist", "polygons", "lines", "linestrips"


def load_geometry(document: ColladaDocument, element: Element) -> Any:
    """Returns pycollada's `Geometry`, after the constructs that it refuses are rewritten as ones that it reads."""
    for mesh in element.iterfind("mesh"):
        for primitive in [child for child in mesh if child.tag in _PRIMITIVE_TAGS]:
            _flatten_index_lists(primitive)
            if primitive.find("p") is None:
                mesh.remove(primitive)
            elif primitive.tag == "linestrips":
                primitive.tag, primitive.attrib["kind"] = "polygons", "linestrips"
        uv_sources = {each.get("source") for each in mesh.iterfind("*/input[@semantic='TEXCOORD']")}
        for source in mesh.iterfind("source"):
            _pack_source(source)
            if f"#{source.get('id')}" in uv_sources:
                for parameter, name in zip(source.iter("param"), "STP", strict=False):
                    parameter.set("name", name)
    return document.load_element(Geometry, element)


def list_uv_sets(primitive: Any) -> list[str | None]:
    return [uv_set for _, _, _, uv_set, _ in primitive.sources.get("TEXCOORD", ())]


def read_primitive(primitive: Any, uv_index: int, skin: VertexTransforms | None) -> Mesh:
    """`uv_index` is the index of the UV input that becomes the mesh's `uvs`."""
    corners = primitive.index.reshape(-1, primitive.nindices)
    semantics = {"positions": "VERTEX", "normals": "NORMAL", "uvs": "TEXCOORD", "colors": "COLOR"}
    inputs = {
        name: sources[uv_index if name == "uvs" else 0]
        for name, semantic in semantics.items()
        if (sources := primitive.sources.get(semantic))
    }
    if corners[:, inputs["positions"][0]].min() < 0:
        raise Error("a primitive has a negative vertex index")
    offsets = sorted({offset for offset, *_ in inputs.values()})
    if len(offsets) > 1 or len(inputs["positions"][4].data) > len(corners):
        first_corners, indices = group_rows(*(corners[:, offset] for offset in offsets))
        vertices = corners[first_corners]
    else:  # already indexed by vertex
        indices = corners[:, offsets[0]]
        vertices = np.arange(indices.max() + 1)[:, None].repeat(primitive.nindices, axis=1)
    arrays = {name: source.data[vertices[:, offset]] for name, (offset, _, _, _, source) in inputs.items()}
    if "colors" in arrays:
        arrays["colors"] = normalize_colors(arrays["colors"][:, :3])
    if skin is not None:
        arrays |= skin.transform_vertices(
            vertices[:, inputs["positions"][0]], arrays["positions"], arrays.get("normals")
        )
    topology: dict[str, Any] = {"triangles": None} | _read_topology(primitive, arrays["positions"], indices)
    return make_mesh(**arrays, **topology, srgb_colors=True)


def _pack_source(source: Element) -> None:
    """Removes the numbers that the accessor skips, since pycollada ignores its `offset` and `stride`."""
    array, accessor = source.find("float_array"), source.find("technique_common/accessor")
    if array is None or accessor is None:
        return
    parameters = accessor.findall("param")
    columns = [index for index, each in enumerate(parameters) if each.get("name")] or list(range(len(parameters)))
    offset, stride = int(accessor.get("offset", 0)), int(accessor.get("stride", len(parameters)))
    if offset or stride > len(columns):
        tokens = (array.text or "").split()
        starts = range(offset, len(tokens), stride)[: int(accessor.get("count", len(tokens)))]
        array.text = " ".join(tokens[start + column] for start in starts for column in columns)
        accessor[:] = [parameters[column] for column in columns]


def _flatten_index_lists(primitive: Element) -> None:
    """Removes empty index lists, and replaces each `ph` by its outline and its holes, which are marked `hole`."""
    children = [each for child in primitive for each in (child if child.tag == "ph" else [child])]
    for hole in (each for each in children if each.tag == "h"):
        hole.tag, hole.attrib["hole"] = "p", "true"
    primitive[:] = [each for each in children if each.tag != "p" or (each.text and not each.text.isspace())]


def _read_topology(primitive: Any, positions: Array, indices: Array) -> dict[str, Array]:
    element = primitive.xmlnode
    if element.tag == "lines":
        return {"lines": indices.reshape(-1, 2)}
    if element.tag not in ("polylist", "polygons"):
        return {"triangles": indices.reshape(-1, 3)}
    sizes = primitive.vcounts.astype(np.intp)
    if sizes.sum() != len(indices) or sizes.min() < 0:
        raise Error(f"the vertex counts of a {element.tag} do not match its {len(indices):,} indices")
    if element.get("kind") == "linestrips":
        return {"lines": polyline_segments(indices, sizes)}
    if element.find("p[@hole]") is None:
        return {"triangles": indices[triangulate(positions, indices, sizes)]}
    outlines = np.flatnonzero(["hole" not in each.attrib for each in element.iterfind("p")])[1:]
    polygons = zip(np.split(indices, run_starts(sizes)[outlines]), np.split(sizes, outlines), strict=True)
    return {"triangles": np.concatenate([each[_triangulate_rings(positions[each], rings)] for each, rings in polygons])}


def _triangulate_rings(points: Array, ring_sizes: Array) -> Array:
    """Triangulates an outline that is followed by its holes, with the outline's winding."""
    points = points.astype(float) - points[0]
    outline = points[: ring_sizes[0]]
    normal = np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0)
    projected = np.delete(points, np.abs(normal).argmax(), axis=1)
    triangles: Array = mapbox_earcut.triangulate_float64(
        np.ascontiguousarray(projected), ring_sizes.cumsum().astype(np.uint32)
    ).reshape(-1, 3)
    a, b, c = points[triangles.T]
    return triangles[:, ::-1] if np.cross(b - a, c - a).sum(axis=0) @ normal < 0 else triangles
