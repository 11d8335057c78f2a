"""Linear interpolation of one document key over an animation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.document import DocumentSource, parse_value
from ndotl.errors import Error


@dataclass(frozen=True)
class ParameterSweep:
    key: str
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    is_integer: bool = False  # the key accepts only integers

    @classmethod
    def parse(cls, text: str) -> ParameterSweep:
        """Parse `KEY=FROM..TO`."""
        key, _, values = text.partition("=")
        if not key.strip() or values.count("..") != 1 or "..." in values:
            raise Error(f"--sweep {text}: expected KEY=FROM..TO, such as scene.lights.0.intensity=0.5..2")
        start, end = (_parse_endpoint(value, text) for value in values.split(".."))
        if start.ndim and end.ndim and start.shape != end.shape:
            raise Error(f"--sweep {text}: FROM has {start.size} numbers and TO has {end.size}")
        return cls(key.strip(), start, end)

    def interpolate_value(self, fraction: float) -> Any:
        """Return the value at `fraction`: exactly FROM at 0, and exactly TO at 1."""
        value = np.where(self.start == self.end, self.end, (1 - fraction) * self.start + fraction * self.end)
        return np.rint(value).astype(int).tolist() if self.is_integer else value.tolist()

    def coerce_to_key_type(self, source: DocumentSource) -> ParameterSweep:
        """Return this sweep, rounded if its key requires integers. Raise an Error if the key rejects its values."""
        try:
            self._validate_values(source)
        except Error as error:
            if np.any(self.start % 1) or np.any(self.end % 1):
                raise
            rounded = replace(self, is_integer=True)
            try:
                rounded._validate_values(source)
            except Error:
                raise error from None
            return rounded
        return self

    def _validate_values(self, source: DocumentSource) -> None:
        for fraction in 0, 1, 1 / np.pi:  # the last never gives an integer
            source.document({self.key: self.interpolate_value(fraction)})


def _parse_endpoint(endpoint: str, sweep: str) -> NDArray[np.float64]:
    try:
        value = np.array(parse_value(endpoint))
    except Error, ValueError:
        value = np.array(None)
    if value.dtype.kind not in "iuf" or not value.size or not np.isfinite(value).all():
        raise Error(f"--sweep {sweep}: '{endpoint}' is not a number, nor a list of numbers such as [1, 0.5, 0]")
    return value.astype(float)
