"""Arranges images in a labelled grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from ndotl import limits
from ndotl.errors import Error
from ndotl.tools.compare.fonts import select_font

BACKGROUND_COLOR, TEXT_COLOR, CHECKER_COLORS = "#1d2026", "#e4e7ec", ("#3a3f48", "#30343c")
CHECKER_SIZE = 8
MAX_SINGLE_ROW_CELLS = 4  # more cells than this wrap to several rows
MAX_LABEL_LINES = 3  # per label


@dataclass(frozen=True)
class SheetLayout:
    """The geometry of a sheet. A cell is an unscaled image above its label."""

    cell_count: int
    column_count: int
    cell_size: tuple[int, int]

    @classmethod
    def from_sizes(cls, sizes: Sequence[tuple[int, int]], column_count: int | None) -> SheetLayout:
        cell_count = len(sizes)
        default_column_count = cell_count if cell_count <= MAX_SINGLE_ROW_CELLS else math.ceil(math.sqrt(cell_count))
        width, height = map(max, zip(*sizes, strict=True))
        layout = cls(cell_count, min(column_count or default_column_count, cell_count), (max(width, 96), height))
        if max(size := layout.get_size(MAX_LABEL_LINES)) > limits.IMAGE_SIDE:
            raise Error(
                f"the sheet would be {size[0]} × {size[1]}, past the limit of {limits.IMAGE_SIDE} pixels a side; "
                "make its images smaller with --size"
            )
        return layout

    @property
    def font_size(self) -> int:
        return min(max(self.cell_size[0] // 24, 12), 40)

    @property
    def gap(self) -> int:
        return self.font_size * 3 // 4

    @property
    def line_height(self) -> int:
        return self.font_size * 4 // 3

    def get_cell_origin(self, row: int, column: int, line_count: int) -> tuple[int, int]:
        x_stride, y_stride = (
            self.cell_size[0] + self.gap,
            self.cell_size[1] + line_count * self.line_height + self.gap * 3 // 2,
        )
        return self.gap + column * x_stride, self.gap + row * y_stride

    def get_size(self, line_count: int) -> tuple[int, int]:
        return self.get_cell_origin(math.ceil(self.cell_count / self.column_count), self.column_count, line_count)


def build_contact_sheet(
    layout: SheetLayout, images: Sequence[Image.Image], labels: Sequence[Sequence[str]]
) -> Image.Image:
    """Each label is a few lines of text."""
    wrapped_labels = [_wrap_label(label, layout.font_size, layout.cell_size[0]) for label in labels]
    line_count = max(map(len, wrapped_labels))
    sheet = Image.new("RGBA", layout.get_size(line_count), BACKGROUND_COLOR)
    draw = ImageDraw.Draw(sheet)
    for index, (image, text) in enumerate(zip(images, wrapped_labels, strict=True)):
        x, y = layout.get_cell_origin(*divmod(index, layout.column_count), line_count)
        origin = x + (layout.cell_size[0] - image.width) // 2, y + (layout.cell_size[1] - image.height) // 2
        sheet.paste(Image.alpha_composite(_create_checkerboard(image.size), image), origin)
        for line_index, (line, font) in enumerate(text):
            top = y + layout.cell_size[1] + layout.gap // 2 + line_index * layout.line_height
            draw.text((x + layout.cell_size[0] // 2, top), line, TEXT_COLOR, font, anchor="ma")
    return sheet


def _wrap_label(label: Sequence[str], size: int, width: int) -> list[tuple[str, Any]]:
    """Return the lines of `label`, wrapped to `width`, with their fonts. Overflow is elided at the start."""
    lines: list[tuple[str, Any]] = []
    for line_index, text in enumerate(label):
        text, font = select_font(text, size)
        max_line_count, parts = MAX_LABEL_LINES - len(lines) - (len(label) - line_index - 1), list[str]()
        while font.getlength(text) > width and len(parts) < max_line_count - 1:
            end = next(end for end in range(1, len(text) + 1) if font.getlength(text[: end + 1]) > width)
            end = max(text.rfind(" ", 0, end + 1), text.rfind("/", 0, end)) + 1 or end
            parts.append(text[:end].strip())
            text = text[end:]
        while font.getlength(text) > width:
            text = f"...{text[4:]}"
        lines += [(line, font) for line in (*parts, text)]
    return lines


def _create_checkerboard(size: tuple[int, int]) -> Image.Image:
    checkerboard = Image.new("RGBA", (size[0] // CHECKER_SIZE + 1, size[1] // CHECKER_SIZE + 1), CHECKER_COLORS[0])
    dark = [(x, y) for y in range(checkerboard.height) for x in range(y % 2, checkerboard.width, 2)]
    ImageDraw.Draw(checkerboard).point(dark, CHECKER_COLORS[1])
    enlarged = checkerboard.resize(
        (checkerboard.width * CHECKER_SIZE, checkerboard.height * CHECKER_SIZE), Image.Resampling.NEAREST
    )
    return enlarged.crop((0, 0, *size))
