"""Draw a model file into an image file."""

from argparse import ArgumentParser, Namespace

import ecsgl as eg
from ecsgl.cli import options


def configure(parser: ArgumentParser) -> None:
    options.add_file(parser)
    text = "the image; its suffix names the format"
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=text)
    options.add_staging(parser)


def run(arguments: Namespace) -> None:
    model = eg.load(arguments.file)
    size, background = arguments.size, arguments.background
    with eg.App(
        size=size, background=background, headless=True, samples=options.STILL_SAMPLES
    ) as app:
        model.spawn(app.world, eg.Transform(rotation=options.UPRIGHT[arguments.up]))
        app.window.save(arguments.output)
