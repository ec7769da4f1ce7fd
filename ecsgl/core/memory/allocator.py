"""A range allocator, for runs of a buffer's rows."""

from collections import defaultdict


class Allocator:
    """A freed run serves the next of its length. No row from `end` on is in use."""

    def __init__(self, first: int = 0) -> None:
        self.end = first
        self._free: dict[int, dict[int, None]] = defaultdict(dict)  # Starts, by length.
        self._free_before: dict[int, int] = {}  # Lengths, by the row after the run.

    def take(self, count: int) -> int:
        """The first of that many rows."""
        if self._free[count]:
            start, _ = self._free[count].popitem()
            del self._free_before[start + count]
            return start
        self.end += count
        return self.end - count

    def free(self, start: int, count: int) -> None:
        if count:
            self._free[count][start], self._free_before[start + count] = None, count
        while count := self._free_before.pop(self.end, 0):
            self.end -= count
            del self._free[count][self.end]
