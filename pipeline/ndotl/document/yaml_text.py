"""YAML 1.2, read into a tree with source locations.

PyYAML supplies the events. Its own composer resolves YAML 1.1, lets a repeated key win and has no limits.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ndotl import limits
from ndotl.assets.confinement import Confinement
from ndotl.document.tree import Mark, MarkedDict, MarkedList, SourceString
from ndotl.errors import Error

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEYWORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,100})|(?P<prefixed>0x[0-9a-fA-F]{1,100}|0o[0-7]{1,100})"
    r"|(?P<real>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)
_DEPTH_MESSAGE = f"nested deeper than the limit of {limits.DOCUMENT_NESTING}"
_HEX_COLOR = r"#[0-9a-fA-F]{3,8}\b"
_COLON = re.compile(r"\s*:")
_BLANK_TAB_INDENT = re.compile(r"(?<![^\r\n]) *+\t[ \t]*+(?![^#\r\n])")  # with a tab, before a comment or nothing
_DOUBLE_QUOTED = re.compile(r'"(?:[^"\\\r\n]|\\.)*+"?')
_SURROGATES = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "map", "seq")}


def load_yaml_file(path: Path, confinement: Confinement | None) -> Any:
    """A file's contents. Its strings carry its directory and `confinement`."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise Error(f"{path}: a pipeline file may hold at most {limits.DOCUMENT_BYTES // 2**20} MiB")
        text = yaml.reader.Reader(data).buffer[:-1].lstrip("\ufeff")
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise Error(f"{path}:{line}:1: not UTF-8 or UTF-16 text ({error.reason}); save it as UTF-8") from None
    return _TreeBuilder(text, str(path), path.absolute().parent, confinement).read_document()


def parse_value(text: str) -> Any:
    """The value that `--set KEY=text` gives: YAML, except that `#ff8040` needs no quotes."""
    return (
        text.strip() if re.fullmatch(_HEX_COLOR, text.strip()) else _TreeBuilder(text, repr(text), None).read_document()
    )


def parse_setting(text: str) -> tuple[str, Any]:
    """The dotted key and the value of `KEY=VALUE`."""
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise Error(f"expected KEY=VALUE, such as pipeline.lighting=phong, not {text!r}")
    try:
        return key.strip(), parse_value(value)
    except Error as error:
        raise Error(f"{key.strip()}: {error}") from None


def _normalize_for_pyyaml(text: str) -> str:
    """Rewrites what YAML 1.2 allows and PyYAML refuses: tabs that indent nothing, and JSON's surrogate pairs."""
    text = _BLANK_TAB_INDENT.sub(lambda indent: " " * len(indent[0]), text) if "\t" in text else text
    return _DOUBLE_QUOTED.sub(_join_surrogate_pairs, text) if _SURROGATES.search(text) else text


def _join_surrogate_pairs(quoted: re.Match[str]) -> str:
    """Padded, so that what follows keeps its column."""
    return _SURROGATES.sub(lambda pair: json.loads(f'"{pair[0]}"'), quoted[0]).ljust(len(quoted[0]))


def _resolve_scalar(text: str) -> Any:
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if (number := _NUMBER.fullmatch(text)) is None:
        return text
    if number["decimal"] or number["prefixed"]:
        return int(text, 10 if number["decimal"] else 0)
    return float(text if number["real"] else text.replace(".", ""))


