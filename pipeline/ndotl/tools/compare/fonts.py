"""The font for a label. Pillow's own has only ASCII, so any other text takes one of the system's."""

import unicodedata
from functools import lru_cache
from typing import Any

from PIL import ImageFont

# Linux's, macOS's and Windows's: first for alphabets, then for Chinese, Japanese and Korean.
SYSTEM_FONTS = (
    "DejaVuSans.ttf", "NotoSans-Regular.ttf", "Helvetica.ttc", "segoeui.ttf",
    "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc", "malgun.ttf",
)  # fmt: skip
_NONCHARACTER = "\uffff"


def select_font(text: str, size: int) -> tuple[str, Any]:
    """Return the font that covers most of `text`, and `text` with each missing glyph as an escape sequence."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    fonts = [ImageFont.load_default(size), *(() if text.isascii() else _load_system_fonts(size))]
    font = max(fonts, key=lambda font: sum(_has_glyph(font, character) for character in set(text)))
    return "".join(character if _has_glyph(font, character) else ascii(character)[1:-1] for character in text), font


@lru_cache(1)
def _load_system_fonts(size: int) -> list[Any]:
    fonts = []
    for name in SYSTEM_FONTS:
        try:
            fonts.append(ImageFont.truetype(name, size))
        except OSError:
            continue
    return fonts


def _has_glyph(font: Any, character: str) -> bool:
    if character.isascii() or not character.isprintable():
        return character.isprintable()
    return bytes(font.getmask(character)) != bytes(font.getmask(_NONCHARACTER))
