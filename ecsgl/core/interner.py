"""Small integers that stand for objects, so that arrays can refer to them."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)


class Interner(Generic[K]):
    """Gives equal keys one number for as long as it is held. Number 0 stands for nothing."""

    def __init__(self) -> None:
        self.keys: list[Any] = [None]
        self.numbers: dict[K, int] = {}
        self._holds = [0]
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
                self._holds.append(0)
            self.numbers[key] = number
        self._holds[number] += times
        return number

    def release(self, number: int, times: int = 1) -> bool:
        """Give up holds on a number. True if they were the last, and the number is free again."""
        if not number:
            return False
        self._holds[number] -= times
        if self._holds[number]:
            return False
        del self.numbers[self.keys[number]]
        self.keys[number] = None
        self._free.append(number)
        return True
