"""Paths, and the errors of reading and writing them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ecsgl.core.errors import (
    BadTypeError,
    EcsglError,
    FileError,
    FormatError,
    MissingFileError,
    brief,
)

PathLike = str | os.PathLike[str]


def as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise BadTypeError(f"A path must be a string or a Path, not {brief(value)}.")
    return Path(value).expanduser()


@contextmanager
def reading(value: PathLike, what: str) -> Iterator[Path]:
    """The path of a regular file. Whatever a parser raises in the block names that file."""
    path = as_path(value)
    try:
        if not path.exists():
            raise MissingFileError(f"{path}: there is no such file.")
        if not path.is_file():
            raise FileError(f"{path} is not a regular file. Give the path of {what}.")
        yield path
    except (FileError, FormatError, ImportError):
        raise
    except PermissionError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from None
    except Exception as error:
        cause = str(error) if isinstance(error, EcsglError) else f"{type(error).__name__}: {error}"
        raise FormatError(f"{path} cannot be read as {what}. {' '.join(cause.split())}") from error


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A path to write to. It replaces `path` once the block has ended well, and not before."""
    target = path.resolve()
    partial = target.with_name(f".{os.urandom(4).hex()}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(target)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        if partial.exists():
            partial.unlink()
