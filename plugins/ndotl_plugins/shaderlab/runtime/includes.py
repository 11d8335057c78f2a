"""Resolves `#include`: Unity's names in the bundled library, and the rest within the shader's allowed directories."""

import re
from functools import cache
from pathlib import Path

import ndotl
from ndotl_plugins.shaderlab.hlsl.module import suggest_name
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText, read_source
from ndotl_plugins.shaderlab.project import find_project_root
lazy from ndotl_plugins.shaderlab.library.urp import resolve_urp_include

LIBRARY_DIRECTORY = Path(__file__).parents[1] / "library"
PRELUDES = {
    "hlsl": ["ndotl.hlsl"],
    "cg": ["ndotl.hlsl", "builtin/HLSLSupport.cginc", "builtin/UnityShaderVariables.cginc"],
}

_MVP_PRODUCT = re.compile(r"\bmul[ \t]*\([ \t]*UNITY_MATRIX_MVP[ \t]*,")

read_library_source = cache(read_source)


def read_prelude(language: str) -> list[SourceText]:
    """The files that every program in `language` includes implicitly."""
    return [read_library_source(LIBRARY_DIRECTORY / name) for name in PRELUDES[language]]


def upgrade_source(source: SourceText) -> SourceText:
    """Rewrites `mul(UNITY_MATRIX_MVP, v.vertex)` as Unity's importer does, so that all passes round depth alike."""
    if "UNITY_SHADER_NO_UPGRADE" in source.text:
        return source
    text = _MVP_PRODUCT.sub(lambda match: "UnityObjectToClipPos(".ljust(len(match[0])), source.text)
    return source._replace(text=text)


@cache
def _list_builtin_includes() -> dict[str, Path]:
    return {path.name.lower(): path for path in (LIBRARY_DIRECTORY / "builtin").glob("*.cginc")}


def is_library_file(file: str) -> bool:
    return Path(file).is_relative_to(LIBRARY_DIRECTORY)


def _find_library_include(name: str, location: Location) -> Path | None:
    name = name.replace("\\", "/")
    if is_library_file(location.file):
        sibling = Path(location.file).parent / name
        if ".." not in sibling.parts and is_library_file(str(sibling)) and sibling.is_file():
            return sibling
    if name.lower() == "packages/com.unity.postprocessing/postprocessing/shaders/stdlib.hlsl":
        name = "ndotl_post_processing.cginc"
    if name.lower().startswith("packages/com.unity."):
        return resolve_urp_include(name)
    return _list_builtin_includes().get(name.lower())


def _suggest_include(name: str) -> str:
    pattern = "urp/[A-Z]*.hlsl" if name.lower().startswith("packages/com.unity.") else "builtin/[A-Z]*.cginc"
    return suggest_name(Path(name).name, (path.name for path in LIBRARY_DIRECTORY.glob(pattern)), cutoff=0.9)


class IncludeResolver:
    """Records the user's files in `sources`. Without a `directory`, it resolves only those and the library's."""

    def __init__(
        self, directory: ndotl.Folder | None, sources: dict[tuple[str, str], SourceText] | None = None
    ) -> None:
        self._directory = directory
        self.sources = {} if sources is None else sources  # by the including file and the name

    def __call__(self, name: str, location: Location) -> SourceText:
        if (path := _find_library_include(name, location)) is not None:
            return read_library_source(path)
        if (key := (location.file, name)) not in self.sources:
            try:
                self.sources[key] = upgrade_source(read_source(self._find_file(name, location)))
            except ShaderError:
                raise
            except (ndotl.Error, OSError) as error:
                raise ShaderError(location, f"cannot include: {error}{_suggest_include(name)}") from None
        return self.sources[key]

    def _find_file(self, name: str, location: Location) -> Path:
        """A name that starts with `Assets/` or `Packages/` is relative to the project's root."""
        directory, base = self._directory, Path(location.file).parent.resolve()
        if directory is None:
            raise ndotl.Error(f"'{name}' was not included when the shader was loaded")
        if name.replace("\\", "/").lower().startswith(("assets/", "packages/")):
            root = find_project_root(base) or next(
                (each.parent for each in (base, *base.parents) if each.name == "Assets"), None
            )
            if root is not None and directory.holds(name, root):
                return directory.find(name, root)
        if name.lower().startswith("packages/com.unity.") and not directory.holds(name, base):
            raise ndotl.Error(f"'{name}' is not among the Unity include files that ndotl provides")
        return directory.find(name, base)
