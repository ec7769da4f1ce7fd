"""Accessors as arrays: of any type and stride, normalised or not, and sparse."""

from __future__ import annotations

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.gltf.compression import DRACO, decode_draco
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry

_UNSIGNED = {5121: "u1", 5123: "<u2", 5125: "<u4"}
COMPONENTS = {5120: "i1", 5122: "<i2", 5126: "<f4", **_UNSIGNED}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._arrays: dict[Entry, Array] = {}

    def read(self, owner: Entry, key: str, *types: str, unit: bool = False) -> Array:
        """(count, width), of the accessor that a member names. Do not write to it.

        `unit` says that integers can only mean fractions there, whatever the accessor says.
        """
        entry = owner.follow(key, "accessors")
        if (kind := entry.get("type", checks.text)) not in types:
            raise BadValueError(
                f"{owner.where}.{key} must be {' or '.join(types)}, but {entry.where} is {kind}."
            )
        if entry not in self._arrays:
            self._keep(entry, self._decode(entry, WIDTHS[kind]))
        return _fractions(self._arrays[entry]) if unit else self._arrays[entry]

    def unpack(self, primitive: Entry) -> None:
        """Fill the accessors of a Draco primitive, until another that shares them is unpacked."""
        view = primitive.extension(DRACO).follow("bufferView", "bufferViews")
        for entry, array in decode_draco(primitive, self._container.view(view)).items():
            self._container.spend(4 * array.size, entry)
            if array.shape[1] != entry.option("type", WIDTHS):
                raise BadValueError(f"It is inconsistent: {entry.where} is unlike its Draco data.")
            self._keep(entry, array)

    def _keep(self, entry: Entry, array: Array) -> None:
        normalized = entry.get("normalized", checks.flag, False)
        self._arrays[entry] = _fractions(array) if normalized else array

    def _decode(self, entry: Entry, width: int) -> Array:
        count = entry.get("count", checks.count)
        dtype = entry.option("componentType", COMPONENTS)
        stored = self._rows(entry, dtype, count, width) if "bufferView" in entry else None
        self._container.spend(4 * count * width, entry)
        array = np.zeros((count, width), dtype) if stored is None else stored
        if "sparse" in entry:
            sparse = entry.child("sparse")
            count, indices = sparse.get("count", checks.count), sparse.child("indices")
            rows = self._rows(indices, indices.option("componentType", _UNSIGNED), count, 1)[:, 0]
            if count and rows.max() >= len(array):
                raise BadValueError(f"{sparse.where} sets row {rows.max():,} of {len(array):,}.")
            array = array if stored is None else array.copy()
            array[rows] = self._rows(sparse.child("values"), dtype, count, width)
        return array

    def _rows(self, entry: Entry, dtype: str, count: int, width: int) -> Array:
        view, size = entry.follow("bufferView", "bufferViews"), np.dtype(dtype).itemsize
        data, start = self._container.view(view), entry.get("byteOffset", checks.count, 0)
        stride = view.get("byteStride", checks.count, 0) or size * width
        if stride < size * width:
            raise BadValueError(f"{view.where}.byteStride is less than a row of {entry.where}.")
        if not count:
            return np.empty((0, width), dtype)
        if (end := start + stride * (count - 1) + size * width) > len(data):
            raise BadValueError(
                f"It is inconsistent: the {count:,} rows of {entry.where} end at byte {end:,}, "
                f"but {view.where} has {len(data):,}."
            )
        return np.ndarray((count, width), dtype, data, start, (stride, size))


def _fractions(array: Array) -> Array:
    if array.dtype.kind == "f":
        return array
    fractions: Array = np.maximum(array / np.float32(np.iinfo(array.dtype).max), -1)
    return fractions
