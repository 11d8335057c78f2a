"""Optional dependencies."""

import sys
from importlib import import_module
from typing import Any
lazy import platform

from ndotl.errors import Error

# ndotl is not on PyPI, so messages name each extra's own requirements. They must equal those in pyproject.toml.
EXTRA_REQUIREMENTS = {
    "ktx2": ["opengl-basisu>=0.1.0a2"],
    "3mf": ["lib3mf>=2.5"],
    "fbx": ["cmeel-assimp>=6.0.5,<7"],
    "step": ["cascadio>=0.1.1"],
    "exr": ["OpenEXR>=3.5"],
    "dask": ["distributed>=2027.1"],
    "video": ["av>=19.2"],
    "plot": ["matplotlib>=3.11"],
    "preview": ["starlette>=1.11", "uvicorn>=0.59", "watchfiles>=1.3", "websockets>=17.4"],
}


def format_install_hint(extra: str) -> str:
    if extra == "fbx" and sys.platform == "win32":
        return "the `fbx` extra has no wheel for Windows, so add the directory of Assimp 6's DLL to PATH"
    if extra == "3mf" and platform.machine() == "aarch64":
        return "the `3mf` extra has no wheel for Linux on AArch64"
    executable = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    requirements = " ".join(f'"{requirement}"' for requirement in EXTRA_REQUIREMENTS[extra])
    return f"install the `{extra}` extra with {executable} -m pip install {requirements}"


def import_optional_dependency(module: str, extra: str) -> Any:
    """Import `module`, or raise an Error that says how to install `extra`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise Error(f"this needs {module}, which could not be imported: {format_install_hint(extra)}") from error
