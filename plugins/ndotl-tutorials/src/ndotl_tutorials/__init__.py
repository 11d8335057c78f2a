"""Lighting formulas as tutorials print them. None waives the laws that it breaks, so `ndotl check` names them."""

from pathlib import Path

import ndotl
from ndotl_tutorials.lighting import (
    MultipliedAmbient,
    SaturatedHalfLambert,
    SimplePhong,
    UnclampedLambert,
    VertexDiffuse,
)
from ndotl_tutorials.per_vertex import RawGouraud, Unnormalized


@ndotl.hookimpl
def ndotl_stages() -> dict[str, type[ndotl.Stage]]:
    return {
        "tutorial_half_lambert": SaturatedHalfLambert,
        "tutorial_unnormalized": Unnormalized,
        "tutorial_gouraud": RawGouraud,
        "tutorial_diffuse": VertexDiffuse,
        "tutorial_unclamped": UnclampedLambert,
        "tutorial_ambient": MultipliedAmbient,
        "tutorial_phong": SimplePhong,
    }


@ndotl.hookimpl
def ndotl_pipelines() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("pipelines").glob("*.yaml"))}
