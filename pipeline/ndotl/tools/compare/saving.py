"""Writes a contact sheet or a difference heatmap."""

from pathlib import Path

import numpy as np
from PIL.Image import Image

from ndotl.errors import Error, format_suggestion
from ndotl.output import files
from ndotl.output.frame import Frame


def check_image_path(path: Path) -> None:
    if path.suffix.lower() not in files.IMAGE_EXTENSIONS:
        raise Error(f"{path}: expected an image file name; {format_suggestion(path.suffix, files.IMAGE_EXTENSIONS)}")
    files.check_output_path(path)


def save_image(image: Image, path: Path) -> None:
    Frame({"image": np.asarray(image)}).save(path)
