"""The course's outline, joined with each pipeline file's leading comment and description."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ndotl.stages.registry import Registry


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    lesson: str
    code: str
    panels: dict[str, list[str]] = field(default_factory=dict)  # the --set values of each variant, by label
    labels: list[str] = field(default_factory=list)  # column captions, for a pipeline that shows variants side by side
    columns: int | None = None
    shader_settings: list[str] = field(default_factory=list)  # the --set values that draw it with Unity shaders

    @property
    def image_name(self) -> str:
        return "hero.png" if self.name == "hero" else f"{self.name}.webp"


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    introduction: str
    chapters: list[Chapter]


def load_pages() -> list[Page]:
    outline = yaml.safe_load(Path(__file__).with_name("course.yaml").read_text("utf-8"))
    shaders = yaml.safe_load(Path(__file__).with_name("course_shaders.yaml").read_text("utf-8"))
    files = Registry().pipelines | {path.stem: path for path in _TUTORIAL_PIPELINES.glob("*.yaml")}
    return [
        Page(
            name,
            page["title"],
            page.get("introduction", ""),
            [
                _load_chapter(files[pipeline], options | {"shader_settings": shaders.get(pipeline, [])})
                for pipeline, options in page["chapters"].items()
            ],
        )
        for name, page in outline.items()
    ]


_TUTORIAL_PIPELINES = Path(__file__).parents[2] / "plugins/ndotl-tutorials/src/ndotl_tutorials/pipelines"


def _load_chapter(path: Path, options: dict[str, Any]) -> Chapter:
    comment, title, code = re.split(r"^description: (.*)\n", path.read_text("utf-8"), maxsplit=1, flags=re.MULTILINE)
    return Chapter(path.stem, title, re.sub(r"^# ?", "", comment, flags=re.MULTILINE).strip(), code, **options)
