"""Draw model files into image files, or into videos of a turntable."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ecsgl as eg
from ecsgl.cli import options, saved
from ecsgl.cli.report import Report
from ecsgl.cli.staging import Showroom
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import as_path, writing
from ecsgl.formats.video import encoder_for
from ecsgl.imaging.image_files import image_format, is_hdr, write_image
from ecsgl.windows.refining import refined

_ENDINGS = {"output": ".png", "depth": ".depth.npy", "mask": ".mask.png"}  # In a folder.
_FRAMES, _FPS = 120, 30  # Of a turntable.


def configure(parser: ArgumentParser) -> None:
    options.add_files(parser)
    text = "the image, whose suffix names the format; or a folder, as it must be for several files"
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=text)
    text = "also write depths: exact in a .npy or .tif file, else as a picture; or a folder"
    parser.add_argument("--depth", metavar="OUT", help=text)
    text = "also write an image that is white where the model is; or a folder"
    parser.add_argument("--mask", metavar="OUT", help=text)
    text = "seconds into the clip, or the step of a series (default: the rest pose)"
    parser.add_argument("--time", type=options.seconds, metavar="T", help=text)
    text = "film one whole turn of the model, into an .mp4 or .gif file"
    parser.add_argument("--turntable", action="store_true", help=text)
    options.add_frames(parser, f"the frames of a turntable (default: {_FRAMES})")
    options.add_fps(parser, f"a turntable's frames a second (default: {_FPS})")
    options.add_refine(parser)
    options.add_staging(parser)


def run(arguments: Namespace, report: Report) -> None:
    outputs = _outputs(arguments)
    make_app = partial(eg.App, size=arguments.size, headless=True, samples=options.STILL_SAMPLES)
    with make_app() as app:
        stage = Showroom(app, arguments)
        for file in report.progress(list(outputs)):
            with report.attempt(file):
                if not saved.is_saved(file):
                    stage.show(eg.load(file), file, arguments.clip, arguments.time)
                    _write(stage, outputs[file], arguments)
                    continue
                with make_app(saved.load(file)) as own:  # It may have another up.
                    (alone := Showroom(own, arguments)).show_world(arguments.clip, arguments.time)
                    _write(alone, outputs[file], arguments)


def _write(stage: Showroom, paths: dict[str, Path], arguments: Namespace) -> None:
    if arguments.turntable:
        _film(stage, paths["output"], arguments)
    else:
        _save(stage.app.window, paths, arguments.refine)


def _film(stage: Showroom, path: Path, arguments: Namespace) -> None:
    """A clip plays meanwhile, unless a time was given."""
    frames, fps = arguments.frames or _FRAMES, arguments.fps or _FPS
    with stage.app.record(path, fps=fps, frames=frames):
        stage.frame_all_round()
        for frame in range(frames):
            stage.turn(360 * frame / frames)
            step = partial(stage.app.step, 1 / fps if frame and arguments.time is None else 0)
            if arguments.refine:
                refined(stage.app.views, arguments.refine, step)
            else:
                step()


def _save(window: eg.Window, paths: dict[str, Path], refine: int | None) -> None:
    window.save(paths["output"], refine=refine)
    if "mask" in paths:
        write_image(paths["mask"], (window.read("entity") > 0) * np.uint8(255))
    if "depth" not in paths:
        return
    path, depth = paths["depth"], window.read("depth")
    if path.suffix.lower() == ".npy":
        with writing(path) as draft, draft.open("wb") as file:
            np.save(file, depth)
    else:
        write_image(path, depth if image_format(path) == "TIFF" else _shaded(depth))


def _shaded(depth: Any) -> Any:
    """White for the nearest, dark grey for the farthest, and black for nothing."""
    seen, grey = np.isfinite(depth), np.zeros(depth.shape, np.uint8)
    if seen.any():
        grey[seen] = 255 - (223 * (depth[seen] - depth[seen].min()) / (np.ptp(depth[seen]) or 1))
    return grey


def _outputs(arguments: Namespace) -> dict[Path, dict[str, Path]]:
    """Where each model's pictures go. It is all checked before any work is done."""
    files = list(dict.fromkeys(arguments.files))
    outputs: dict[Path, dict[str, Path]] = {file: {} for file in files}
    for name in ("depth", "mask") if arguments.turntable else ("frames", "fps"):
        if getattr(arguments, name) is not None:
            rule = "cannot go with" if arguments.turntable else "needs"
            raise BadValueError(f"--{name} {rule} --turntable.")
    for kind, ending in ({"output": ".mp4"} if arguments.turntable else _ENDINGS).items():
        if (given := getattr(arguments, kind)) is None:
            continue
        path = as_path(given)
        if path.is_dir() or given.endswith(("/", os.sep)) or not path.suffix:
            for file, name in zip(files, _names(files, path), strict=True):
                outputs[file][kind] = path / (name + ending)
            continue
        if len(files) > 1:
            raise BadValueError(f"For several files, --{kind} must be a folder, such as pictures/.")
        if arguments.turntable:
            encoder_for(path)
        elif (
            path.suffix.lower() == ".gif" and arguments.clip is not None and arguments.time is None
        ):
            raise BadValueError(f"{path}: to film the clip, add --turntable; for a still, --time.")
        elif path.suffix.lower() == ".mp4":
            raise BadValueError(f"{path}: for a video, add --turntable.")
        elif kind == "output" and is_hdr(path):
            require("OpenEXR" if path.suffix.lower() == ".exr" else "av", "hdr")
        elif (kind, path.suffix.lower()) != ("depth", ".npy"):
            image_format(path)
        outputs[files[0]][kind] = path
    uses = Counter(path.resolve() for own in outputs.values() for path in own.values())
    if max(uses.values()) > 1:
        raise BadValueError(f"{uses.most_common(1)[0][0]} would be written twice.")
    return outputs


def _names(files: list[Path], folder: Path) -> list[str]:
    """The shortest that tell the files apart, on a disk that ignores letter case too."""
    spellings = []
    for file in files:
        parts = Path(os.path.abspath(file)).parts[1:]  # noqa: PTH100 - a link keeps its own name.
        stem = Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem
        # Beside a model, an image with its stem for a name is likely to be its texture.
        short = [] if file.parent.resolve() == folder.resolve() else [stem]
        spellings.append(short + ["-".join(parts[-count:]) for count in range(1, len(parts) + 1)])
    uses = Counter(name for own in spellings for name in {name.casefold() for name in own})
    return [
        next((name for name in own if uses[name.casefold()] == 1), f"{file.name}-{number}")
        for number, (file, own) in enumerate(zip(files, spellings, strict=True), 1)
    ]
