"""Visualizes any channel as an 8-bit RGBA image."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ndotl.output.frame_data import FrameData
from ndotl.shading import linear_to_srgb
from ndotl.stages.channels import ChannelFormat

ValueRange = tuple[float, float]

_UNBOUNDED_DISPLAYS = "distance", "range", "flow"  # normalized by the range of their values
FAR_GREY_LEVEL = 0.2  # so that the farthest surface stands out from the background


def get_default_channel(channels: Iterable[str]) -> str:
    """Return the channel to visualize when none is requested."""
    names = list(channels)
    return "image" if "image" in names else names[0]


def visualize_channel(
    frame: FrameData, channel: str | None = None, value_range: ValueRange | None = None
) -> Image.Image:
    """Return an RGBA image of `channel`. Frames with the same `value_range` map a depth or position to one colour."""
    channel = channel or get_default_channel(frame.channels)
    values = frame[channel]
    if channel == "image":
        return Image.fromarray(values)
    values, value_range = np.atleast_3d(values), value_range or compute_value_range([frame], channel)
    pixels = np.zeros((*values.shape[:2], 4), np.float32)
    pixels[..., 3] = values[..., 3] if channel == "color" else 1
    with np.errstate(all="ignore"):
        if channel == "color":
            alpha = values[..., 3:]
            values = values / alpha
        colors = _map_to_colors(values, frame.get_format(channel), frame.linear, value_range)[..., :3]
        pixels[..., : 2 if colors.shape[-1] == 2 else 3] = colors  # one component is grey, and two are red and green
    return Image.fromarray(np.rint(np.clip(np.nan_to_num(pixels), 0, 1) * 255).astype(np.uint8))


def is_unbounded(frame: FrameData, channel: str) -> bool:
    """Return whether the visualization of `channel` depends on the range of its values."""
    return frame.get_format(channel).display in _UNBOUNDED_DISPLAYS


def compute_value_range(frames: Iterable[FrameData], channel: str) -> ValueRange:
    """Return the minimum and maximum of an unbounded `channel` over the covered pixels of `frames`."""
    low, high = np.inf, -np.inf
    for frame in frames:
        if not is_unbounded(frame, channel):
            break
        array = np.atleast_3d(frame[channel]).astype(np.float32, copy=False)
        is_valid = _get_coverage_mask(array, frame.get_format(channel)) & np.isfinite(array)
        low = min(low, float(array.min(where=is_valid, initial=np.inf)))
        high = max(high, float(array.max(where=is_valid, initial=-np.inf)))
    return (low, high) if low <= high else (0, 1)


def _map_to_colors(values: NDArray[Any], format: ChannelFormat, linear: bool, value_range: ValueRange) -> NDArray[Any]:
    match format.display:
        case "distance":
            colors = 1 - (1 - FAR_GREY_LEVEL) * _normalize_values(values, value_range)
        case "range":
            colors = _normalize_values(values, value_range)
        case "direction":
            colors = 0.5 * values + 0.5
        case "id":
            colors = _map_ids_to_colors(values[..., :1])
        case "flow":
            colors = _map_flow_to_colors(values, max(map(abs, value_range)))
        case "periodic":
            return np.where(values == 1, 1, values % 1)
        case "color":
            return linear_to_srgb(values) if linear else values
        case "raw":
            return values
    return np.where(_get_coverage_mask(values, format), colors, 0)


def _get_coverage_mask(values: NDArray[Any], format: ChannelFormat) -> NDArray[np.bool_]:
    return np.any(values != format.clear_value, axis=-1, keepdims=True)


def _normalize_values(values: NDArray[Any], value_range: ValueRange) -> NDArray[Any]:
    low, high = value_range
    min_range = 1e-4 * max(abs(low), abs(high))  # keeps rounding error on a flat surface from being amplified
    return (values - low) / max(high - low, min_range)


def _map_flow_to_colors(flow: NDArray[Any], max_length: float) -> NDArray[Any]:
    """Hue is the direction, from red for rightwards through yellow-green for downwards. Brightness is the length."""
    x, y = flow[..., :1], flow[..., 1:2]
    sextant = np.arctan2(y, x) * (3 / np.pi)
    phases = (sextant + np.array([0, 4, 2])) % 6 - 3
    hue = np.abs(phases) - 1
    hue = np.clip(hue, 0, 1)
    relative_length = np.hypot(x, y) / max_length
    return hue * np.minimum(relative_length, 1)


def _map_ids_to_colors(ids: NDArray[np.int32]) -> NDArray[np.float64]:
    """An additive recurrence on the powers of 1/φ₃, where φ₃⁴ = φ₃ + 1, spreads consecutive ids evenly over RGB."""
    steps = 1.2207440846057596 ** -np.arange(1.0, 4.0)
    return 0.2 + 0.8 * (ids * steps % 1)
