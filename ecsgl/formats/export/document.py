"""A glTF file in the making: its JSON, its binary chunk, and what it could not hold."""

from __future__ import annotations

import hashlib
import json
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.core.errors import BadValueError
from ecsgl.core.files import writing
from ecsgl.ecs.parts import Array
from ecsgl.formats.gltf.accessors import COMPONENTS, WIDTHS
from ecsgl.formats.gltf.extensions import uses
from ecsgl.formats.gltf.pointers import INSTANCING

Json = dict[str, Any]
_TARGETS = {"vertices": 34962, "indices": 34963}
_CODES = {np.dtype(dtype): code for code, dtype in COMPONENTS.items()}
_TYPES = {width: name for name, width in WIDTHS.items()}
_MAX_BYTES = 2**32 - 1


class Document:
    def __init__(self) -> None:
        self.json: Json = {"asset": {"version": "2.0", "generator": "ecsgl"}}
        self.losses: dict[str, set[int]] = defaultdict(set)  # The entities that suffer each.
        self.entity = 0  # The one that is being written.
        self._chunks: list[bytes] = []
        self._size = 0
        self._accessors: dict[tuple[Any, ...], int] = {}

    def lose(self, what: str) -> None:
        self.losses[what].add(self.entity)

    def add(self, path: str, item: Json) -> int:
        """Returns its number in that list."""
        *parents, key = path.split(".")
        items = within(self.json, *parents).setdefault(key, [])
        items.append(item)
        return len(items) - 1

    def view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": self._size, "byteLength": len(data)}
        self._chunks += data, bytes(-len(data) % 4)
        self._size += len(data) + -len(data) % 4
        return self.add("bufferViews", view | ({"target": target} if target else {}))

    def accessor(
        self, values: Any, usage: str, dtype: str = "<f4", *, bounded: bool = False
    ) -> int:
        """Equal arrays are stored once for each usage: an accessor may have only one."""
        rows: Array = np.asarray(values, dtype).reshape(len(values), -1)
        data = rows.tobytes()
        key = hashlib.sha256(data).digest(), rows.shape, dtype, usage
        if key not in self._accessors:
            kind = {"componentType": _CODES[rows.dtype], "type": _TYPES[rows.shape[1]]}
            own = {"bufferView": self.view(data, _TARGETS.get(usage)), "count": len(rows), **kind}
            self._accessors[key] = self.add("accessors", own)
        if bounded:
            bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            self.json["accessors"][self._accessors[key]] |= bounds
        return self._accessors[key]

    def write(self, path: Path) -> None:
        if used := sorted({name for name, _ in uses(self.json)}):
            self.json["extensionsUsed"] = used
        if INSTANCING in used:  # A viewer without it would draw one copy, in the wrong place.
            self.json["extensionsRequired"] = [INSTANCING]
        if self._size:
            self.json["buffers"] = [{"byteLength": self._size}]
        plain = np.ndarray.tolist
        text = json.dumps(self.json, separators=(",", ":"), allow_nan=False, default=plain).encode()
        text += b" " * (-len(text) % 4)
        if (size := 20 + len(text) + (self._size and 8 + self._size)) > _MAX_BYTES:
            raise BadValueError(
                f"{path} would have {size:,} bytes, and a GLB holds {_MAX_BYTES:,}. Export less."
            )
        with writing(path) as draft, draft.open("wb") as file:
            file.write(struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text)
            if self._size:
                file.writelines([struct.pack("<I4s", self._size, b"BIN"), *self._chunks])


def within(owner: Json, *keys: str) -> Json:
    """The object at the end of a path, made if need be."""
    for key in keys:
        owner = owner.setdefault(key, {})
    return owner


def put(owner: Json, path: str, value: Any) -> None:
    *parents, key = path.split(".")
    within(owner, *parents)[key] = value
