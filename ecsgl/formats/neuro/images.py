"""What readers take in place of a path: nibabel's images, which are in memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ecsgl.core.files import reading


def is_nibabels(source: Any) -> bool:
    """Without importing it."""
    return any(cls.__module__.startswith("nibabel.") for cls in type(source).__mro__)


@contextmanager
def opened(source: Any, what: str) -> Iterator[Any]:
    """As `reading`; but an object of nibabel's comes as it is."""
    if is_nibabels(source):
        yield source
    else:
        with reading(source, what) as file:
            yield file
