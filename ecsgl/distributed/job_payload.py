"""A job with its world, packed to travel, and to be unpacked afresh for each item."""

from __future__ import annotations

import hashlib
import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import cloudpickle

from ecsgl.core.errors import BadTypeError
from ecsgl.ecs.parts import Part
from ecsgl.world.world import World


class JobPayload(NamedTuple):
    """The arrays of assets are kept apart from the rest, so that all copies can share them."""

    key: bytes
    parts: bytes
    rest: bytes

    @classmethod
    def of(cls, content: object) -> JobPayload:
        file = io.BytesIO()
        packer = _Packer(file)
        with _sending("The job or its world"):
            packer.dump(content)
            parts, rest = cloudpickle.dumps(list(packer.numbers)), file.getvalue()
        key = hashlib.blake2b(parts)
        key.update(rest)
        return cls(key.digest(), parts, rest)


class Opened:
    """Its parts stay the same objects from copy to copy, and so stay in the GPU's cache."""

    def __init__(self, parcel: JobPayload) -> None:
        self._rest = parcel.rest
        self._parts: list[Part] = pickle.loads(parcel.parts)
        for part in self._parts:
            part.shared = True  # An edit goes to a private copy, and no later job sees it.

    def copy(self) -> Any:
        return _Unpacker(self._rest, self._parts).load()


def pack(what: str, value: object) -> bytes:
    """By cloudpickle, which also carries what a script or a notebook defines."""
    with _sending(what):
        packed: bytes = cloudpickle.dumps(value)
    return packed


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.numbers: dict[Part, int] = {}

    def reducer_override(self, value: Any) -> Any:
        """A world goes as its objects, which the job may hold too, and whose parts are shared."""
        if isinstance(value, World):
            return World, (), value._contents()
        return super().reducer_override(value)

    def persistent_id(self, value: object) -> int | None:
        if isinstance(value, Part):
            return self.numbers.setdefault(value, len(self.numbers))
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, parts: list[Part]) -> None:
        super().__init__(io.BytesIO(packed))
        self._parts = parts

    def persistent_load(self, number: int) -> Part:
        return self._parts[number]


@contextmanager
def _sending(what: str) -> Iterator[None]:
    try:
        yield
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise BadTypeError(
            f"{what} cannot be sent between processes: {error}. It must not refer to an app, a "
            "window, an open file or a lock. A job is given an app of its own."
        ) from error
