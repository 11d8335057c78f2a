"""`KEY=A,B,C`: the values that one key takes across a sheet."""

import re
from dataclasses import dataclass
from glob import glob
from typing import Any

from ndotl.document import parse_setting
from ndotl.errors import Error
from ndotl.stages.registry import Registry

ALL_STAGES = "*"


@dataclass(frozen=True)
class Variation:
    key: str
    texts: tuple[str, ...]  # as typed, for labels
    values: tuple[Any, ...]

    @classmethod
    def parse(cls, text: str, registry: Registry) -> Variation:
        key, _, value_list = (part.strip() for part in text.partition("="))
        texts = split_items(value_list)
        if not key or not texts:
            raise Error(f"--vary {text}: expected KEY=A,B,C, such as pipeline.lighting=lambert,phong")
        if key == "plugin":  # a shell expands no pattern after `plugin=`
            paths = tuple(path for text in texts for path in sorted(glob(text)) or [text])  # noqa: PTH207
            return cls(key, paths, paths)
        if texts == [ALL_STAGES]:
            kind = "effect" if re.fullmatch(r"pipeline\.effects\.-?\d+", key) else key.rpartition(".")[2]
            if kind not in registry.stages:
                raise Error(f"--vary {text}: * is every stage of a kind, so it needs a key such as pipeline.lighting")
            texts = list(registry.stages[kind])
        return cls(key, tuple(texts), tuple(parse_setting(f"{key}={item}")[1] for item in texts))

    def format_labels(self) -> list[str]:
        """Return `NAME = VALUE` for each value, where NAME is the key's last named component."""
        name = re.sub(r"^.*\.(?=[^\d.-])", "", self.key)
        return [f"{name} = {text}" for text in self.texts]


def split_items(text: str) -> list[str]:
    """Split `text` at the commas that are outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r"""(?<!\w)(?:"[^"]*"|'[^']*')|.""", text, re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]
