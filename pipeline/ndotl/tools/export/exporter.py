"""The base class of export targets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

lazy from ndotl.codegen.text.definitions import Definition
lazy from ndotl.codegen.text.languages import ShadingLanguage
lazy from ndotl.ir import Array
lazy from ndotl.tools.export.context import ExportContext
lazy from ndotl.tools.export.programs import ExportedPass
lazy from ndotl.tools.export.uniforms import Uniform


class Exporter(ABC):
    """Binds an engine's inputs, and wraps the printed passes in its file format."""

    language: ClassVar[ShadingLanguage]
    file_suffix: ClassVar[str]  # of a single output file
    fragment_inputs: ClassVar[Sequence[Definition]] = ()  # statements that declare `facing` and `pixel_center`
    reserved_names: ClassVar[Sequence[str]] = ()  # the variables that its light loops declare
    has_divergent_light_loop: ClassVar[bool] = False  # so a UV that depends on the light has no derivatives
    generates_tangents: ClassVar[bool] = False  # the engine supplies tangents for a mesh that has none

    @abstractmethod
    def get_uniform_name(self, owner: str, attribute: str) -> str:
        """The name of a parameter's uniform. `owner` is a stage's name, `material`, `property` or `object`."""

    @abstractmethod
    def declare_uniform(self, name: str, uniform: Uniform) -> str: ...

    @abstractmethod
    def generate_sources(self, context: ExportContext) -> dict[str, str]:
        """Each file's text, by file name."""

    def join_sources(self, sources: Mapping[str, str]) -> str:
        """The text of a single output file."""
        return "\n".join(sources.values())

    def sum_vertex_lights(self, exported: ExportedPass) -> Array | None:
        """The RGB of the per-vertex lights at `exported.surface`, or None if the engine has no such lights."""
        return None

    def declare_harmonics(self, context: ExportContext) -> Array | None:
        """The 27 components of `Selection.harmonics`, or None if the engine includes them in `sky_diffuse`."""
        return None
