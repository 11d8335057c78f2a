"""Finds the manual's pages and their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *sorted(ROOT.glob("plugins/*/README.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def extract_code_blocks(page, *languages):
    return [code for language, code in FENCE.findall(page.read_text("utf-8")) if language in languages]


def extract_prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def get_relative_path(page):
    return page.relative_to(ROOT).as_posix()
