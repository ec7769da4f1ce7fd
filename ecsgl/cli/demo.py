"""Show a moving scene of thousands of entities; with no display, write a picture of it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import ecsgl as eg
from ecsgl.app import SIZE
from ecsgl.backends.connect import has_display
from ecsgl.cli import demo_scene, options
from ecsgl.cli.report import Report

PICTURE = "ecsgl-demo.png"
SOFTWARE_SIZE = (720, 450)  # A CPU pays for each pixel of sky.
KINDLING = 1.5  # Seconds, until the fire burns fully.


def configure(parser: ArgumentParser) -> None:
    text = f"open no window, and write the last frame here (default with no display: {PICTURE})"
    parser.add_argument("-o", "--output", metavar="OUT", help=text)
    options.add_frames(parser)
    options.add_size(parser)


def run(arguments: Namespace, report: Report) -> None:
    still = arguments.output is not None or not has_display()
    samples = options.STILL_SAMPLES if still else None
    with eg.App(size=arguments.size, headless=still or None, samples=samples) as app:
        lavish = still or not app._display.frame.device.software
        if not lavish and arguments.size == SIZE:
            app.window.size = SOFTWARE_SIZE
        demo_scene.build(app, lavish=lavish)
        summary = f"{len(app.world.query(eg.Transform)):,} entities"
        if app.headless:
            app.step(KINDLING, render=False)
            for _ in range(arguments.frames or 1):
                app.step(render=False)
            app.window.save(path := Path(arguments.output or PICTURE).expanduser())
            print(f"Drew {summary} without a window, and wrote {path.absolute()}")
        else:
            print(f"{summary}. Drag to turn, right-drag to pan, scroll to zoom.", flush=True)
            app.run(arguments.frames)
