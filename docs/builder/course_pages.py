"""docs/course.md and the pages under docs/course."""

import re
import shlex

from builder.chapters import Chapter, Page, load_pages

_NOTE = "<!-- Written by docs/build.py, from the pipelines' comments and docs/builder/course.yaml. -->"
_INTRODUCTION = """\
Each chapter is a short pipeline that comes with ndotl and runs by name. Most `extend` an earlier one, so the file shows
only what is new.

```sh
ndotl render lambert -o lambert.png                                      # a chapter
ndotl render lambert --set pipeline.lighting=half_lambert -o wrap.png    # with a change
ndotl render helmet.glb --pipeline toon -o helmet.png                    # its stages on your model
```

`--pipeline` takes a chapter's stages and leaves its scene. Fog is measured in the scene's units, so set its `density`
to suit your model. To build on a chapter, start a file with `extends: lambert`.

Most chapters link a [Unity shader](shaderlab.md) that gives the same image. Their paths are relative to a checkout or,
after `pip install`, to the `ndotl_plugins` package.

In formulas, N is the unit normal, L points at the light and V at the camera, H = unit(L + V), and sat clamps to [0, 1].
[Stages](stages.md) has every formula and parameter, and [Coming from Unity](unity.md) has Unity's names for them."""
_REBUILDING = """\
## Rebuilding the images

From a checkout, this rewrites these pages, the stage reference, the images, and the meshes, textures and panorama in
`pipelines/assets`, which all come from formulas:

```sh
pip install -e plugins/ndotl-tutorials
python docs/build.py
```"""


def generate_pages() -> dict[str, str]:
    """Return each page's Markdown, keyed by its path under docs."""
    course = load_pages()
    index = _join_paragraphs("# The lighting course", _NOTE, _INTRODUCTION, *map(_format_contents, course), _REBUILDING)
    next_pages = [*course[1:], None]
    return {"course.md": index} | {
        f"course/{page.name}.md": _format_page(page, next_page)
        for page, next_page in zip(course, next_pages, strict=True)
    }


def _format_contents(page: Page) -> str:
    rows = (
        f"| [{chapter.title}](course/{page.name}.md#{chapter.name}) | `{chapter.name}` |" for chapter in page.chapters
    )
    return "\n".join([f"## [{page.title}](course/{page.name}.md)", "", "| Chapter | Pipeline |", "|---|---|", *rows])


def _format_page(page: Page, next_page: Page | None) -> str:
    links = "[Contents](../course.md)" + (f" · Next: [{next_page.title}]({next_page.name}.md)" if next_page else "")
    return _join_paragraphs(
        f"# {page.title}", _NOTE, page.introduction.strip(), *map(_format_section, page.chapters), links
    )


def _format_section(chapter: Chapter) -> str:
    alt_text = "; ".join(chapter.panels or chapter.labels) or chapter.title
    return _join_paragraphs(
        f'<a id="{chapter.name}"></a>',
        f"## {chapter.title}",
        f"![{alt_text}](../images/{chapter.image_name})",
        chapter.lesson,
        f"```yaml\n# ndotl render {chapter.name} -o {chapter.name}.png\n{chapter.code}```",
        _format_variants(chapter),
        _format_shaders(chapter),
    ).rstrip()


def _format_variants(chapter: Chapter) -> str:
    rows = [
        f"| {label} | `{' '.join(f'--set {shlex.quote(setting)}' for setting in settings)}` |"
        for label, settings in chapter.panels.items()
        if settings
    ]
    return "\n".join(["| For the panel | Add |", "|---|---|", *rows]) if rows else ""


def _format_shaders(chapter: Chapter) -> str:
    names = dict.fromkeys(re.findall(r"\w+\.shader\b(?!=)", " ".join(chapter.shader_settings)))
    links = " and ".join(f"[{name}](../../pipelines/shaderlab/{name})" for name in names)
    options = " ".join(f"--set {shlex.quote(setting)}" for setting in chapter.shader_settings)
    return f"As a Unity shader: {links}, with `{options}`." if names else ""


def _join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
