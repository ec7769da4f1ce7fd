"""The objects of a file's JSON, with checked members. Errors say where in the file they are."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, EcsglError, brief
from ecsgl.maths.linalg import Floats

T = TypeVar("T")
_REQUIRED: Any = object()


class Entry:
    """There is one for each object of the file, so an entry can be the key of a cache."""

    def __init__(self, where: str, members: Any, root: Entry | None = None, index: int = 0) -> None:
        if not isinstance(members, dict):
            raise BadValueError(f"{where or 'Its JSON'} must be an object, not {brief(members)}.")
        self.where, self.root, self.index = where, root or self, index
        self.members = {key: value for key, value in members.items() if value is not None}
        self._children: dict[str, Entry] = {}
        self._lists: dict[str, list[Entry]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self.members

    @property
    def name(self) -> str:
        return str(self.members.get("name", ""))

    @property
    def title(self) -> str:
        """For a message."""
        return f"{self.where} ({brief(self.name)})" if self.name else self.where

    @property
    def extensions(self) -> list[str]:
        return list(self.child("extensions").members)

    def get(self, key: str, check: checks.Check[T], default: Any = _REQUIRED) -> T:
        if key in self.members:
            return check(self._label(key), self.members[key])
        if default is _REQUIRED:
            raise BadValueError(f"{self._label(key)} is missing.")
        return default  # type: ignore[no-any-return]

    def number(self, key: str, default: Any = _REQUIRED) -> float:
        return self.get(key, checks.finite, default)

    def numbers(self, key: str, default: Any) -> Floats:
        """As many as the default has."""
        values = self.get(key, checks.several(checks.finite), default)
        return checks.numbers(self._label(key), values, (len(default),)).astype(float)

    def option(self, key: str, options: dict[Any, T], default: Any = _REQUIRED) -> T:
        """What one of the specification's codes stands for."""
        code = self.get(key, lambda _, value: value, default)
        if isinstance(code, list | dict) or code not in options:
            known = ", ".join(map(str, options))
            raise BadValueError(f"{self._label(key)} is {brief(code)}, and not one of {known}.")
        return options[code]

    def child(self, key: str) -> Entry:
        """An empty one, if it is absent."""
        if key not in self._children:
            self._children[key] = Entry(self._label(key), self.members.get(key, {}), self.root)
        return self._children[key]

    def extension(self, name: str) -> Entry:
        return self.child("extensions").child(name)

    def children(self, key: str) -> list[Entry]:
        if key not in self._lists:
            items = enumerate(self.get(key, checks.instance(list), []))
            label = self._label(key)
            self._lists[key] = [Entry(f"{label}[{i}]", one, self.root, i) for i, one in items]
        return self._lists[key]

    def follow(self, key: str, among: str | list[Entry]) -> Entry:
        """The entry that a member numbers, in a list or in the file's list of that name."""
        return self.get(key, self._reference(among))

    def follow_all(self, key: str, among: str | list[Entry]) -> tuple[Entry, ...]:
        return self.get(key, checks.several(self._reference(among)), ())

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Say that what a component refuses in the block comes from here."""
        try:
            with np.errstate(all="ignore"):
                yield
        except EcsglError as error:
            raise BadValueError(f"In {self.where}: {error}") from None

    def _label(self, key: str) -> str:
        return f"{self.where}.{key}" if self.where else key

    def _reference(self, among: str | list[Entry]) -> checks.Check[Entry]:
        entries = self.root.children(among) if isinstance(among, str) else among

        def check(label: str, value: Any) -> Entry:
            if (index := checks.count(label, value)) >= len(entries):
                raise BadValueError(f"{label} is {index}, but there are only {len(entries)}.")
            return entries[index]

        return check
