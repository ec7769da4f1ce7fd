"""Show model files in a window. Drop others on it; a file that is saved is shown anew."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

import ecsgl as eg
from ecsgl.backends.connect import has_display
from ecsgl.cli import options, saved
from ecsgl.cli.report import Report
from ecsgl.cli.viewer import KEYS, Viewer
from ecsgl.core.errors import GraphicsError

_MOUSE = {"drag": "turn", "right-drag": "pan", "scroll": "zoom"}


def configure(parser: ArgumentParser) -> None:
    options.add_files(parser, "*")
    options.add_staging(parser)
    parser.add_argument("--paused", action="store_true", help="do not start the clip")
    options.add_frames(parser)
    controls = _MOUSE | {key: text for key, (text, _) in KEYS.items()}
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.epilog = "controls:" + "".join(f"\n  {key:<22}{text}" for key, text in controls.items())


def run(arguments: Namespace, report: Report) -> None:
    first = next(iter(arguments.files), None)
    is_world = first is not None and saved.is_saved(first)
    up = saved.up_of(first) if first and is_world else "y"
    if not has_display():
        if first and not is_world:
            eg.load(first)  # A fault in the file is the more useful thing to hear of.
        raise GraphicsError("There is no display. For a picture, use: ecsgl render FILE -o OUT.png")
    with eg.App(size=arguments.size, headless=False, title="Drop a model here", up=up) as app:
        viewer = Viewer(app, arguments, report)
        if not arguments.files or viewer.open(arguments.files):
            failed = report.failed
            app.run(arguments.frames)
            report.failed = failed  # What went wrong while it ran was told then.
