"""Exports one object of a renderer's scene to shader files."""

import os
import warnings
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image

from ndotl.assets.images import get_white_level
from ndotl.backends.cpu.cache import retrace_on_concretization
from ndotl.errors import Error, Notice
from ndotl.ir import TraceError
from ndotl.output.atomic_write import write_files
from ndotl.output.overwrite import check_not_input_file
from ndotl.renderer import Renderer
from ndotl.stages.registry import Registry, find_name
from ndotl.tools.export.context import ExportContext
from ndotl.tools.export.exporter import Exporter
from ndotl.tools.export.selection import ExportedObject, select_exported_object
from ndotl.tools.export.states import ExportError
from ndotl.tools.export.uniforms import UniformTable
from ndotl.tools.input_files import list_input_files


def export_object_shaders(
    renderer: Renderer,
    name: str,
    target: str,
    path: str | os.PathLike[str] | None,
    object_key: str | int | None,
    material_index: int | None,
) -> dict[str, str | bytes]:
    exporter = _create_exporter(renderer.registry, target)
    output_file = None if path is None else _get_output_file(os.fspath(path), target, exporter.file_suffix)
    exported = select_exported_object(renderer, output_file.stem if output_file else name, object_key, material_index)
    context, sources = _generate_sources(exporter, exported)
    if effects := exported.list_effect_names():
        warnings.warn(f"effects are not exported: {', '.join(effects)}", Notice, stacklevel=1)
    files: dict[str, str | bytes] = {output_file.name: exporter.join_sources(sources)} if output_file else {**sources}
    for uniform_name, uniform in context.linked_uniforms.items():
        if uniform.is_texture:
            files[context.get_texture_file_name(uniform_name)] = _encode_texture(uniform.value.pixels)
    if path is not None:
        directory = output_file.parent if output_file else Path(path)
        contents = {directory / key: data.encode() if isinstance(data, str) else data for key, data in files.items()}
        check_not_input_file(contents, chain(renderer.builder.files, list_input_files(renderer, [])))
        write_files(contents)
    return files


def _create_exporter(registry: Registry, target: str) -> Exporter:
    if (name := find_name(str(target), registry.exporters)) is None:
        choices = ", ".join(sorted(registry.exporters))
        raise Error(f"unknown export target '{target}'; choose from {choices}{registry.format_plugin_errors()}")
    factory = registry.exporters[name]
    if not isinstance(exporter := factory() if callable(factory) else None, Exporter):
        origin = registry.origin("exporter", name)
        raise Error(
            f"{origin}: '{name}' must be a subclass of ndotl.exporting.Exporter, or a function that returns one"
        )
    return exporter


def _generate_sources(exporter: Exporter, exported: ExportedObject) -> tuple[ExportContext, dict[str, str]]:
    scope = type("SpecializationScope", (), {})  # keeps this export's constants apart from those of other traces

    @retrace_on_concretization
    @np.errstate(all="ignore")
    def trace(has_integer_uniforms: bool) -> tuple[ExportContext, dict[str, str]]:
        context = ExportContext(exporter, exported, UniformTable(exporter, scope, has_integer_uniforms))
        return context, exporter.generate_sources(context)

    try:
        try:
            return trace(True)
        except TraceError:  # an integer parameter may be an index or a count, which fails without concretization
            return trace(False)
    except TraceError as error:
        if isinstance(error.__cause__, ExportError):
            raise error.__cause__ from None
        raise Error(f"{error}; only stages that can be traced can be exported") from error


def _get_output_file(path: str, target: str, suffix: str) -> Path | None:
    """The single file that `path` names, or None if it names a directory."""
    file = Path(path)
    if path.endswith(("/", os.sep)) or file.is_dir() or not file.suffix:
        return None
    if file.suffix.lower() != suffix:
        raise Error(f"{path}: --to {target} writes a directory, or one file that ends in {suffix}")
    return file


def _encode_texture(pixels: Any) -> bytes:
    """An 8-bit image as a PNG, and any other as H×W×4 floats in NumPy's format, with row 0 on top."""
    file = BytesIO()
    if pixels.dtype == np.uint8:
        Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    else:
        np.save(file, np.divide(pixels, get_white_level(pixels), dtype=np.float32))
    return file.getvalue()
