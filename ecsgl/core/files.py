"""Paths, and the errors of reading and writing them."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    try:
        target = destination(path)
        if target.exists() and not target.is_file():  # A pipe or a device is never replaced.
            yield target
            return
        draft = target.with_name(f".{os.urandom(4).hex()}{path.suffix}")
        try:
            create(draft, like=target)
            yield draft
            publish(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None


def destination(path: Path) -> Path:
    """The file that a write is to reach, through any links. Its folder is made."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        folder = stat.S_ISDIR(target.stat().st_mode)
        if folder or not os.access(target, os.W_OK):  # A rename would ask neither.
            code = errno.EISDIR if folder else errno.EACCES
            raise OSError(code, os.strerror(code))
    return target


def create(draft: Path, like: Path) -> None:
    """An empty file under a name that is free, with the owner and permissions of another."""
    if not like.exists():
        draft.touch(exist_ok=False)
        return
    old = like.stat()
    draft.touch(0o600, exist_ok=False)
    with suppress(OSError, AttributeError):  # Not every user or system can give a file away.
        os.chown(draft, -1, old.st_gid)
        os.chown(draft, old.st_uid, -1)
    with suppress(OSError):
        draft.chmod(old.st_mode & 0o777)


def publish(draft: Path, target: Path) -> None:
    if target.exists():  # Or else a power cut could take both.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
    draft.replace(target)


def unwritable(path: Path, error: OSError, advice: str = "") -> FileError:
    return FileError(f"{path} cannot be written: {error.strerror or error}. {advice}".rstrip())
