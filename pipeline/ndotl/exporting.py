"""The public interface of export targets, which plugins register with `ndotl_exporters`."""

from ndotl.codegen.text.definitions import Definition, SourceSection
from ndotl.codegen.text.identifiers import join_ascii_words, make_identifier, sanitize_label, to_pascal_case
from ndotl.codegen.text.languages import ShadingLanguage, format_block, format_literal, format_type_name, indent_lines
from ndotl.ir import create_input
from ndotl.tools.export.context import ExportContext
from ndotl.tools.export.exporter import Exporter
from ndotl.tools.export.lights import LightLoop
from ndotl.tools.export.programs import ExportedPass
from ndotl.tools.export.sky import declare_harmonics, define_scene_sky
from ndotl.tools.export.stages import StageProxy
from ndotl.tools.export.states import ExportError
from ndotl.tools.export.uniforms import Uniform, trace_external_call
from ndotl.tools.export.varyings import Code, ProgramSource

__all__ = [
    "Code", "Definition", "ExportContext", "ExportError", "ExportedPass", "Exporter", "LightLoop", "ProgramSource",
    "ShadingLanguage", "SourceSection", "StageProxy", "Uniform", "create_input", "declare_harmonics",
    "define_scene_sky", "format_block", "format_literal", "format_type_name", "indent_lines", "join_ascii_words",
    "make_identifier", "sanitize_label", "to_pascal_case", "trace_external_call",
]  # fmt: skip
