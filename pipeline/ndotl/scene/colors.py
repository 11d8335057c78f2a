"""Converts document colours to the working colour space."""

import numpy as np
from numpy.typing import NDArray

from ndotl.document.values import ColorConfig
from ndotl.shading import srgb_to_linear


def convert_to_working_rgba(color: ColorConfig, linear: bool) -> tuple[float, ...]:
    if color.srgb and linear:
        return *srgb_to_linear(np.array(color.rgba[:3])).tolist(), color.rgba[3]
    return color.rgba


def convert_to_working_rgb(color: ColorConfig, linear: bool) -> NDArray[np.float32]:
    return np.array(convert_to_working_rgba(color, linear)[:3], np.float32)
