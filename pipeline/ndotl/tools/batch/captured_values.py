"""Lists the data that plugin code reads from outside its parameters, such as a global that is set from `sys.argv`."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ndotl.imports import is_installed_file, is_runtime_module


def list_captured_values(value: Any, visited: set[int]) -> Iterator[Any]:
    """Yield the numbers, strings and arrays that a class or function reaches, in an order that is the same in each run.

    It follows class attributes, globals, closures and defaults, but does not enter installed packages.
    """
    if isinstance(value, str | int | float | Path | None):
        yield value
    elif isinstance(value, np.ndarray | np.generic):
        yield None if value.dtype.hasobject else value
    elif id(value) not in visited:
        visited.add(id(value))
        for child in _list_children(value):
            yield from list_captured_values(child, visited)


def _list_children(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, dict):
        yield from (*value, *value.values())
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, classmethod):
        yield value.__func__
    elif isinstance(value, FunctionType):
        if _is_user_code(value):
            yield from (value.__defaults__, value.__kwdefaults__)
            yield from (value.__globals__[name] for name in _list_names(value.__code__) if name in value.__globals__)
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # not assigned yet
                    yield cell.cell_contents
    elif isinstance(value, type):
        for base in filter(_is_user_code, value.__mro__):
            yield from (item for name, item in vars(base).items() if name == "__call__" or not name.endswith("__"))
    elif callable(value) and hasattr(value, "__wrapped__"):
        yield value.__wrapped__
    elif _is_user_code(type(value)):
        yield from (type(value), *getattr(value, "__dict__", {}).values())


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _is_user_code(code: type | FunctionType) -> bool:
    if is_runtime_module(code.__module__ or ""):
        return False
    with suppress(OSError, TypeError):
        return not is_installed_file(Path(inspect.getfile(code)))
    return True
