"""The Unity project that a file belongs to."""

from dataclasses import replace
from pathlib import Path

import ndotl

_ASSET_DIRECTORIES = "Assets", "Packages", "Library/PackageCache"


def find_project_root(directory: Path) -> Path | None:
    """The nearest project with `directory`, a real path, among its assets."""
    for root in directory.parents:
        if any(directory.is_relative_to(assets) for assets in list_asset_directories(root)):
            assets = root / "Assets"
            if assets.is_dir() and ((root / "ProjectSettings").is_dir() or any(assets.glob("*.meta"))):
                return root
    return None


def list_asset_directories(root: Path) -> list[Path]:
    """Symlinks are left out, since they could lead anywhere."""
    directories = (root / name for name in _ASSET_DIRECTORIES)
    return [directory for directory in directories if directory.is_dir() and directory.resolve() == directory]


def allow_project(directory: ndotl.Folder) -> ndotl.Folder:
    """Also permits the project's assets, but not its root, which an archive may have made of the home directory."""
    root = find_project_root(directory.root)
    return replace(directory, allowed=(*directory.allowed, *list_asset_directories(root))) if root else directory
