"""Every error raised on purpose is an `EcsglError`, and also the fitting built-in type."""

import reprlib
from collections.abc import Iterable


class EcsglError(Exception):
    """The base of every error that ecsgl raises on purpose."""


class BadValueError(EcsglError, ValueError):
    """A value of the right kind that breaks a rule."""


class BadTypeError(EcsglError, TypeError):
    """A value of the wrong kind."""


class BadAttributeError(EcsglError, AttributeError):
    """An attribute that does not exist, or cannot be assigned."""


class NotFoundError(EcsglError, KeyError):
    """An entity or component that is not there."""

    __str__ = Exception.__str__  # KeyError would quote the whole message.


class BadIndexError(EcsglError, IndexError):
    """An index that picks nothing."""


class StateError(EcsglError, RuntimeError):
    """An object used after its end, or from the wrong place."""


class GraphicsError(EcsglError, RuntimeError):
    """The graphics driver is missing, or refused a request."""


class DriverError(GraphicsError):
    """A call that the driver failed. Nothing that it holds can be trusted afterwards."""


class GpuMemoryError(DriverError, MemoryError):
    """The GPU has no room."""


class ShaderError(GraphicsError, ValueError):
    """GLSL that does not compile. `code` is that of the shader that the program was made for."""

    def __init__(self, message: str, code: object = None) -> None:
        super().__init__(message)
        self.code = code


class FileError(EcsglError, OSError):
    """A file that cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder that does not exist."""


class FormatError(EcsglError, ValueError):
    """A file whose content is not what its name promises."""


class MissingExtraError(EcsglError, ImportError):
    """An optional library that is not installed."""


def brief(value: object) -> str:
    """A value as it should appear in a message: on one line, and short."""
    return " ".join(_BRIEF.repr(value).split())


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or lists them all if they are few."""
    import difflib

    names, word = sorted(choices), str(word).lower()
    reordered = [name for name in names if sorted(name.split("_")) == sorted(word.split("_"))]
    if near := reordered or difflib.get_close_matches(word, names, n=1):
        return f" Did you mean {near[0]!r}?"
    return f" Choose from {', '.join(map(repr, names))}." if 0 < len(names) <= 12 else ""


def suggest_field(cls: type, name: str, fields: Iterable[str]) -> str:
    """As `suggest`, unless the class's `_elsewhere` says where that setting really is."""
    way_out = getattr(cls, "_elsewhere", {}).get(name)
    return f" {way_out}" if way_out else suggest(name, fields)


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 70
