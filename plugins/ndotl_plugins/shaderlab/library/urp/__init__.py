"""The include files of the Universal Render Pipeline, and the natives through which they call ndotl's stages."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ndotl.shading import Array
from ndotl_plugins.attenuation.urp import Urp
from ndotl_plugins.lighting import urp_lit
from ndotl_plugins.lighting._terms import evaluate_ggx
from ndotl_plugins.lighting.urp_simple_lit import UrpSimpleLit, compute_highlight

_PACKAGES = tuple(f"packages/com.unity.render-pipelines.{name}/" for name in ("universal", "lightweight", "core"))
# Unity's files that each of ours covers, in addition to the one with its own name.
_COVERED_FILES = {
    "Common": "Macros Packing CommonMaterial Version TextureXR DOTS FoveatedRendering FoveatedRenderingKeywords "
    "DynamicScaling RenderingLayers ProbeVolumeVariants",
    "Core": "Input UnityInput SpaceTransforms UnityInstancing ShaderVariablesFunctions GlobalSamplers "
    "DeclareDepthTexture DeclareOpaqueTexture DeclareNormalsTexture LODCrossFade",
    "BRDF": "BSDF SurfaceData",
    "Shadows": "RealtimeLights AmbientOcclusion LightCookie",
    "GlobalIllumination": "EntityLighting ImageBasedLighting",
    "Lighting": "Unlit DBuffer ShaderGraphFunctions",
}
_FILES = {path.stem.lower(): path for path in Path(__file__).parent.glob("*.hlsl")}
_FILES |= {name: _FILES[file.lower()] for file, names in _COVERED_FILES.items() for name in names.lower().split()}


def resolve_urp_include(name: str) -> Path | None:
    return _FILES.get(Path(name).stem.lower()) if name.lower().startswith(_PACKAGES) else None


def _shade_simple_lit(context: object, values: Any, normal: Array, view: Array, *light_values: Array) -> Array:
    surface: Any = SimpleNamespace(**values, roughness=1 - values["smoothness"], normal=normal, view=view)
    light: Any = SimpleNamespace(direction=light_values[0], radiance=light_values[1])
    return UrpSimpleLit().direct(surface, light)


def _ignore_context(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda context, *arguments: function(*arguments)


NATIVES: Mapping[str, Callable[..., Array]] = {
    "ndotl_shade_urp_simple_lit": _shade_simple_lit,
    "ndotl_compute_urp_highlight": _ignore_context(compute_highlight),
    "ndotl_compute_urp_diffuse": lambda context, albedo, metallic: urp_lit.split_albedo(albedo, metallic)[0],
    "ndotl_compute_urp_f0": lambda context, albedo, metallic: urp_lit.split_albedo(albedo, metallic)[1],
    "ndotl_compute_urp_alpha": _ignore_context(urp_lit.compute_alpha),
    "ndotl_compute_urp_specular_term": _ignore_context(urp_lit.compute_specular_term),
    "ndotl_compute_urp_reflectance": _ignore_context(urp_lit.compute_reflectance),
    "ndotl_compute_urp_attenuation": _ignore_context(Urp().factor),
    "ndotl_evaluate_ggx": _ignore_context(evaluate_ggx),
}
