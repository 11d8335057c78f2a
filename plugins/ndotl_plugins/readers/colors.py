"""Colors in formats that do not state their range."""

import numpy as np

from ndotl_plugins.readers.text import Array


def normalize_colors(values: Array) -> Array:
    """Scales `values` to [0, 1]. The white level may be 1, 255 or 65,535, whatever the declared type."""
    if values.dtype.kind == "i" and values.itemsize <= 2:
        values = values.astype(f"u{values.itemsize}")  # unsigned values that were declared `char` or `short`
    maximum = np.fmax.reduce(values, axis=None)
    return values / np.float32(65535 if maximum > 256 else 255 if maximum >= 2 or values.dtype.kind != "f" else 1)
