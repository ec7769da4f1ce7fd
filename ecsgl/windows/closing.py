"""Closing several things, of which any may raise."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Protocol


class Closable(Protocol):
    def close(self) -> None: ...


def close_all(things: Sequence[Closable]) -> None:
    """In order. An error is raised only at the end, since nobody closes a thing twice."""
    with ExitStack() as stack:
        for thing in reversed(things):
            stack.callback(thing.close)
