"""Exception safety: surviving one at any line, as from Ctrl-C or a notebook's stop button.

What users own is kept whole: a short change is finished, and a long one is undone. What is derived
from it is marked as torn, and made again.
"""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from ecsgl.core.errors import EcsglError

P = ParamSpec("P")
R = TypeVar("R")


def completed(step: Callable[P, R]) -> Callable[P, R]:
    """For a step that may be run twice. If it is cut short, it is, before the exception goes on."""

    @wraps(step)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return step(*args, **kwargs)
        except EcsglError:
            raise
        except BaseException:
            step(*args, **kwargs)
            raise

    return call


class Tearable(Protocol):
    def tear(self) -> None:
        """Note that it cannot be trusted, and must be made again before its next use."""


D = TypeVar("D", bound=Tearable)


def tearing(method: Callable[Concatenate[D, P], R]) -> Callable[Concatenate[D, P], R]:
    """For a method that changes derived state. Only errors raised on purpose leave that whole."""

    @wraps(method)
    def call(self: D, /, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return method(self, *args, **kwargs)
        except EcsglError:
            raise
        except BaseException:
            self.tear()
            raise

    return call
