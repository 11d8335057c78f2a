"""The keys that every form of `scene.ambient` has, and the form of `scene.background` that draws it."""

from typing import Annotated, Literal

from pydantic import Field

from ndotl.document.config_model import ConfigModel
from ndotl.document.values import Fraction, HdrColor, Positive


class AmbientConfig(ConfigModel):
    """How geometry blocks ambient light. With no other key, the light is as if `ambient` were unset."""

    shadows: bool = False
    occlusion: Positive | Annotated[bool, Field(strict=True)] = False  # ambient occlusion's distance; true fits it
    direct: Fraction = 0.0  # how much `occlusion` also darkens the lights
    quality: Annotated[int, Field(strict=True, ge=1, le=16)] = 1  # a multiplier of the ray count


class UniformConfig(AmbientConfig):
    """Ambient light of one colour."""

    color: HdrColor


class SkyboxConfig(ConfigModel):
    """The ambient light as the background."""

    environment: Literal[True] = True
    blur: Fraction = 0.0  # as the roughness of a reflection


def has_ambient_source(ambient: object) -> bool:
    return ambient is not None and type(ambient) is not AmbientConfig
