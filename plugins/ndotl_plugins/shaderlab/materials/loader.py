"""Loads a `.mat` file as a shader whose defaults are the saved values."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import ndotl
from ndotl_plugins.shaderlab.materials.builtin_shaders import find_builtin_shader
from ndotl_plugins.shaderlab.materials.guids import GuidIndex
from ndotl_plugins.shaderlab.materials.serialization import (
    get_mapping,
    get_text,
    list_named_values,
    parse_number,
    read_document,
)
from ndotl_plugins.shaderlab.materials.textures import import_cube_map, import_texture
lazy from ndotl_plugins.shaderlab.loader import load_shader

_MAX_QUEUE = 5000
_IDENTITY_TRANSFORM = [1, 0, 0, 0, 1, 0]


class MaterialShader(ndotl.Shader):
    """`shader` with a material's properties, keywords and render queue."""

    def __init__(
        self,
        shader: ndotl.Shader,
        properties: Mapping[str, ndotl.ShaderProperty],
        keywords: frozenset[str],
        queue: int | None,
    ) -> None:
        self.shader, self.properties, self._keywords, self._queue = shader, properties, keywords, queue
        self.is_effect, self.uses_tangents = shader.is_effect, shader.uses_tangents

    @property
    def uniform_names(self) -> Collection[str]:  # type: ignore[override]
        return self.shader.uniform_names

    def build_pipeline(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> Mapping[str, Any]:
        pipeline = self.shader.build_pipeline(values, keywords | self._keywords, linear)
        if self._queue is None:
            return pipeline
        return {**pipeline, "passes": [{**config, "queue": self._queue} for config in pipeline["passes"]]}

    def build_effect(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> ndotl.Effect:
        return self.shader.build_effect(values, keywords | self._keywords, linear)

    def build_material(self, values: Mapping[str, Any], keywords: frozenset[str]) -> Mapping[str, Any]:
        return self.shader.build_material(values, keywords | self._keywords)


def load_material(path: Path, directory: ndotl.Folder) -> ndotl.Shader:
    directory = replace(directory, owner="material")
    index = GuidIndex(directory)
    chain = _read_variant_chain(path, index)
    shader = _load_referenced_shader(get_mapping(chain[-1], "m_Shader"), index, directory)
    # As in Unity, a material takes nothing from the model that it is applied to.
    properties = {name: declaration._replace(material_field=None) for name, declaration in shader.properties.items()}
    for material in chain:
        properties |= _apply_saved_values(get_mapping(material, "m_SavedProperties"), properties, index, directory)
    material = chain[-1]
    listed = material.get("m_ValidKeywords") or material.get("m_ShaderKeywords") or []
    names = listed.split() if isinstance(listed, str) else [name for name in listed if isinstance(name, str)]
    # A keyword that a property controls follows that property's value, which the document may override.
    keywords = frozenset(names).difference(*(declaration.keywords for declaration in properties.values()))
    queue = int(parse_number(material.get("m_CustomRenderQueue"), "m_CustomRenderQueue", -1))
    return MaterialShader(shader, properties, keywords, min(queue, _MAX_QUEUE) if queue >= 0 else None)


def _read_variant_chain(path: Path, index: GuidIndex) -> list[dict[str, Any]]:
    """The material's ancestors, and then itself. A variant saves only the values that it overrides."""
    chain, paths = list[dict[str, Any]](), [path]
    while True:
        if not (material := get_mapping(read_document(paths[-1], "Material"), "Material")):
            raise ndotl.Error(f"{paths[-1].name} is not a Unity material: it has no `Material:` section")
        chain.insert(0, material)
        if not (guid := get_text(get_mapping(material, "m_Parent"), "guid")):
            return chain
        if (parent := index.find_asset(guid)) is None or parent in paths:
            raise ndotl.Error(f"its parent material, with the GUID {guid}, is missing or is its own ancestor")
        paths.append(parent)


def _load_referenced_shader(reference: dict[str, Any], index: GuidIndex, directory: ndotl.Folder) -> ndotl.Shader:
    if not (guid := get_text(reference, "guid")):
        raise ndotl.Error("the material has no shader")
    if (builtin := find_builtin_shader(guid, get_text(reference, "fileID"))) is not None:
        return builtin
    if (path := index.find_asset(guid)) is None:
        raise ndotl.Error(
            f"no .meta file in its project or directory has its shader's GUID, {guid}; "
            "if the shader is elsewhere, allow its directory with --allow or allow="
        )
    if path.suffix.lower() != ".shader":
        raise ndotl.Error(f"its shader is {path.name}, and only .shader files are supported")
    allowed = directory.root, *directory.allowed
    return load_shader(path, replace(directory, root=path.parent, allowed=allowed, owner="shader"))


def _apply_saved_values(
    saved: dict[str, Any], properties: Mapping[str, ndotl.ShaderProperty], index: GuidIndex, directory: ndotl.Folder
) -> dict[str, ndotl.ShaderProperty]:
    """Ignores the values that remain from the material's earlier shaders, as Unity does."""
    changed = {}
    for section in "m_Floats", "m_Ints", "m_Colors", "m_TexEnvs":
        for name, value in list_named_values(saved.get(section)):
            if (declaration := properties.get(name)) is None:
                continue
            match section, declaration.type:
                case "m_Floats" | "m_Ints", "float" | "integer" | "toggle":
                    changed[name] = declaration._replace(default=(parse_number(value, name),))
                case "m_Colors", "color" | "vector":
                    components = (parse_number(get_mapping(value).get(key), f"{name}.{key}") for key in "rgba")
                    changed[name] = declaration._replace(default=tuple(components))
                case "m_TexEnvs", "texture" | "cube_map":
                    texture = _load_texture(name, get_mapping(value), declaration, index, directory)
                    changed[name] = declaration._replace(texture=texture)
    return changed


def _load_texture(
    name: str, saved: dict[str, Any], declaration: ndotl.ShaderProperty, index: GuidIndex, directory: ndotl.Folder
) -> ndotl.Map | ndotl.CubeMap | None:
    """A texture that cannot be loaded is reported in a notice, and the shader's default is used."""
    scale_x, scale_y, offset_x, offset_y = (
        parse_number(get_mapping(saved, key).get(axis), f"{name}.{key}.{axis}", default)
        for key, default in (("m_Scale", 1), ("m_Offset", 0))
        for axis in "xy"
    )
    coefficients = [scale_x, 0, offset_x, 0, scale_y, offset_y]
    transform = None if coefficients == _IDENTITY_TRANSFORM else np.array(coefficients, np.float32)
    if guid := get_text(get_mapping(saved, "m_Texture"), "guid"):
        try:
            if (path := index.find_asset(guid)) is None:
                raise ndotl.Error(f"no .meta file has the GUID {guid}")
            if declaration.type == "cube_map":
                return import_cube_map(path, index.get_meta_file(guid))
            return ndotl.Map(import_texture(path, index.get_meta_file(guid)), transform=transform)
        except ndotl.Error as error:
            directory.omissions[name] = f"the texture {name}: {error}"
    if transform is None or declaration.type == "cube_map":
        return None
    # Procedural shaders read the tiling and offset of a texture that is unset.
    return ndotl.Map(ndotl.Texture.from_pixels([[list(map(float, declaration.default))]], name), transform=transform)