class _TreeBuilder:
    def __init__(self, text: str, name: str, directory: Path | None, confinement: Confinement | None = None) -> None:
        self.confinement = confinement
        self.name, self.directory = name, directory  # None for text that is not from a file; its values have no marks
        text = _normalize_for_pyyaml(text)
        self.lines = text.splitlines()
        self.events: Iterator[Any] = yaml.parse(text, _PARSER)
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its node count and its height
        self.node_count = self.max_depth = 0

    def read_document(self) -> Any:
        result = None
        try:
            for event in self.events:
                if isinstance(event, yaml.NodeEvent):
                    value = self._read_node(event, 0)
                    if result is not None and value is not None:
                        raise self._make_error(
                            event.start_mark, "a second document starts here; remove the '---' above"
                        )
                    result = result if value is None else value
        except yaml.MarkedYAMLError as error:
            raise self._convert_syntax_error(error) from None
        except yaml.YAMLError, UnicodeError:
            raise Error(f"{self.name}: holds a character that YAML does not allow") from None
        return result

    def _read_node(self, event: Any, depth: int) -> Any:
        previous_count, previous_max_depth, self.max_depth = self.node_count, self.max_depth, depth
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._make_error(event.start_mark, f"no anchor '&{event.anchor}' ends before this alias")
            value, count, height = self.anchors[event.anchor]
            self._count_nodes(event, count, depth + height)
        else:
            self._count_nodes(event, 1, depth)
            if event.tag not in (None, "!", "tag:yaml.org,2002:str", *_PLAIN_TAGS):
                raise self._make_error(
                    event.start_mark, f"the tag '{event.tag}' is not allowed: a pipeline file is data"
                )
            if isinstance(event, yaml.ScalarEvent):
                value = self._read_scalar(event)
            else:
                value = (
                    self._read_mapping(depth)
                    if isinstance(event, yaml.MappingStartEvent)
                    else self._read_sequence(depth)
                )
            if event.anchor:
                self.anchors[event.anchor] = value, self.node_count - previous_count, self.max_depth - depth
        self.max_depth = max(self.max_depth, previous_max_depth)
        return value

    def _count_nodes(self, event: Any, count: int, depth: int) -> None:
        self.node_count, self.max_depth = self.node_count + count, depth
        if depth > limits.DOCUMENT_NESTING:
            raise self._make_error(event.start_mark, _DEPTH_MESSAGE)
        if self.node_count > limits.DOCUMENT_VALUES:
            message = f"past the limit of {limits.DOCUMENT_VALUES:,} values in a file, with aliases expanded"
            raise self._make_error(event.start_mark, message)

    def _read_scalar(self, event: Any) -> Any:
        value = _resolve_scalar(event.value) if event.implicit[0] or event.tag in _PLAIN_TAGS else event.value
        if value is None and not event.value:
            self._reject_unquoted_color(event.start_mark.line, event.start_mark.line)
        if isinstance(value, str) and self.directory is not None:
            value = SourceString(value)
            value.directory, value.confinement = self.directory, self.confinement
        return value

    def _read_sequence(self, depth: int) -> list[Any]:
        items = MarkedList()
        items.marks = {}
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.marks[len(items)] = self._convert_mark(event.start_mark)
            items.append(self._read_node(event, depth + 1))
        return items if self.directory is not None else list(items)

    def _read_mapping(self, depth: int) -> dict[str, Any]:
        mapping = MarkedDict()
        mapping.marks = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._make_error(event.start_mark, "a key must be a name; check the brackets here")
            key = event.value
            start: Any = event.start_mark
            if key in mapping:
                message = (
                    f"the key '{key}' is repeated: it is on line {mapping.marks[key,][1]} and line {start.line + 1}"
                )
                raise self._make_error(start, message)
            end, event = event.end_mark, next(self.events)
            if isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
                self._reject_bare_key(key, start, end)
            mapping.marks[key,] = self._convert_mark(start)
            mapping.marks[key] = self._convert_mark(event.start_mark if event.start_mark.line == start.line else start)
            mapping[key] = self._read_node(event, depth + 1)
        if "<<" in mapping:
            self._apply_merge_key(mapping)
        return mapping if self.directory is not None else dict(mapping)

    def _apply_merge_key(self, mapping: MarkedDict) -> None:
        """YAML's merge key: `<<: *other` supplies the keys that a mapping lacks."""
        others = mapping.pop("<<")
        for other in others if isinstance(others, list) else [others]:
            if not isinstance(other, dict):
                raise Error("{}:{}:{}: '<<' takes an alias of a mapping".format(*mapping.marks["<<"]))
            mapping.update({key: value for key, value in other.items() if key not in mapping})
            mapping.marks = getattr(other, "marks", {}) | mapping.marks

    def _reject_bare_key(self, key: str, start: Any, end: Any) -> None:
        """YAML reads `{shadows}` as null, which would silently select the default. Other bare keys are unknown."""
        if key.isidentifier() and not _COLON.match(self.lines[end.line], end.column):
            raise self._make_error(start, f"the key '{key}' has no value; write '{key}: VALUE'")

    def _reject_unquoted_color(self, first: int, last: int) -> None:
        for number, line in enumerate(self.lines[first : last + 1], first + 1):
            if found := re.match(rf"""(?:[^#"']|"[^"]*"|'[^']*')*?(?:[:\[,]|^\s*-)\s*({_HEX_COLOR})""", line[:1000]):
                raise Error(
                    f"{self.name}:{number}:{found.start(1) + 1}: an unquoted # starts a comment; "
                    f'quote the colour: "{found[1]}"'
                )

    def _convert_syntax_error(self, error: yaml.MarkedYAMLError) -> Error:
        mark: Any = error.problem_mark
        start: Any = error.context_mark or mark
        self._reject_unquoted_color(start.line if "flow" in (error.context or "") else mark.line, mark.line)
        line = self.lines[mark.line] if mark.line < len(self.lines) else ""
        if "\t" in line[: mark.column + 1]:
            return self._make_error(mark, "a tab cannot indent YAML; use spaces")
        if line.startswith("```"):
            return self._make_error(mark, "this line is a Markdown fence; remove it")
        for number in range(max(mark.line - 1, 0), min(mark.line + 1, len(self.lines))):
            if blank := re.match(r"[^#]*?([\u00a0\u3000])", self.lines[number]):
                message = f"U+{ord(blank[1]):04X} looks like a space but is not one; type a plain space"
                return Error(f"{self.name}:{number + 1}:{blank.end()}: {message}")
        if "nesting" in (error.problem or ""):  # libyaml reads ahead, and may meet its own limit first
            return self._make_error(start, _DEPTH_MESSAGE)
        if "escape" in (error.problem or "") or "hex" in (error.problem or ""):
            return self._make_error(mark, "a backslash in double quotes starts an escape; use single quotes or /")
        context = f" {error.context} that starts on line {start.line + 1}" if error.context_mark else ""
        return self._make_error(mark, f"invalid YAML: {error.problem}{context}")

    def _convert_mark(self, mark: Any) -> Mark:
        return self.name, mark.line + 1, mark.column + 1

    def _make_error(self, mark: Any, message: str) -> Error:
        return Error(f"{self.name}:{mark.line + 1}:{mark.column + 1}: {message}")
