"""The one owner of which OpenGL context is current.

A call made in the wrong context reaches another app's objects and reports nothing, so every
entry into GL goes through `Context.activate`.
"""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from ecsgl.core.errors import StateError


class _Current(threading.local):
    context: Context | None = None


_current = _Current()
_first_process: int | None = None


class Context(ABC):
    """An OpenGL 3.3 core context. It serves as moderngl's loader too."""

    api: ClassVar[str]  # Contexts of different APIs cannot replace each other on a thread.

    def __init__(self) -> None:
        """Call this before making the context, which makes it current."""
        global _first_process
        if _first_process not in (None, os.getpid()):
            raise _forked()
        _first_process = os.getpid()
        self._thread = threading.current_thread()
        self._step_in()

    @abstractmethod
    def load_opengl_function(self, name: str) -> int: ...
    @abstractmethod
    def _bind(self) -> None: ...
    @abstractmethod
    def _unbind(self) -> None: ...
    @abstractmethod
    def _destroy(self) -> None: ...

    @property
    def inherited(self) -> bool:
        """Whether this process is a fork of the one that made the context."""
        return _first_process != os.getpid()

    def check_caller(self) -> None:
        """Refuse any process or thread but the one that made the context."""
        if self.inherited:
            raise _forked()
        if threading.current_thread() is not self._thread:
            raise StateError(
                f"This app draws on the thread that made it ({self._thread.name}). "
                "Call it from there. To draw on workers, use ecsgl.render_map."
            )

    def activate(self) -> None:
        self.check_caller()
        self._step_in()
        self._bind()  # Always: another library may have bound its own context since.
        _current.context = self

    def release(self) -> None:
        self.activate()
        self._unbind()
        _current.context = None
        self._destroy()

    def _step_in(self) -> None:
        other = _current.context
        if other is not None and other.api != self.api:
            other._unbind()  # GLX over a current EGL context would end the process.
            _current.context = None


@contextmanager
def keeping_current() -> Iterator[None]:
    """For a finaliser that needs its own context: it may have cut into another app's frame."""
    before = _current.context
    try:
        yield
    finally:
        if before is not None and _current.context is not before:
            before.activate()


def _forked() -> StateError:
    return StateError(
        "This process was forked after OpenGL had started, and drawing in it would hang. "
        'Start workers with multiprocessing.get_context("spawn") or "forkserver": '
        "a ProcessPoolExecutor takes that as mp_context, and Gymnasium's AsyncVectorEnv takes "
        'context="spawn". Or make no App until after the fork.'
    )
