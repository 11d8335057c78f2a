"""Studio presets, which supply a product shot's defaults, and the shadow-catcher ground."""

from typing import Any, Literal, NamedTuple

from ndotl.document.ambient import AmbientConfig
from ndotl.document.config_model import ConfigModel
from ndotl.document.values import (
    BLACK,
    ColorConfig,
    FieldError,
    Fraction,
    Number,
    ValidationContext,
    format_value,
    parse_color,
)

StudioName = Literal["neutral", "white", "dark", "warm", "plain"]


class GroundConfig(ConfigModel):
    """A horizontal plane that is invisible except for the shadows on it."""

    height: Number | None = None  # unset: the scene's lowest point
    opacity: Fraction = 1.0  # of a full shadow


NO_GROUND = GroundConfig.model_construct(opacity=0.0)


def parse_ground(source: Any, context: ValidationContext) -> GroundConfig:
    if isinstance(source, bool):
        return GroundConfig.model_construct() if source else NO_GROUND
    if not isinstance(source, dict):
        raise FieldError(f"expected true, false or {{height, opacity}}, not {format_value(source)}")
    return GroundConfig.parse_config(source, context)


class RigLight(NamedTuple):
    """A directional light that rotates with the camera."""

    azimuth: float  # degrees from the camera towards its right
    elevation: float
    color: tuple[float, float, float]


class StudioPreset(NamedTuple):
    background: ColorConfig
    ground: GroundConfig
    ambient: AmbientConfig
    lights: tuple[RigLight, ...]


def _build_rig(*colors: tuple[float, float, float]) -> tuple[RigLight, ...]:
    """Key, fill and rim, inside the studio sky's soft boxes."""
    angles = (-38.0, 24.0), (65.0, 10.0), (135.0, 45.0)
    return tuple(RigLight(*each, color) for each, color in zip(angles, colors, strict=True))


def _build_preset(background: str, *colors: tuple[float, float, float]) -> StudioPreset:
    ground, ambient = (
        GroundConfig.model_construct(),
        AmbientConfig.model_construct(occlusion=True, direct=1.0),
    )
    return StudioPreset(parse_color(background, 4), ground, ambient, _build_rig(*colors))


# With the studio sky, a white surface stays under 1 at every normal.
_WHITE_RIG = (0.55, 0.55, 0.55), (0.02, 0.02, 0.02), (0.3, 0.3, 0.3)

STUDIO_PRESETS: frozendict[str, StudioPreset] = frozendict(
    neutral=_build_preset("#7d8899", *_WHITE_RIG),
    white=_build_preset("white", *_WHITE_RIG),
    dark=_build_preset("#363a42", (0.55, 0.55, 0.55), (0.02, 0.02, 0.02), (1.0, 1.1, 1.3)),
    warm=_build_preset("#ab8a6c", (0.72, 0.56, 0.38), (0.03, 0.05, 0.09), (0.45, 0.36, 0.25)),
    plain=StudioPreset(BLACK, NO_GROUND, AmbientConfig.model_construct(), _build_rig(*_WHITE_RIG)),
)
