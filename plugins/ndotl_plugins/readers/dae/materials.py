"""Converts the effects of Collada's common profile to materials."""

from dataclasses import replace
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from collada import material as collada_material

from ndotl import Error, Map, Material, Texture
from ndotl.meshes import apply_texture_alpha, plain_material
from ndotl.shading import srgb_to_linear
from ndotl_plugins.readers.dae.document import ColladaDocument
from ndotl_plugins.readers.obj.maps import apply_opacity_map, is_normal_map
from ndotl_plugins.readers.text import Array

_WRAPS = {"CLAMP": "clamp", "MIRROR": "mirror", "BORDER": "clamp"}
_LUMINANCE = np.array([0.212671, 0.715160, 0.072169])


class MaterialCache:
    def __init__(self, document: ColladaDocument) -> None:
        self._document = document
        self._materials: dict[Element, tuple[Material | None, str | None]] = {}
        self._images: dict[Any, Texture | None] = {}
        self._textures: dict[tuple[Any, ...], Texture] = {}
        for element in document.root.iterfind("library_images/image"):
            document.library.images.append(collada_material.CImage(element.get("id"), "", document.library, element))

    def get_material(self, url: str | None) -> tuple[Material | None, str | None]:
        """Returns the material with the id `url`, or None for the default one, and its texture's UV semantic."""
        material = self._document.find_element("material", url)
        instance = None if material is None else material.find("instance_effect")
        if instance is None or (element := self._document.resolve_instance(instance)) is None:
            return None, None
        if element not in self._materials:
            self._materials[element] = self._read_effect(element)
        return self._materials[element]

    def _read_effect(self, element: Element) -> tuple[Material | None, str | None]:
        _convert_samplers(element)
        bump = next((each for tag in ("bump", "normal") for each in element.iterfind(f".//extra//{tag}/texture")), None)
        for texture in element.findall(".//extra//texture"):
            texture.tag = "extra_texture"  # pycollada takes any for the bump map, and raises if it has no sampler
        try:
            effect = self._document.load_element(collada_material.Effect, element)
        except Error as error:
            self._document.directory.omissions[f"effect {element.get('id')}"] = str(error)
            return None, None
        material = self._convert_effect(effect)
        if bump is not None and (normal_map := self._read_bump_map(effect, bump.get("texture", ""))):
            material = replace(material, normal_map=normal_map)
        return self._apply_transparency(material, effect), getattr(effect.diffuse, "texcoord", None)

    def _convert_effect(self, effect: Any) -> Material:
        emission, emission_map = self._read_color(effect, "emission", 0)
        if effect.shadingtype == "constant":
            return Material(
                np.append(emission, np.float32(1)), texture=emission_map, lighting="unlit", double_sided=True
            )
        color, texture = self._read_color(effect, "diffuse", plain_material().color[0])
        specular, specular_map = self._read_color(effect, "specular", 0)
        shininess = effect.shininess if isinstance(effect.shininess, float) else Material.shininess
        specular *= effect.shadingtype != "lambert" and shininess > 0
        return Material(
            color=np.append(color, np.float32(1)),
            specular=specular,
            shininess=shininess if shininess > 1 else Material.shininess,  # Maya writes its eccentricity here
            emission=emission,
            texture=texture,
            specular_map=specular_map,
            emission_map=emission_map,
            double_sided=True,
            lighting="blinn_phong" if specular.any() else None,
        )

    def _read_color(self, effect: Any, name: str, default: float) -> tuple[Array, Map | None]:
        """Returns the RGB factor and the map of the parameter `name`."""
        value, reference = getattr(effect, name), effect.xmlnode.find(f"profile_COMMON/technique/*/{name}/texture")
        if isinstance(value, collada_material.Map):
            if texture_map := self._read_map(value.sampler.surface.image, value.sampler.xmlnode, srgb=True):
                return np.ones(3, np.float32), texture_map
        elif reference is not None:
            sampler_name = reference.get("texture", "")
            self._document.directory.omissions[sampler_name] = f"the sampler '{sampler_name}' is not in the file"
        elif isinstance(value, tuple | list):
            color = np.asarray_chkfinite(value[:3], np.float32).clip(0)
            return np.asarray(srgb_to_linear(color), np.float32) if self._document.has_srgb_colors else color, None
        return np.full(3, default, np.float32), None

    def _read_bump_map(self, effect: Any, name: str) -> Map | None:
        sampler = next((each for each in effect.params if each.id == name and hasattr(each, "surface")), None)
        image = sampler.surface.image if sampler else self._document.library.images.get(name)
        bump = image and self._read_map(image, sampler.xmlnode if sampler else Element("newparam"), srgb=False)
        return bump if bump and is_normal_map(bump) else None

    def _apply_transparency(self, material: Material, effect: Any) -> Material:
        transparent, element = effect.transparent, effect.xmlnode.find("profile_COMMON/technique/*/transparent")
        mode = "A_ONE" if element is None else element.get("opaque", "A_ONE")
        opacity = effect.transparency if isinstance(effect.transparency, float) else 1.0
        if isinstance(transparent, collada_material.Map):
            opacity, sampler = 1.0, transparent.sampler
            if opacity_map := self._read_map(sampler.surface.image, sampler.xmlnode, srgb=True):
                material = replace(material, texture=apply_opacity_map(material.texture, opacity_map, None))
        elif isinstance(transparent, tuple):
            opacity *= float(_LUMINANCE @ transparent[:3]) if mode.startswith("RGB") else transparent[3]
            opacity = 1 - opacity if mode.endswith("ZERO") else opacity
        # Exporters that invert the factor give an opaque surface the opacity 0, which no author intends.
        if 1e-4 < opacity < 1 - 1e-4:
            return replace(material, color=np.append(material.color[:3], np.float32(opacity)), alpha="blend")
        return apply_texture_alpha(material, allow_blend=element is not None)

    def _read_map(self, image: Any, sampler: Element, srgb: bool) -> Map | None:
        if image not in self._images:
            self._images[image] = self._read_image(image.xmlnode)
        if (texture := self._images[image]) is None:
            return None
        wrap: Any = tuple(_WRAPS.get(sampler.findtext(f"sampler2D/wrap_{axis}", "").strip(), "repeat") for axis in "st")
        return Map(self._textures.setdefault((image, srgb, wrap), texture.with_sampling(srgb=srgb, wrap=wrap)))

    def _read_image(self, element: Element) -> Texture | None:
        if digits := element.findtext("init_from/hex") or element.findtext("data"):
            return Texture.from_bytes(bytes.fromhex(digits), f"image '{element.get('id')}'")
        uri, directory = (
            (element.findtext("init_from/ref") or element.findtext("init_from", "")).strip(),
            self._document.directory,
        )
        path = directory.find_optional(uri if directory.holds(uri) else unquote(uri))
        return None if path is None else Texture.from_file(path)


def _convert_samplers(effect: Element) -> None:
    """Rewrites the samplers of Collada 1.5, which name an image, as those of 1.4, which name a surface."""
    for parent in effect.findall(".//newparam/.."):
        for sampler in parent.findall("newparam/sampler2D[instance_image]"):
            image_id = sampler.findall("instance_image")[0].get("url", "").removeprefix("#")
            parameter = Element("newparam", sid=f"{image_id} surface")
            SubElement(SubElement(parameter, "surface", type="2D"), "init_from").text = image_id
            SubElement(sampler, "source").text = parameter.get("sid")
            parent.insert(0, parameter)
