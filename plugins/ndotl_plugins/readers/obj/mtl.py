"""MTL materials, with the PBR extension."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ndotl import Error, Folder, Map, Material
from ndotl.meshes import apply_texture_alpha, plain_material
from ndotl_plugins.readers.obj.maps import MapLoader, apply_opacity_map, is_normal_map, split_options
from ndotl_plugins.readers.text import Array, decode_name, normalize_text, strip_comment

_OPACITY_MAPS = "map_d", "map_opacity"


@dataclass(frozen=True)
class _Definition:
    """One `newmtl`."""

    path: Path
    statements: dict[str, tuple[int, str]]  # by keyword: the line number and the arguments

    def get_text(self, *keywords: str) -> str | None:
        return next((self.statements[keyword][1] for keyword in keywords if keyword in self.statements), None)

    def parse_color(self, keyword: str, default: float) -> Array:
        line, text = self.statements.get(keyword, (0, ""))
        tokens = [token for token in text.partition("#")[0].lower().split() if token not in ("-halo", "xyz")]
        if not tokens or tokens[0] == "spectral":
            return np.full(3, default, np.float32)
        try:
            return np.broadcast_to(np.asarray_chkfinite([float(token) for token in tokens[:3]], np.float32), 3).copy()
        except ValueError:
            raise Error(f"{self.path.name}, line {line}: expected one or three numbers, not {text[:40]!r}") from None

    def parse_number(self, keyword: str, default: float) -> float:
        return float(self.parse_color(keyword, default)[0])


def read_materials(libraries: list[str], used_names: list[str], directory: Folder) -> list[Material | None]:
    """Returns the material for each of `used_names`, or None where no library defines it."""
    definitions: dict[str, _Definition] = {}
    paths = [path for statement in dict.fromkeys(libraries) for path in _find_libraries(statement, directory)]
    for path in dict.fromkeys(paths):
        definitions |= _parse_library(path)
    maps, materials = MapLoader(directory), {}
    definitions = {name.casefold(): definition for name, definition in definitions.items()} | definitions
    for name in dict.fromkeys(used_names):
        if definition := definitions.get(name) or definitions.get(name.casefold()):
            materials[name] = _convert_material(definition, maps)
        elif paths and name.lower() not in ("", "(null)", "none", "default"):
            directory.omissions[f"usemtl {name}"] = f"no MTL file defines '{name}'"
    return [materials.get(name) for name in used_names]


def _find_libraries(statement: str, directory: Folder) -> list[Path]:
    """Resolves one `mtllib`, which may list several files. A name may contain spaces, escaped or not."""
    names = re.split(r'(?i)(?<=\.mtl)"?\s+', statement)
    paths = (directory.find_optional(name.strip('"').replace("\\ ", " ")) for name in names if name)
    return [path for path in paths if path is not None]


def _parse_library(path: Path) -> dict[str, _Definition]:
    definitions: dict[str, _Definition] = {}
    statements: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(normalize_text(path.read_bytes()).splitlines(), start=1):
        keyword, text, *_ = *decode_name(strip_comment(line)).split(maxsplit=1), "", ""
        if keyword.lower() == "newmtl":
            statements = {}
            definitions[text] = _Definition(path, statements)
        else:
            statements[keyword.lower()] = number, text
    return definitions


def _convert_material(source: _Definition, maps: MapLoader) -> Material:
    def load_map(*keywords: str, srgb: bool = False) -> Map | None:
        return maps.load_map(source.get_text(*keywords), source.path.parent, srgb)

    def parse_factor(keyword: str, default: float, texture_map: Map | None) -> Array:
        """Returns 1 for a zero or absent factor of `texture_map`, which exporters write to mean the map alone."""
        value = source.parse_color(keyword, default if texture_map is None else 1)
        return value if texture_map is None or value.any() else np.ones(3, np.float32)

    texture, specular_map, emission_map = (load_map(key, srgb=True) for key in ("map_kd", "map_ks", "map_ke"))
    metallic_map, roughness_map, opacity_map = load_map("map_pm"), load_map("map_pr"), load_map(*_OPACITY_MAPS)
    color = parse_factor("kd", plain_material().color[0], texture)
    if texture is None and source.get_text("map_kd") and not color.any():
        color = plain_material().color[:3]
    opacity, shininess = _read_opacity(source), source.parse_number("ns", Material.shininess)
    has_highlight = shininess > 0 and source.parse_number("illum", 2) >= 2
    specular = parse_factor("ks", 0, specular_map) * has_highlight
    normal_map, normal_text = load_map("norm", "map_kn"), source.get_text("norm", "map_kn", "map_bump", "bump")
    if normal_map is None and (bump := load_map("map_bump", "bump")) and is_normal_map(bump):
        normal_map = bump
    is_pbr = source.get_text("pr", "pm", "map_pr", "map_pm") is not None
    # Game textures (DDS, TGA) often hold gloss in their alpha channel.
    allow_blend = texture is None or not texture.texture.name.lower().endswith((".dds", ".tga"))
    if opacity_map is not None:
        channel = split_options(source.get_text(*_OPACITY_MAPS) or "")[0].get("imfchan", [None])[0]
        texture, opacity, allow_blend = apply_opacity_map(texture, opacity_map, channel), opacity or 1, True
    material = Material(
        color=np.append(color, np.float32(opacity)),
        specular=specular,
        shininess=shininess if shininess > 0 else Material.shininess,
        emission=parse_factor("ke", 0, emission_map) * (emission_map is not None or not source.get_text("map_ke")),
        metallic=float(parse_factor("pm", Material.metallic, metallic_map)[0]),
        roughness=float(parse_factor("pr", Material.roughness, roughness_map)[0]),
        texture=texture,
        specular_map=specular_map,
        emission_map=emission_map,
        metallic_map=metallic_map,
        roughness_map=roughness_map,
        normal_map=normal_map,
        normal_scale=float(split_options(normal_text or "")[0].get("bm", [1])[0]),
        alpha="blend" if opacity < 1 else "opaque",
        double_sided=True,
        lighting="pbr" if is_pbr else "blinn_phong" if specular.any() else None,
    )
    if opacity_map is not None and texture is not None and not texture.texture.pixels[..., 3].any():
        return replace(material, alpha="blend")  # a black `map_d` is not an unused alpha channel
    return apply_texture_alpha(material, allow_blend)


def _read_opacity(source: _Definition) -> float:
    # `Tr` is transparency, but MeshLab writes `Tr 1` for an opaque surface.
    from_transparency = 1 - source.parse_number("tr", 0) or 1
    opacity = source.parse_number("d", from_transparency)
    if opacity == 0 and source.parse_number("tr", 1) == 0:  # `d 0` with `Tr 0`: both were written as transparency
        return 1
    return float(np.clip(opacity, 0, 1))
