"""A small plugin with every type of parameter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

import ndotl


@dataclass(frozen=True)
class Wrap(ndotl.Lighting):
    """Light that wraps."""

    amount: Annotated[float, ndotl.Range(0, 1)] = 0.5
    gain: float = 1.0


@dataclass(frozen=True)
class Tinted(ndotl.Lighting):
    tint: ndotl.Color = "#ff0000"
    ramp: ndotl.Texture | None = None
    mode: Literal["soft_edge", "hard"] = "hard"
    steps: Annotated[tuple[float, ...], ndotl.Range(0, 1)] = (0.5,)
    bands: int = 2
    table: np.ndarray | None = None


@ndotl.hookimpl
def ndotl_stages():
    return {"test_wrap": Wrap, "test_tinted": Tinted}


@ndotl.hookimpl
def ndotl_readers():
    return {".toy": read_toy}


def read_toy(path, directory):
    return ndotl.Model(())


@ndotl.hookimpl
def ndotl_pipelines():
    return {"test_bundled": Path(__file__).with_name("bundled.yaml")}
