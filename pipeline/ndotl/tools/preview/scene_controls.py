"""Controls for time, lights, the background, ambient light and materials."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.document import models
from ndotl.document.ambient import AmbientConfig, UniformConfig
from ndotl.document.properties import Word
from ndotl.document.studio import STUDIO_PRESETS
from ndotl.document.values import parse_color
from ndotl.scene.colors import convert_to_working_rgba
from ndotl.scene.lights import compute_light_direction
from ndotl.tools.preview.controls import Control, compute_slider_range, format_hex_color, is_addressable


def create_time_control(scene: models.SceneConfig) -> Control:
    slider_range = compute_slider_range(max(abs(scene.time), 5), 0 if scene.time >= 0 else None)
    return Control("scene.time", "time", "number", scene.time, "In seconds", slider_range=slider_range)


def create_light_controls(
    prefix: str, light: models.LightConfig, linear: bool, unity: bool, scene_radius: float
) -> Iterator[Control]:
    """`scene_radius` is the largest absolute coordinate of the scene's bounds."""
    create_control = _bind_prefix(prefix)
    yield create_control("color", "color", format_hex_color(convert_to_working_rgba(light.color, linear)[:3], linear))
    yield create_control(
        "intensity", "number", light.intensity, slider_range=compute_slider_range(max(light.intensity, 2), 0)
    )
    if light.type != "directional":
        yield create_control(
            "position",
            "vector",
            light.position,
            slider_range=compute_slider_range(max(np.abs(light.position)) or scene_radius),
        )
        yield create_control("range", "number", light.range, slider_range=compute_slider_range(light.range, 0))
    if light.type != "point":
        doc = "The direction in which the light travels"
        yield create_control(
            "direction",
            "vector",
            np.round(compute_light_direction(light, unity), 3).tolist(),
            slider_range=(-1, 1),
            doc=doc,
        )
    if light.type == "spot":
        yield create_control("angle", "number", light.angle, slider_range=(1, 180), doc="The full aperture, in degrees")
        inner_angle = 0.8 * light.angle if light.inner_angle is None else light.inner_angle
        yield create_control(
            "inner_angle",
            "number",
            inner_angle,
            slider_range=(0, 180),
            doc="The aperture at full intensity, in degrees",
        )
    yield create_control("shadows", "switch", light.shadows)


def create_environment_controls(document: models.Document, linear: bool) -> Iterator[Control]:
    scene, studio = document.scene, document.studio
    create_control, ambient, background = _bind_prefix("scene"), scene.ambient, scene.background or studio.background
    if document.is_portrait:
        yield create_control("studio", "choice", document.studio_name, options=dict.fromkeys(STUDIO_PRESETS, ""))
    if isinstance(background, models.ColorConfig):
        yield create_control(
            "background", "color", format_hex_color(convert_to_working_rgba(background, linear)[:3], linear)
        )
    if isinstance(ambient, models.EnvironmentConfig):
        yield create_control(
            "ambient.intensity",
            "number",
            ambient.intensity,
            slider_range=compute_slider_range(max(ambient.intensity, 1), 0),
        )
        yield create_control("ambient.rotation", "number", ambient.rotation, slider_range=(-180, 180))
    elif isinstance(ambient, models.GradientConfig):
        sky, ground = convert_to_working_rgba(ambient.sky, linear), convert_to_working_rgba(ambient.ground, linear)
        equator = convert_to_working_rgba(ambient.equator, linear) if ambient.equator else np.add(sky, ground) / 2
        for name, color in ("sky", sky), ("equator", equator), ("ground", ground):
            yield create_control(f"ambient.{name}", "color", format_hex_color(color[:3], linear))
    elif isinstance(ambient, UniformConfig):
        yield create_control(
            "ambient.color", "color", format_hex_color(convert_to_working_rgba(ambient.color, linear)[:3], linear)
        )
    elif isinstance(ambient, AmbientConfig):
        return
    elif ambient or scene.lights is not None:  # otherwise setting it would disable the studio rig
        yield create_control(
            "ambient",
            "color",
            format_hex_color(convert_to_working_rgba(ambient, linear)[:3] if ambient else (0, 0, 0), linear),
        )


_EXTENSION_RANGES = {  # of the material extensions' numbers that are not fractions
    "ior": (1, 3),
    "iridescence_ior": (1, 3),
    "iridescence_thickness": (0, 1200),
    "thickness": (0, 1),
    "dispersion": (0, 5),
}


def create_material_controls(prefix: str, material: Material, linear: bool) -> Iterator[Control]:
    create_control = _bind_prefix(prefix)
    for name in "color", "specular", "emission":
        yield create_control(name, "color", format_hex_color(getattr(material, name), linear))
    shininess = compute_slider_range(max(material.shininess, 250), 1)
    yield create_control(
        "shininess", "number", material.shininess, slider_range=shininess, is_cubic=True, doc="For Phong's models"
    )
    for name in "metallic", "roughness":
        yield create_control(name, "number", getattr(material, name), doc="For physically based models")
    if material.normal_map:
        yield create_control(
            "normal_scale", "number", material.normal_scale, slider_range=compute_slider_range(material.normal_scale, 0)
        )
    if material.height_map:
        yield create_control(
            "height_scale", "number", material.height_scale, slider_range=compute_slider_range(material.height_scale, 0)
        )
    if material.occlusion_map:
        yield create_control("occlusion_strength", "number", material.occlusion_strength)
    for name, value in material.get_extension_values().items():
        if np.ndim(value):
            yield create_control(name, "color", format_hex_color(value, linear))
        elif name in _EXTENSION_RANGES:
            low, high = _EXTENSION_RANGES[name]
            yield create_control(name, "number", value, slider_range=(low, max(high, value)))
        elif name != "attenuation_distance":  # whose default is infinite
            yield create_control(name, "number", value)
    if material.alpha == "mask":
        yield create_control("alpha_cutoff", "number", material.alpha_cutoff)
    yield create_control("double_sided", "switch", material.double_sided)


def create_property_controls(prefix: str, material: models.MaterialConfig | None, linear: bool) -> Iterator[Control]:
    """Yield a control for each custom property that is a number, a 3-vector or a colour."""
    create_control = _bind_prefix(f"{prefix}.properties")
    properties = material.properties if material else None
    for name, value in (properties or {}).items():
        if not is_addressable(name):
            continue
        value = parse_color(value.text) if isinstance(value, Word) else value
        if isinstance(value, models.ColorConfig):
            yield create_control(name, "color", format_hex_color(convert_to_working_rgba(value, linear), linear))
        elif type(value) is tuple and len(value) in (1, 3):
            slider_range = compute_slider_range(max(map(abs, value)), 0 if min(value) >= 0 else None)
            control_type, initial = ("number", value[0]) if len(value) == 1 else ("vector", value)
            yield create_control(name, control_type, initial, slider_range=slider_range)


def _bind_prefix(prefix: str) -> Any:
    return lambda name, *arguments, **keywords: Control(
        f"{prefix}.{name}", name.replace(".", " "), *arguments, **keywords
    )
