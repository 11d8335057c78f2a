"""Rebuilds the bundled assets, the images and the generated pages: `python docs/build.py [PIPELINE ...]`.

With names, only those pipelines' images are rendered. Images need plugins/ndotl-tutorials installed.
"""

import sys
from pathlib import Path

from builder import assets, chapters, config_stub, course_pages, images, stage_reference

DOCS = Path(__file__).parent


def main(names: list[str]) -> None:
    assets.write_assets(DOCS.parent / "pipelines" / "assets")
    for name, text in (course_pages.generate_pages() | {"stages.md": stage_reference.generate_reference()}).items():
        (DOCS / name).write_text(text, "utf-8", newline="\n")
    config_stub.STUB_PATH.write_text(config_stub.generate_stub(), "utf-8", newline="\n")
    chapters_by_name = {chapter.name: chapter for page in chapters.load_pages() for chapter in page.chapters}
    for name in names or chapters_by_name:
        images.write_chapter_image(chapters_by_name[name], DOCS / "images")


if __name__ == "__main__":
    main(sys.argv[1:])
