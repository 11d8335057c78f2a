"""Pipeline files: reading, merging and validating them."""

from ndotl.document.models import Document
from ndotl.document.schema import build_json_schema
from ndotl.document.source import DocumentSource
from ndotl.document.yaml_text import parse_setting, parse_value

__all__ = ["Document", "DocumentSource", "build_json_schema", "parse_setting", "parse_value"]
