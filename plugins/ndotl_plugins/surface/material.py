from dataclasses import dataclass, replace

import numpy as np

import ndotl
from ndotl.shading import Array, dot, length, lerp, normalize, vector


@dataclass(frozen=True)
class MaterialSurface(ndotl.Surface):
    """The material's numbers, each multiplied by its map.

    Channels are glTF's: occlusion in red, roughness in green, metallic in blue. A normal map is in tangent space,
    with green the way v grows. A height map h shifts the UV by height_scale · (h − ½) · V.xy/(V.z + 0.42), as
    Unity's `ParallaxOffset` does.

    ```yaml
    pipeline:
      surface: material
    ```
    """

    is_standard = True

    def describe(self, surface: ndotl.SurfacePoint, material: ndotl.Material) -> ndotl.SurfacePoint:
        if material.height_map is not None:
            surface = _with_parallax(surface, material.height_map, material.height_scale)
        changes: dict[str, Array] = {}
        if (texture := material.texture) is not None:
            if material.alpha == "blend" or material.alpha == "mask":
                texture = replace(texture, texture=texture.texture.as_coverage())
            rgba = surface.sample_map(texture)
            changes["albedo"], changes["alpha"] = surface.albedo * rgba[..., :3], surface.alpha * rgba[..., 3:]
        for name, source, channels in (
            ("specular", material.specular_map, slice(0, 3)),
            ("emission", material.emission_map, slice(0, 3)),
            ("roughness", material.roughness_map, slice(1, 2)),
            ("metallic", material.metallic_map, slice(2, 3)),
        ):
            if source is not None:
                changes[name] = getattr(surface, name) * surface.sample_map(source)[..., channels]
        if material.occlusion_map is not None:
            hidden = 1 - surface.sample_map(material.occlusion_map)[..., :1]
            changes["occlusion"] = surface.occlusion * np.maximum(1 - material.occlusion_strength * hidden, 0.0)
        if material.normal_map is not None:
            changes["normal"] = _mapped_normal(surface, material.normal_map, material.normal_scale)
        if material.glossiness_map is not None:
            roughness: Array = changes.get("roughness", surface.roughness)
            glossiness = 1 - roughness
            changes["roughness"] = 1 - glossiness * surface.sample_map(material.glossiness_map)[..., 3:]
        changes |= _sample_extension_maps(surface, material)
        return surface.replace(**changes) if changes else surface


def _sample_extension_maps(surface: ndotl.SurfacePoint, material: ndotl.Material) -> dict[str, Array]:
    values = {
        name: getattr(surface, name) * surface.sample_map(source)[..., channels]
        for name, source, channels in material.list_extension_maps()
        if name in surface
    }
    if "clearcoat" in surface and material.clearcoat_normal_map is not None:
        scale = 1.0 if material.clearcoat_normal_scale is None else material.clearcoat_normal_scale
        values["clearcoat_normal"] = _mapped_normal(surface, material.clearcoat_normal_map, scale)
    if "iridescence" in surface and material.iridescence_thickness_map is not None:
        minimum = 100.0 if material.iridescence_thickness_minimum is None else material.iridescence_thickness_minimum
        weight = surface.sample_map(material.iridescence_thickness_map)[..., 1:2]
        values["iridescence_thickness"] = lerp(minimum, surface.iridescence_thickness, weight)
    if "anisotropy" in surface and (frame_map := material.anisotropy_map or material.normal_map) is not None:
        tangent, bitangent = frame_map.transform_tangents(surface.tangent, surface.bitangent)
        if material.anisotropy_map is not None:
            texel = surface.sample_map(material.anisotropy_map)
            x, y = 2 * texel[..., 0:1] - 1, 2 * texel[..., 1:2] - 1
            tangent, bitangent = x * tangent + y * bitangent, x * bitangent - y * tangent
            values["anisotropy"] = surface.anisotropy * texel[..., 2:3]
        values["anisotropy_direction"] = normalize(material.compute_anisotropy_direction(tangent, bitangent))
    return values


def _with_parallax(surface: ndotl.SurfacePoint, heights: ndotl.Map, scale: Array) -> ndotl.SurfacePoint:
    along = vector(dot(surface.view, surface.tangent), dot(surface.view, surface.bitangent))
    height = surface.sample_map(heights)[..., 1:2]
    shift = along * (scale * (height - 0.5) / (np.abs(dot(surface.view, surface.normal)) + 0.42))
    if heights.transform is not None:  # the scale is a share of one tile, however often it repeats
        tiling = vector(length(heights.transform[0::3]), length(heights.transform[1::3]))
        shift = shift / np.maximum(tiling, 1e-6)
    # The unshifted footprint is kept, since the shift's derivatives would cost two more height samples.
    if heights.uv_set == 1:
        return surface.replace(uv1=surface.uv1 + shift, uv1_dx=surface.uv1_dx, uv1_dy=surface.uv1_dy)
    return surface.replace(uv=surface.uv + shift, uv_dx=surface.uv_dx, uv_dy=surface.uv_dy)


def _mapped_normal(surface: ndotl.SurfacePoint, normals: ndotl.Map, scale: Array) -> Array:
    bent = 2 * surface.sample_map(normals) - 1
    tangent, bitangent = normals.transform_tangents(surface.tangent, surface.bitangent)
    lean = bent[..., 0:1] * tangent + bent[..., 1:2] * bitangent
    return normalize(scale * lean + bent[..., 2:3] * surface.normal)
