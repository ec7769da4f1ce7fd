"""Draws the pictures in docs/images/manual, each from the Python blocks above it on its page.

Names as arguments redraw only those pages: `make pictures ARGS="physics lights"`.
"""

import re
import sys
from contextlib import ExitStack, chdir
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from PIL import Image

import ecsgl as eg

DOCS = Path(__file__).resolve().parents[1]
PART = re.compile(r"^```python\n(.*?)^```$|\]\((images/manual/[\w-]+\.jpg)\)", re.M | re.S)
DEFAULTS = {"size": (720, 400), "samples": 4, "headless": True}
STEPS = 120  # A picture shows its program two seconds in.


def parts(page):
    """The page's (code, picture) pairs, of which one is empty, up to its last picture."""
    found = PART.findall(page.read_text("utf-8"))
    while found and not found[-1][1]:
        found.pop()
    return found


def run(app, frames=None):
    for _ in range(STEPS):
        app.step(render=False)
    app.step()


def draw(page):
    """Each picture's path, and the PNG that its block saved, or else what the latest app shows."""
    apps, init, names = [], eg.App.__init__, {"__name__": "__main__"}
    with TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:

        @wraps(init)
        def recorded(app, *arguments, **options):
            init(app, *arguments, **DEFAULTS | options)
            apps.append(stack.enter_context(app))

        stack.enter_context(patch.multiple(eg.App, __init__=recorded, run=run))
        for code, picture in parts(page):
            if code:
                older = set(Path().glob("*.png"))
                exec(code, names)
            else:
                saved = min(set(Path().glob("*.png")) - older, default=None)
                image = Image.open(saved) if saved else Image.fromarray(apps[-1].window.read())
                yield page.parent / picture, image.convert("RGB")


if __name__ == "__main__":
    for page in sorted(DOCS.glob("*.md")):
        if page.stem in (sys.argv[1:] or [page.stem]):
            for path, image in draw(page):
                image.save(path, quality=82, subsampling=0, optimize=True)
