"""Runs every example with no display, and makes docs/gallery.md of the pictures that they write.

Names as arguments redraw only those examples: `make gallery ARGS="boids shooter"`.
"""

import ast
import math
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).resolve().parents[1]
LARGEST = (900, 640)
FIRST = "still_life"  # It heads the README too, and keeps its size.
EXAMPLES = sorted((DOCS.parent / "examples").glob("*.py"), key=lambda one: (one.stem != FIRST, one))
GAP = 4
# For the examples that need them: their arguments, and which of their files to show.
SPECIAL = {"dataset": ([".", "--count", "6"], "??????.png")}
HEAD = """# Gallery

Each picture is what its example writes when there is no display. `make gallery` runs them all, and
makes this page from their pictures and docstrings.
"""


def picture_of(example):
    return DOCS / "images" / f"{example.stem}.jpg"


def draw(example):
    arguments, pattern = SPECIAL.get(example.stem, ([], "*.png"))
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    with TemporaryDirectory() as folder:
        command = [sys.executable, example, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        pictures = [Image.open(file).convert("RGB") for file in sorted(Path(folder).glob(pattern))]
    if not pictures:
        sys.exit(f"{example.name} wrote no picture. With no display, it must save a PNG file.")
    sheet = tiled(pictures)
    if example.stem != FIRST:
        sheet.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    return sheet


def tiled(pictures):
    columns = math.ceil(math.sqrt(len(pictures)))
    rows = math.ceil(len(pictures) / columns)
    width, height = (side + GAP for side in pictures[0].size)
    sheet = Image.new("RGB", (columns * width - GAP, rows * height - GAP), "#30343c")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet


def section(example):
    summary, usage, *_ = ast.get_docstring(ast.parse(example.read_text("utf-8"))).split("\n\n")
    picture = picture_of(example).relative_to(DOCS).as_posix()
    return (
        f"\n## {example.name}\n\n{summary} [Source](../examples/{example.name})\n\n"
        f"![Drawn by {example.name}]({picture})\n\n```sh\n{usage.strip()}\n```\n"
    )


def page():
    return HEAD + "".join(map(section, EXAMPLES))


if __name__ == "__main__":
    for example in EXAMPLES:
        if example.stem in (sys.argv[1:] or [example.stem]):
            quality = 92 if example.stem == FIRST else 80
            draw(example).save(picture_of(example), quality=quality, subsampling=0, optimize=True)
    (DOCS / "gallery.md").write_text(page(), "utf-8")
