"""3MF, on lib3mf: the core, materials and production extensions, and slicers' projects."""

import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from ndotl import Archive, Folder, Model
from ndotl.extras import import_optional_dependency
from ndotl_plugins.readers.isolation import run_isolated
from ndotl_plugins.readers.three_mf.build import Build, read_build
from ndotl_plugins.readers.three_mf.package import list_files, repack
from ndotl_plugins.readers.three_mf.parts import PartFactory
from ndotl_plugins.readers.three_mf.slicers import SlicerProject, read_project


@cache
def _load_library() -> Any:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about its use of ctypes
        return import_optional_dependency("lib3mf", "3mf").get_wrapper()


def _parse_package(package_path: str, project: SlicerProject) -> Build:
    return read_build(_load_library(), package_path, project)


def read(path: Path, directory: Folder) -> Model:
    _load_library()
    files = list_files(Archive(path))
    with NamedTemporaryFile(suffix=".3mf", delete_on_close=False) as package:
        ignored = repack(files, package)
        byte_count = package.tell()
        package.close()
        build = run_isolated(partial(_parse_package, package.name, read_project(files)), byte_count)
    make_parts = cache(PartFactory(build).make_parts)
    parts = tuple(
        replace(part, matrix=instance.matrix, node_index=index)
        for index, instance in enumerate(build.instances)
        for part in make_parts(instance.mesh_id, instance.triangle_range, instance.color)
    )
    names = tuple(instance.name for instance in build.instances)
    return Model(parts, node_names=names, ignored=tuple(sorted(ignored | build.ignored)), up="z", unit=build.unit)
