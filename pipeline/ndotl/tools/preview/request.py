"""The schema of the page's requests. No field can name a file."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ndotl import limits
from ndotl.errors import Error

Vector = tuple[float, float, float]
ImageSide = Annotated[int, Field(ge=1, le=limits.PREVIEW_SIDE)]
ControlValue = bool | int | float | str | Vector | tuple[float, float, float, float]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class CameraOverride(_StrictModel):
    position: Vector
    look_at: Vector
    up: Vector | None = None
    fov: float | None = None
    orthographic: float | None = None


class FrameRequest(_StrictModel):
    """The page's whole state, so that any request may be dropped for a newer one."""

    id: int = 0
    changes: dict[str, ControlValue] = {}  # by dotted key; each has to be one of the panel's controls
    camera: CameraOverride | None = None
    size: tuple[ImageSide, ImageSide] | None = None
    channel: str = "image"
    watch: str | None = None  # a watched value to render instead of the channel
    probe: tuple[int, int] | None = None
    interactive: bool = False  # a drag is in progress, so a lossy frame is acceptable
    panel: str = ""  # the id of the panel that the page already has

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            first_error = error.errors()[0]
            raise Error(f"bad request: {'.'.join(map(str, first_error['loc']))}: {first_error['msg']}") from None
