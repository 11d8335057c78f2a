"""Each chapter's image: its variants side by side, with a label under each."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import ndotl
from builder.chapters import Chapter
from ndotl.document.yaml_text import parse_value

_WIDTH, _MAX_HEIGHT, _GAP, _CAPTION_HEIGHT = 960, 400, 4, 32
_BACKGROUND_COLOR, _TEXT_COLOR = "#0d0f14", "#d5dae3"


def write_chapter_image(chapter: Chapter, output_directory: Path) -> None:
    renderer = ndotl.Renderer(chapter.name)
    if chapter.panels:
        image = _render_sheet(renderer, chapter)
    else:
        image = _add_labels(renderer.render().picture().convert("RGB"), chapter.labels)
    image.save(output_directory / chapter.image_name, quality=92, method=6, optimize=True)


def parse_overrides(settings: list[str]) -> dict[str, object]:
    """Parse each KEY=VALUE as `--set` does."""
    return {key: parse_value(value) for key, _, value in (setting.partition("=") for setting in settings)}


def _render_sheet(renderer: ndotl.Renderer, chapter: Chapter) -> Image.Image:
    columns = chapter.columns or len(chapter.panels)
    full_width, full_height = renderer.source.document().output.size
    scale = min(((_WIDTH + _GAP) // columns - _GAP) / full_width, _MAX_HEIGHT / full_height)
    size = {"output.size": [round(full_width * scale), round(full_height * scale)]}
    panels = [
        _add_labels(renderer.render(parse_overrides(settings) | size).picture(), [label])
        for label, settings in chapter.panels.items()
    ]
    stride, height = panels[0].width + _GAP, panels[0].height
    sheet = Image.new("RGB", (columns * stride - _GAP, -(-len(panels) // columns) * height), _BACKGROUND_COLOR)
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % columns * stride, index // columns * height))
    return sheet


def _add_labels(image: Image.Image, labels: list[str]) -> Image.Image:
    if not labels:
        return image
    captioned = Image.new("RGB", (image.width, image.height + _CAPTION_HEIGHT), _BACKGROUND_COLOR)
    captioned.paste(image)
    for index, label in enumerate(labels):
        center = (index + 0.5) * image.width / len(labels), image.height + _CAPTION_HEIGHT / 2
        ImageDraw.Draw(captioned).text(center, label, _TEXT_COLOR, ImageFont.load_default(15), anchor="mm")
    return captioned
