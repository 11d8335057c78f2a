"""Compares a frame with a stored golden file."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ndotl.errors import Error
from ndotl.output.frame import Frame
lazy from ndotl.assets.images import convert_to_rgba
lazy from ndotl.tools.compare import loading, saving
lazy from ndotl.tools.compare.difference import FrameDifference, IncompatibleFramesError

_UPDATE_VARIABLE = "NDOTL_UPDATE_GOLDEN"


def assert_matches(
    frame: Frame | NDArray[Any], golden: str | os.PathLike[str], *, tolerance: float = 0, outliers: int = 0
) -> None:
    """Fails if more than `outliers` pixels differ from the golden file's by more than `tolerance`.

    A `.png` holds `image`, and an `.npz` every channel. A failure leaves NAME.actual and NAME.diff.png beside the
    file. With NDOTL_UPDATE_GOLDEN=1 in the environment, a frame that does not match replaces the golden file.
    """
    __tracebackhide__ = True

    path = Path(golden)
    if path.suffix.lower() not in (".png", ".npz"):
        raise Error(f"{path}: a golden file is a .png or an .npz, which are lossless")
    if not isinstance(frame, Frame):
        frame = Frame({"image": convert_to_rgba(frame, "the image")})
    if path.suffix.lower() == ".png":
        frame = Frame({"image": frame.image})
        if frame.image.dtype != "uint8":
            raise Error(f"{path}: a PNG holds uint8, not {frame.image.dtype}; use an .npz")

    difference, message = None, "there is no such file"
    if path.exists():
        try:
            difference = FrameDifference(frame.channels, loading.read_channels(path), tolerance, outliers)
        except IncompatibleFramesError as error:
            message = str(error)
    actual_path, heatmap_path = path.with_suffix(f".actual{path.suffix}"), path.with_suffix(".diff.png")
    for stale_path in actual_path, heatmap_path:
        if stale_path.exists():
            stale_path.unlink()
    if difference and difference.matches:
        return
    if os.environ.get(_UPDATE_VARIABLE) == "1":
        frame.save(path)
        return
    frame.save(actual_path)
    if difference:
        saving.save_image(difference.render_heatmap(), heatmap_path)
        message = f"{difference}\nThe differences are in {heatmap_path}"
    raise AssertionError(
        f"{path}: {message}\nThe frame is in {actual_path}. If it is correct, run again with {_UPDATE_VARIABLE}=1"
    )
