"""The hooks through which plugins register."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pluggy

lazy from ndotl.assets.model import Folder, Model
lazy from ndotl.assets.primitives import Primitive
lazy from ndotl.stages.channels import Channel
lazy from ndotl.stages.kinds import Stage
lazy from ndotl.stages.registry import LazyStage
lazy from ndotl.stages.shaders import Shader

hookspec = pluggy.HookspecMarker("ndotl")
hookimpl = pluggy.HookimplMarker("ndotl")


@hookspec
def ndotl_stages() -> Mapping[str, type[Stage] | LazyStage]:  # type: ignore[empty-body]
    """Stage classes by name. Write `kind.name` to give two kinds the same name."""


@hookspec
def ndotl_channels() -> Mapping[str, type[Channel]]:  # type: ignore[empty-body]
    """Data channel classes by name."""


@hookspec
def ndotl_readers() -> Mapping[str, Callable[[Path, Folder], Model]]:  # type: ignore[empty-body]
    """Model readers by file extension, such as `.obj`."""


@hookspec
def ndotl_shader_loaders() -> Mapping[str, Callable[[Path, Folder], Shader]]:  # type: ignore[empty-body]
    """Shader loaders by file extension, such as `.shader`."""


@hookspec
def ndotl_primitives() -> Mapping[str, Primitive]:  # type: ignore[empty-body]
    """Procedural meshes by the name that an object's `mesh` takes."""


@hookspec
def ndotl_pipelines() -> Mapping[str, Path]:  # type: ignore[empty-body]
    """Pipeline files by the name that runs them."""


@hookspec
def ndotl_exporters() -> Mapping[str, Callable[[], object]]:  # type: ignore[empty-body]
    """Export targets by name: subclasses of `ndotl.exporting.Exporter`, or functions that import and create one."""
