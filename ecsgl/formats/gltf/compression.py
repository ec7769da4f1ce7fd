"""Draco meshes and meshopt buffer views, which libraries decode."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.ecs.parts import Array
from ecsgl.formats.gltf.entries import Entry

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_WIDENED = {1: np.int8, 3: np.int16, 4: np.uint16}  # By DracoPy, of Draco's data types.


def decode_meshopt(
    packed: Entry, data: memoryview, spend: Callable[[int, Entry], None]
) -> memoryview:
    """The plain bytes of a buffer view."""
    meshopt = require("meshopt", "compressed")
    count, stride = packed.get("count", checks.count), packed.get("byteStride", checks.count)
    mode, filter = packed.get("mode", checks.text), packed.get("filter", checks.text, None)
    spend(count * stride, packed)
    try:
        plain = meshopt.decode_gltf_buffer(bytes(data), count, stride, mode, filter)
    except Exception as error:
        raise _damaged(packed, error) from None
    return memoryview(plain.tobytes())


def needs_draco(primitive: Entry) -> bool:
    """Whether it is packed, and lacks a plain copy of any attribute."""
    attributes = primitive.child("attributes")
    keys = attributes.members if DRACO in primitive.extensions else ()
    return any("bufferView" not in attributes.follow(key, "accessors") for key in keys)


def decode_draco(primitive: Entry, data: memoryview) -> dict[Entry, Array]:
    """What each of its accessors holds."""
    draco, packed = require("DracoPy", "compressed"), primitive.extension(DRACO)
    try:
        mesh = draco.decode(bytes(data))
    except Exception as error:
        raise _damaged(packed, error) from None
    arrays, numbers = {}, packed.child("attributes")
    for key in numbers.members.keys() & primitive.child("attributes").members:
        if (found := mesh.get_attribute_by_unique_id(numbers.get(key, checks.count))) is None:
            raise BadValueError(f"It is inconsistent: {numbers.where}.{key} is not in its data.")
        arrays[primitive.child("attributes").follow(key, "accessors")] = _as_stored(found)
    if "indices" in primitive and hasattr(mesh, "faces"):
        faces = np.asarray(mesh.faces, np.uint32)
        arrays[primitive.follow("indices", "accessors")] = faces.reshape(-1, 1)
    return arrays


def _as_stored(attribute: dict[str, Any]) -> Array:
    """A fraction's scale is that of its type. Signed ones come as floats, at times as fractions."""
    data: Array = attribute["data"]
    dtype = _WIDENED.get(attribute["data_type"])
    return data.astype(dtype) if dtype and (data.dtype.kind == "u" or abs(data).max() > 1) else data


def _damaged(packed: Entry, error: Exception) -> BadValueError:
    return BadValueError(f"The data of {packed.where} is cut short or damaged: {error}")
