"""Exports a pipeline as GPU shaders."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

lazy from ndotl.renderer import Renderer
lazy from ndotl.tools.export.driver import export_object_shaders


def export_shaders(
    source: Any,
    to: str,
    path: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    object: str | int | None = None,
    material: int | None = None,
    pipeline: Any = None,
    plugins: Iterable[Any] = (),
    allow: Iterable[str | os.PathLike[str]] = (),
) -> dict[str, str | bytes]:
    """An object's passes as shader text, with its textures as bytes, by file name.

    `to` is an export target's name. The files are also written if `path` is given: a directory, or a `.glsl` or
    `.shader` file. `object` is a name or an index, and `material` selects one of a model file's. The other arguments
    are `Renderer`'s.
    """
    renderer = Renderer(source, overrides, pipeline=pipeline, plugins=plugins, allow=allow, engine="numpy")
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "shader"
    return export_object_shaders(renderer, name if object is None else f"{name}_{object}", to, path, object, material)
