"""Reads the YAML of Unity's `.mat` and `.meta` files. Every scalar stays a string."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import ndotl
from ndotl import limits

_DOCUMENT_START = re.compile(r"^(?:%|--- ).*$", re.MULTILINE)
_REPEATED_DATA_KEY = re.compile(r"^( +)data: *$", re.MULTILINE)  # how Unity before 5.4 wrote a list's items


def read_document(path: Path, key: str) -> dict[str, Any]:
    """The first of the file's documents that has the top-level `key`, or an empty dict."""
    with path.open("rb") as file:
        data = file.read(limits.UNITY_ASSET_BYTES + 1)
    if len(data) > limits.UNITY_ASSET_BYTES:
        raise ndotl.Error(f"{path.name} is past the limit of {limits.UNITY_ASSET_BYTES:,} bytes")
    if b"\0" in data:
        raise ndotl.Error(f"{path.name} is binary; in Unity, set Asset Serialization to Force Text and save it again")
    text, line_offset = data.decode("utf-8-sig", "replace").replace("\r\n", "\n"), 0
    for source in _DOCUMENT_START.split(text):
        if re.search(rf"^{key}:", source, re.MULTILINE):
            try:
                return get_mapping(yaml.load(_REPEATED_DATA_KEY.sub(r"\1-", source), yaml.BaseLoader))
            except yaml.MarkedYAMLError as error:
                line = line_offset + (error.problem_mark.line if error.problem_mark else 0) + 1
                raise ndotl.Error(f"line {line} of {path.name} is invalid YAML: {error.problem}") from None
            except yaml.YAMLError, RecursionError:
                raise ndotl.Error(f"{path.name} is invalid YAML") from None
        line_offset += source.count("\n")
    return {}


def get_mapping(node: Any, *keys: str) -> dict[str, Any]:
    """The mapping at `keys` below `node`, or an empty dict."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def get_text(node: dict[str, Any], key: str) -> str:
    return value if isinstance(value := node.get(key), str) else ""


def parse_number(value: Any, name: str, default: float = 0.0) -> float:
    if value is None:
        return default
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if math.isnan(number):
        raise ndotl.Error(f"{name} is not a number")
    return max(-3e38, min(number, 3e38))


def list_named_values(items: Any) -> Iterator[tuple[str, Any]]:
    """The entries of a saved property list: `- NAME: VALUE`, or the older `- {first: {name: NAME}, second: VALUE}`."""
    for item in map(get_mapping, items if isinstance(items, list) else [items]):
        if "first" in item and "second" in item:
            yield get_text(get_mapping(item, "first"), "name") or get_text(item, "first"), item["second"]
        else:
            yield from item.items()
