"""Gives a model's textures their default filter and their charts, and specializes them for drawing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from weakref import WeakKeyDictionary

from ndotl.assets.charts import Charts, UvTriangles
from ndotl.assets.material import Map, Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Model, Part
from ndotl.assets.texture import Texture

type _Use = tuple[Mesh, int, bytes | None]  # a mesh, its UV set and the UV transform

_specialized_materials: WeakKeyDictionary[Material, Material | None] = WeakKeyDictionary()


def prepare_model_textures(model: Model) -> Model:
    """Makes every trilinear texture anisotropic, and records the triangles that sample it."""
    uses: defaultdict[Texture, dict[_Use, UvTriangles | None]] = defaultdict(dict)
    all_parts = (each for part in model.parts for each in (part, *part.variants.values()))
    for mesh, material in dict.fromkeys((part.mesh, part.material) for part in all_parts):
        for _, map in _iterate_maps(material):
            uvs = mesh.uvs1 if map.uv_set == 1 and mesh.uvs1 is not None else mesh.uvs
            # Parallax moves the UVs, and the texels of lines and points are not tracked.
            is_tracked = material.height_map is None and not (len(mesh.lines) or len(mesh.points))
            use = mesh, map.uv_set, None if map.transform is None else map.transform.tobytes()
            uses[map.texture][use] = (
                UvTriangles(uvs, mesh.triangles, map.transform) if uvs is not None and is_tracked else None
            )
    if not uses:
        return model
    shared_charts: dict[tuple[tuple[_Use, ...], bool], Charts] = {}

    @cache
    def prepare_texture(texture: Texture) -> Texture:
        sources, charts = [source for source in uses[texture].values() if source], None
        if len(sources) == len(uses[texture]):
            repeats = texture.wrap == ("repeat", "repeat")
            charts = shared_charts.setdefault((tuple(uses[texture]), repeats), Charts(sources, repeats))
        return replace(texture, anisotropic=texture.is_trilinear, charts=charts)

    prepare_material = cache(lambda material: _replace_textures(material, prepare_texture))

    def prepare_part(part: Part) -> Part:
        variants = frozendict((name, prepare_part(each)) for name, each in part.variants.items())
        return replace(part, material=prepare_material(part.material), variants=variants)

    return replace(model, parts=tuple(prepare_part(part) for part in model.parts))


def specialize_material(material: Material) -> Material:
    """For stages that sample the maps at the mesh's own UVs: pads atlases, and stores a cut-out's coverage."""
    if material not in _specialized_materials:
        specialized = _replace_textures(material, cache(Texture.pad_charts))
        if material.alpha == "mask" and (map := specialized.texture) and map.texture.mipmaps and material.color[3] > 0:
            cutout = replace(map.texture, cutoff=float(material.alpha_cutoff / material.color[3]))
            specialized = replace(specialized, texture=replace(map, texture=cutout))
        _specialized_materials[material] = None if specialized is material else specialized  # never its own key
    return _specialized_materials[material] or material


def remove_charts(material: Material) -> Material:
    """For use on another mesh, which may sample the texels that padding would replace."""
    return _replace_textures(material, lambda texture: replace(texture, charts=None) if texture.charts else texture)


def _iterate_maps(material: Material) -> Iterator[tuple[str, Map]]:
    return ((name, value) for name, value in vars(material).items() if isinstance(value, Map))


def _replace_textures(material: Material, convert: Callable[[Texture], Texture]) -> Material:
    """Fields that share a map still do, so that it is sampled once."""
    convert_map = cache(lambda map: replace(map, texture=convert(map.texture)))
    changes = {
        name: convert_map(map) for name, map in _iterate_maps(material) if convert(map.texture) is not map.texture
    }
    return replace(material, **changes) if changes else material
