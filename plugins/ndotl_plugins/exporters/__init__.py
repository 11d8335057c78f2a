"""Export targets by name. A target's module loads when it is first used."""

from collections.abc import Callable

lazy from ndotl.exporting import Exporter
lazy from ndotl_plugins.exporters.glsl import GlslExporter
lazy from ndotl_plugins.exporters.unity import BuiltInExporter
lazy from ndotl_plugins.exporters.urp import UrpExporter

EXPORTERS: dict[str, Callable[[], Exporter]] = {
    "glsl": lambda: GlslExporter(),
    "unity": lambda: BuiltInExporter(),
    "urp": lambda: UrpExporter(),
}
