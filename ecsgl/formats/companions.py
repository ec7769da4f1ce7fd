"""The files that a model names: its images, materials and buffers."""

from __future__ import annotations

import os
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ecsgl.components.material.texture import Texture
from ecsgl.core.errors import EcsglError

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\]|[a-z]:|file:", re.IGNORECASE)
_MAX_FOLDERS, _MOST_LISTED = 32, 20
_noted: ContextVar[list[Path]] = ContextVar("noted")
_losses: ContextVar[list[tuple[Path, str]]] = ContextVar("losses")


class ModelWarning(UserWarning):
    """A model was loaded without something that it names."""


def warn(model_path: Path, message: str) -> None:
    """Say what is left out: a sentence, of which the file is "it"."""
    if (losses := _losses.get(None)) is None:
        warnings.warn(f"{model_path}: {message}", ModelWarning, stacklevel=2)
    else:
        losses.append((model_path, message))


@contextmanager
def one_warning(path: Path) -> Iterator[None]:
    """List all that the block leaves out, at the line that called the block's function."""
    token = _losses.set(losses := list[tuple[Path, str]]())
    try:
        yield
    finally:
        _losses.reset(token)
    said = [
        text if file == path else f"{file.name}: {text}" for file, text in dict.fromkeys(losses)
    ]
    if len(said) > _MOST_LISTED:
        said[_MOST_LISTED:] = [f"and {len(said) - _MOST_LISTED:,} more."]
    if said:
        text = "".join(f"\n- {one}" for one in said) if len(said) > 1 else f" {said[0]}"
        warnings.warn(f"{path}:{text}", ModelWarning, stacklevel=4)


def listed(names: Iterable[str]) -> str:
    """Each once, and not too many."""
    few = list(dict.fromkeys(names))
    return ", ".join(few[:_MOST_LISTED]) + ", ..." * (len(few) > _MOST_LISTED)


@contextmanager
def noting_companions() -> Iterator[list[Path]]:
    """A list that gathers the files found in the block, for those who watch them."""
    token = _noted.set([])
    try:
        yield _noted.get()
    finally:
        _noted.reset(token)


def find_companion(model_path: Path, name: str) -> Path | None:
    """The regular file that a model means by a name, or None.

    Either slash separates folders, and letter case matters only between files that differ in it.
    Exporters write paths of their own machine, so ever shorter ends of the path are tried too.
    The search always starts at the model's folder: no absolute path, share or URL is opened.
    """
    if _URL.match(name):
        return None
    parts = [part for part in re.split(r"[/\\]", name.strip()) if part not in ("", ".")]
    if _ABSOLUTE.match(name):
        parts = [part for part in parts if part != ".." and ":" not in part]
    parts = parts[-_MAX_FOLDERS:]
    for start in range(len(parts)):
        with suppress(OSError, ValueError):
            if (found := _follow(model_path.parent, parts[start:])).is_file():
                _noted.get([]).append(found)
                return found
    return None


def load_texture(model_path: Path, name: str) -> Texture | None:
    """The image that a model names. If it is missing or damaged, None and one warning."""
    if (path := find_companion(model_path, name)) is None:
        cause = " Save the file that names it as UTF-8." * ("\ufffd" in name)
        warn(model_path, f"its image '{name}' is missing, and is left out.{cause}")
        return None
    try:
        return Texture.load(path)
    except EcsglError as error:
        warn(model_path, f"its image is left out. {error}")
        return None


def _follow(folder: Path, parts: Sequence[str]) -> Path:
    for part in parts:
        if not os.path.lexists(folder / part):
            # A letter that was written in another encoding is U+FFFD by now, and stands for any.
            wanted = re.escape(_folded(part)).replace("\ufffd", r"[^\0-\x7f]")
            alike = [
                one.name for one in folder.iterdir() if re.fullmatch(wanted, _folded(one.name))
            ]
            part = min(alike) if len(set(map(_folded, alike))) == 1 else part
        folder /= part
    return folder


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).lower()
