"""Options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError

import ecsgl as eg
from ecsgl.app import BACKGROUND, SIZE
from ecsgl.core.colors import as_color
from ecsgl.formats.load import READERS

STILL_SAMPLES = 4  # One picture is worth antialiasing on any device.
UPRIGHT = {"y": (0, 0, 0), "z": (-90, 0, 0)}  # The rotation for each --up.


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"a model: {', '.join(READERS)}")


def add_size(parser: ArgumentParser) -> None:
    text = "in pixels (default: {}x{})".format(*SIZE)
    parser.add_argument("--size", type=_size, default=SIZE, metavar="WIDTHxHEIGHT", help=text)


def add_frames(parser: ArgumentParser) -> None:
    parser.add_argument("--frames", type=_count, metavar="N", help="stop after this many frames")


def add_staging(parser: ArgumentParser) -> None:
    """How a model is shown."""
    add_size(parser)
    text = "a name, such as white or transparent, or a hex string, such as '#203040'"
    parser.add_argument("--background", type=_color, default=BACKGROUND, metavar="COLOR", help=text)
    text = "the model's axis that points up; parts for 3D printing use z (default: y)"
    parser.add_argument("--up", type=str.lower, choices=UPRIGHT, default="y", help=text)


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"([1-9]\d{0,8})[x,]([1-9]\d{0,8})", text.lower())):
        raise ArgumentTypeError(f"{text!r} is not a size, such as 800x600")
    return int(sides[1]), int(sides[2])


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _color(text: str) -> eg.Color:
    try:
        return as_color("The colour", text)
    except eg.EcsglError as error:
        raise ArgumentTypeError(str(error)) from None
