"""Show a model file in a window: drag to turn, right-drag to pan, scroll to zoom."""

from argparse import ArgumentParser, Namespace

import ecsgl as eg
from ecsgl.backends.connect import has_display
from ecsgl.cli import options
from ecsgl.core.errors import GraphicsError


def configure(parser: ArgumentParser) -> None:
    options.add_file(parser)
    options.add_staging(parser)
    options.add_frames(parser)


def run(arguments: Namespace) -> None:
    model = eg.load(arguments.file)
    if not has_display():
        raise GraphicsError("There is no display. For a picture, use: ecsgl render FILE -o OUT.png")
    size, background = arguments.size, arguments.background
    with eg.App(size=size, background=background, headless=False, title=model.name) as app:
        model.spawn(app.world, eg.Transform(rotation=options.UPRIGHT[arguments.up]))
        app.run(arguments.frames)
