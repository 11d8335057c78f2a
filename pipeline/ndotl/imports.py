"""Finds the modules that plugin code imports, without running any of them."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

_RUNTIME_PACKAGES = {"ndotl", "ndotl_plugins", "numpy", *sys.stdlib_module_names}


def find_module_spec(name: str) -> ModuleSpec | None:
    """Return what a new interpreter with this `sys.path` would import as `name`, whatever `sys.modules` holds."""
    package, _, _ = name.rpartition(".")
    search_path = None
    if package and not (search_path := getattr(find_module_spec(package), "submodule_search_locations", None)):
        return None
    for finder in sys.meta_path:
        with suppress(ImportError, KeyError, ValueError):
            if spec := finder.find_spec(name, search_path):
                return spec
    return None


def is_runtime_module(name: str) -> bool:
    """Whether `name` is in ndotl, NumPy or the standard library."""
    return name.partition(".")[0] in _RUNTIME_PACKAGES


def is_installed_file(path: Path) -> bool:
    return path.is_relative_to(sysconfig.get_path("purelib")) or not {"site-packages", "dist-packages"}.isdisjoint(
        path.parts
    )


def find_imported_files(source_file: Path, module_name: str = "") -> dict[str, Path]:
    """Return the files that `source_file` imports, directly or not, by module name.

    ndotl, NumPy and the standard library are omitted. The search does not descend into other installed packages.
    """
    own_package = module_name.partition(".")[0]
    found: dict[str, Path] = {}
    visited = {module_name}
    pending = [] if is_runtime_module(module_name) else [(module_name, source_file)]
    while pending:
        for name in _parse_imports(*pending.pop()):
            package = name.partition(".")[0]
            if name in visited or is_runtime_module(name):
                continue
            visited.add(name)
            file = getattr(sys.modules.get(name), "__file__", None) or getattr(find_module_spec(name), "origin", None)
            if file and (path := Path(file)).is_file():
                found[name] = path
                if package == own_package or not is_installed_file(path):
                    pending.append((name, path))
    return found


def _parse_imports(module_name: str, path: Path) -> Iterator[str]:
    """Yield every name that may be an imported module, with its parent packages."""
    try:
        tree = ast.parse(path.read_bytes())
    except OSError, SyntaxError, ValueError:  # such as an extension module
        return
    package = module_name if path.stem == "__init__" else module_name.rpartition(".")[0]
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                names = [alias.name for alias in node.names]
            case ast.ImportFrom():
                prefix = "." * node.level + (f"{node.module}." if node.module else "")
                names = [prefix + alias.name for alias in node.names]
            case ast.Call(
                func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str(name)), *_],
            ):
                names = [name]
            case _:
                continue
        for name in names:
            with suppress(ImportError):
                parts = resolve_name(name, package).split(".")
                yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
