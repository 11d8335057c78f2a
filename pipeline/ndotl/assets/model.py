"""The argument and result types of a model reader."""

import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.confinement import Confinement, normalize_case, parse_portable_path
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.errors import Error, Notice, format_suggestion
lazy from ndotl.assets.rig import Rig

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_MAX_SUFFIX_PARTS = 4


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh instance of a model. Parts may share meshes and materials."""

    mesh: Mesh
    material: Material
    matrix: NDArray[np.float64] = field(default_factory=lambda: np.eye(4))
    variants: Mapping[str, Part] = frozendict()  # the mesh and material that replace these, by variant name
    node_index: int | None = None  # in the file, for the `part_id` channel; by default parts are numbered in order
    material_index: int | None = None  # for `material_id`; by default materials are numbered by first use


@dataclass(frozen=True, eq=False)
class Model:
    """A model file's contents: right-handed, with counter-clockwise front faces."""

    parts: tuple[Part, ...]
    cameras: tuple[dict[str, Any], ...] = ()  # each in the schema of `scene.camera`, with a `matrix`
    lights: tuple[dict[str, Any], ...] = ()  # each in the schema of an item of `scene.lights`
    variants: tuple[str, ...] = ()  # the names of its material variants
    load_rig: Callable[[], Rig] | None = None  # if it has clips; only a scene that plays one calls it
    ignored: tuple[str, ...] = ()  # what the file holds that is not drawn, for `ndotl info`
    up: Literal["x", "y", "z"] | None = None  # the up axis that the file states; an object's `up` overrides it
    bare_up: Literal["x", "y", "z"] = "y"  # the format's convention, which applies only to a model rendered by itself
    unit: float | None = None  # metres per unit, if the file states it; the scene scales the model by it
    node_names: tuple[str, ...] = ()  # by `Part.node_index`
    material_names: tuple[str, ...] = ()  # by `Part.material_index`

    def get_up_axis(self, is_bare_model: bool) -> Literal["x", "y", "z"]:
        return self.up or (self.bare_up if is_bare_model else "y")

    def select_variant(self, name: str) -> Model:
        """Returns the model with the materials of the variant `name`. A part that it does not map is unchanged."""
        if not self.variants:
            raise Error(f"unknown variant '{name}'; the model has no material variants")
        if name not in self.variants:
            raise Error(f"unknown variant '{name}'; {format_suggestion(name, self.variants)}")
        replacements = ((part, part.variants.get(name, part)) for part in self.parts)
        parts = (
            replace(part, mesh=new.mesh, material=new.material, material_index=new.material_index)
            for part, new in replacements
        )
        return replace(self, parts=tuple(parts))


@dataclass(frozen=True)
class Folder:
    """Resolves the file names in a model, within its own directory `root` and the `allowed` directories."""

    root: Path
    allowed: tuple[Path, ...] = ()
    requested_paths: list[Path] = field(default_factory=list, compare=False)  # including the missing ones
    omissions: dict[str, str] = field(default_factory=dict, compare=False)  # the reason for each skipped resource
    owner: str = "model"  # what messages call the file that `root` holds
    readers: Mapping[str, Callable[[Path, Folder], Model]] = field(default=frozendict(), compare=False)  # by extension

    def find(self, name: str, base: Path | None = None) -> Path:
        """Returns the file `name`, relative to `base` or else `root`. Raises `Error` if it is missing or not allowed.

        Backslashes and letter case are interpreted as on Windows. An unresolvable path is usually from the author's
        machine, so its trailing components are then tried relative to the model.
        """
        if _URL.match(name):
            raise Error(f"'{name}' is a URL, and a {self.owner} may reference only files")
        if (path := self._search_file(name, base)) is not None:
            self.requested_paths.append(path)
            return path
        raise self._make_missing_error(name, base)

    def find_optional(self, name: str, base: Path | None = None) -> Path | None:
        """As `find`, but returns None on failure and records the reason in `omissions`."""
        try:
            return self.find(name, base)
        except Error as error:
            self.omissions[name] = str(error)
            return None

    def holds(self, name: str, base: Path | None = None) -> bool:
        """Whether `find` would succeed."""
        return not _URL.match(name) and self._search_file(name, base) is not None

    def emit_notice(self, model: Path) -> None:
        """Emits one `Notice` that lists all `omissions`."""
        if self.omissions:
            pronoun = "it" if len(self.omissions) == 1 else "them"
            reasons = "; ".join(self.omissions.values())
            warnings.warn(f"{model}: {reasons}; drawn without {pronoun}", Notice, stacklevel=2)

    def _make_missing_error(self, name: str, base: Path | None) -> Error:
        try:
            resolved = self._confinement.resolve_path((base or self.root) / parse_portable_path(name))
        except OSError as error:
            return Error(f"'{name}' cannot be opened: {error.strerror}")
        if resolved is not None:
            self.requested_paths.append(resolved)
            return Error(f"'{name}' was not found")
        return Error(
            f"'{name}' is outside the {self.owner}'s directory; to read it, allow its directory with --allow or allow="
        )

    def _search_file(self, name: str, base: Path | None) -> Path | None:
        requested = parse_portable_path(name)
        suffixes = (Path(*requested.parts[start:]) for start in range(1, len(requested.parts))[-_MAX_SUFFIX_PARTS:])
        candidates = ((base or self.root) / candidate for candidate in (requested, *suffixes))
        return next(filter(None, map(self._find_existing, candidates)), None)

    @cached_property
    def _confinement(self) -> Confinement:
        return Confinement((self.root, *self.allowed))

    def _find_existing(self, path: Path) -> Path | None:
        with suppress(OSError):
            if (resolved := self._confinement.resolve_path(path, _find_child)) is not None and resolved.is_file():
                return resolved
        return None


def _find_child(directory: Path, name: str) -> Path:
    """Returns the entry `name` of `directory`, or else one that Windows or macOS would treat as equal."""
    if (directory / name).exists(follow_symlinks=False):
        return directory / name
    matches = (entry for entry in directory.iterdir() if normalize_case(entry.name) == normalize_case(name))
    return min(matches, default=directory / name)
