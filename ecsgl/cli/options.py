"""Options that several commands share."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError

import ecsgl as eg
from ecsgl.app import SIZE
from ecsgl.cli.staging import UPRIGHT
from ecsgl.core.files import as_path
from ecsgl.formats.load import READERS
from ecsgl.imaging.colors import as_color

STILL_SAMPLES = 4  # One picture is worth antialiasing on any device.


def add_files(parser: ArgumentParser, count: str = "+") -> None:
    text = f"a saved world, or a model: {', '.join(READERS)}"
    parser.add_argument("files", nargs=count, type=as_path, metavar="FILE", help=text)


def add_size(parser: ArgumentParser) -> None:
    text = "in pixels (default: {}x{})".format(*SIZE)
    parser.add_argument("--size", type=_size, default=SIZE, metavar="WIDTHxHEIGHT", help=text)


def add_frames(parser: ArgumentParser, text: str = "stop after this many frames") -> None:
    parser.add_argument("--frames", type=_count, metavar="N", help=text)


def add_fps(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--fps", type=_count, metavar="N", help=text)


def add_refine(parser: ArgumentParser) -> None:
    text = "the mean of N drawings (default: 256), in which the model shades itself"
    parser.add_argument("--refine", type=_count, nargs="?", const=256, metavar="N", help=text)


def add_staging(parser: ArgumentParser) -> None:
    """How a model is shown."""
    add_size(parser)
    text = "a name, such as white or transparent, or a hex string, such as '#203040'"
    parser.add_argument("--background", type=_color, metavar="COLOR", help=text)
    text = "the model's axis that points up (default: z for STL, GIFTI and NIfTI, else y)"
    parser.add_argument("--up", type=str.lower, choices=UPRIGHT, help=text)
    text = "the animation, by its name or its number from 0 (default: the first)"
    parser.add_argument("--clip", metavar="NAME", help=text)
    parser.add_argument("--wireframe", action="store_true", help="draw only the edges")


def seconds(text: str) -> float:
    if not (re.fullmatch(r"\d+\.?\d*|\.\d+", text) and math.isfinite(float(text))):
        raise ArgumentTypeError(f"{text!r} is not a time from 0 up, such as 1.5")
    return float(text)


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
