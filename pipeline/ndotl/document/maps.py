"""A document's references to textures and cube maps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import WithJsonSchema

from ndotl.document import arrays
from ndotl.document.config_model import ConfigModel
from ndotl.document.values import FieldError, Pair, ValidationContext, make_enum_validator, make_parser_schema

Filter = Literal["nearest", "bilinear", "trilinear", "anisotropic"]
Wrap = Literal["repeat", "clamp", "mirror"]
MAP_SCHEMA: dict[str, Any] = {"type": ["string", "array"], "format": "image"}


class MapConfig(ConfigModel):
    """An image and its sampler state. It is sampled at uv × tiling + offset."""

    image: arrays.Image  # an absolute Path, or H×W×3 or 4 of uint8, uint16 or float32
    filter: Annotated[Filter, make_enum_validator(Filter)] = "trilinear"
    wrap: Annotated[Wrap, make_enum_validator(Wrap)] = "repeat"
    tiling: Pair = (1.0, 1.0)
    offset: Pair = (0.0, 0.0)
    alpha_is_transparency: bool = False  # filtering weights colour by alpha
    srgb: bool = True  # false for data in a slot that takes colours

    def _get_key(self) -> tuple[Any, ...]:
        image = self.image if isinstance(self.image, Path) else id(self.image)
        return image, self.filter, self.wrap, self.tiling, self.offset, self.srgb, self.alpha_is_transparency

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MapConfig) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())


def parse_map(value: Any, context: ValidationContext) -> MapConfig:
    if isinstance(value, dict):
        return MapConfig.parse_config(value, context)
    return MapConfig.model_construct(image=context.memoize(arrays.parse_image, value, arrays.parse_image))


MapField = Annotated[MapConfig, make_parser_schema(parse_map), WithJsonSchema(MAP_SCHEMA)]


@dataclass(frozen=True, eq=False)
class CubeMapConfig:
    """One image in a cube map layout, or six faces."""

    images: tuple[Path | NDArray[Any], ...]


def parse_cube_map(value: Any, context: ValidationContext) -> CubeMapConfig:
    if not _is_face_list(value):
        return CubeMapConfig((arrays.parse_image(value, context),))
    if len(value) != 6:
        raise FieldError(f"expected 6 faces in the order +X, -X, +Y, -Y, +Z, -Z, got {len(value)}")
    faces = []
    for index, face in enumerate(value):
        try:
            faces.append(arrays.parse_image(face, context))
        except FieldError as error:
            raise error.with_key_prefix(index) from None
    return CubeMapConfig(tuple(faces))


def _is_face_list(value: Any) -> bool:
    """Whether `value` is a sequence of images, as opposed to one file or one image's rows."""
    if isinstance(value, list | tuple) and any(isinstance(item, str | Path | np.ndarray) for item in value):
        return True
    return not isinstance(value, str | Path) and arrays.parse_numeric_array(value).ndim == 4
