"""KHR_materials_variants: named sets of materials."""

from collections.abc import Iterator

from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, get_extension, get_item

_EXTENSION = "KHR_materials_variants"


def list_variant_names(file: GltfFile) -> tuple[str, ...]:
    variants = get_extension(file.json, _EXTENSION).get("variants", ())
    return tuple(dict.fromkeys(_get_name(variant, index) for index, variant in enumerate(variants)))


def iterate_variant_mappings(file: GltfFile, primitive: JsonObject) -> Iterator[tuple[str, int]]:
    """Yields the name of each variant that replaces `primitive`'s material, with the index of the replacement."""
    for mapping in get_extension(primitive, _EXTENSION).get("mappings", ()):
        for index in mapping["variants"]:
            yield (
                _get_name(get_item(get_extension(file.json, _EXTENSION), "variants", index), index),
                mapping["material"],
            )


def _get_name(variant: JsonObject, index: int) -> str:
    return str(variant.get("name") or index)
