"""Reference counting: the one way in which shared things know when they are no longer used."""

from collections.abc import Callable, Hashable
from functools import partial
from types import GenericAlias
from typing import Any, Generic, TypeVar

from ecsgl.core.signals import on_release

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class RefCounts(dict[K, int]):
    """How often each key is held. One that is not held is absent."""

    __slots__ = ()

    def hold(self, key: K, times: int = 1) -> bool:
        """True if it was not held before."""
        before = self.get(key, 0)
        self[key] = before + times
        return not before

    def release(self, key: K, times: int = 1) -> bool:
        """True if these were its last holds."""
        if left := self[key] - times:
            self[key] = left
        else:
            del self[key]
        return not left


class Shared(Generic[K, V]):
    """A value for each key, made for its first holder and freed with its last."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore  # Quicker than typing's.

    def __init__(self, make: Callable[[K], V], free: Callable[[V], object]) -> None:
        self.values: dict[K, V] = {}
        self._make, self._free, self._holds = make, free, RefCounts[K]()

    def hold(self, key: K) -> V:
        if key not in self.values:
            self.values[key] = self._make(key)
        self._holds.hold(key)
        return self.values[key]

    def release(self, key: K) -> None:
        if self._holds.release(key):
            self._free(self.values.pop(key))

    def lease(self, key: K) -> V:
        """Hold it on behalf of the derived value that is being computed."""
        value = self.hold(key)
        on_release(partial(self.release, key))
        return value


class Interner(Generic[K]):
    """Gives equal keys one small number for as long as it is held. 0 stands for nothing."""

    def __init__(self) -> None:
        self.keys: list[Any] = [None]
        self.numbers: dict[K, int] = {}
        self._holds = RefCounts[int]()
        self._free: list[int] = []

    def hold(self, key: K, times: int = 1) -> int:
        number = self.numbers.get(key)
        if number is None:
            if self._free:
                number = self._free.pop()
                self.keys[number] = key
            else:
                number = len(self.keys)
                self.keys.append(key)
            self.numbers[key] = number
        self._holds.hold(number, times)
        return number

    def release(self, number: int, times: int = 1) -> bool:
        """Give up holds on a number. True if they were the last, and the number is free again."""
        if not (number and self._holds.release(number, times)):
            return False
        del self.numbers[self.keys[number]]
        self.keys[number] = None
        self._free.append(number)
        return True
