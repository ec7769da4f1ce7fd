"""GIFTI surfaces and values, gzipped or not, through nibabel."""

from __future__ import annotations

import base64
import math
import zlib
from typing import Any

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.ecs.parts import Array
from ecsgl.formats.content import ALLOWANCE, EXPANSION, EXPANSION_LIMIT
from ecsgl.formats.model import Node
from ecsgl.formats.neuro.images import is_nibabels
from ecsgl.formats.neuro.intents import NOT_SCALAR
from ecsgl.formats.surface import plain

_POINTS, _TRIANGLES, _NODES = 1008, 1009, 2002  # Intent codes.
_PIECE = 2**20  # Bytes that are unpacked at a time.


def values_of(image: Any) -> Array:
    arrays = _arrays(image)
    nodes = arrays.pop(_NODES, None)
    steps: list[Array] = []
    others: list[str] = []
    for intent, found in arrays.items():
        for array in found if intent not in (_POINTS, _TRIANGLES) else ():
            if held := _not_scalar(intent, array):
                others.append(f"{held} (of shape {'x'.join(map(str, array.shape))})")
            else:
                steps += list(array.reshape(len(array), -1).T)
    if others and not steps:
        raise BadValueError(
            f"It holds {others[0]}, but an Overlay has one real number at each vertex. Read "
            "it with nibabel, and give Overlay one component or a magnitude, or give colours "
            "to Mesh.colors."
        )
    if not steps:
        raise BadValueError("It holds no values. If it is a surface, use ecsgl.load.")
    if nodes is not None:
        raise BadValueError("It is sparse: it does not say how many vertices there are.")
    return np.stack(steps) if len(steps) > 1 else np.array(steps[0])


def _not_scalar(intent: int, array: Array) -> str | None:
    """What an array holds, unless that is one real number for each vertex and time."""
    if intent in NOT_SCALAR or array.dtype.names:
        return NOT_SCALAR.get(intent, "colours")
    if array.dtype.kind == "c":
        return "complex numbers"
    return "arrays" if sum(side > 1 for side in array.shape[1:]) > 1 else None


def read_gifti(source: Any) -> Node:
    arrays = _arrays(image_of(source))
    if _POINTS not in arrays:
        raise BadValueError("It holds no surface. For values at vertices, use ecsgl.load_values.")
    faces = arrays.get(_TRIANGLES, [None])[0]
    meshes = [Mesh(positions, faces) for positions in arrays[_POINTS]]
    return Node((meshes[0] if len(meshes) == 1 else Mesh.series(meshes), plain(meshes[0])))


def _arrays(image: Any) -> dict[int, list[Array]]:
    """The arrays, by the code of what they are for."""
    arrays: dict[int, list[Array]] = {}
    for array in image.darrays:
        arrays.setdefault(array.intent, []).append(array.data)
    return arrays


def image_of(path: Any) -> Any:
    """That in a file, unless it is an image already."""
    if is_nibabels(path):
        return path
    nibabel = require("nibabel", "brain")
    room, text = ALLOWANCE + EXPANSION * path.stat().st_size, bytearray()
    with nibabel.openers.Opener(path) as file:
        while piece := file.read(_PIECE):
            text += piece
            if len(text) > room:
                raise BadValueError(f"Unpacked, it passes {EXPANSION_LIMIT}.")
    _check_packed_arrays(nibabel, text, room)
    return nibabel.GiftiImage.from_bytes(text)  # From bytes, it reads no other file.


def _check_packed_arrays(nibabel: Any, text: bytearray, room: int) -> None:
    """nibabel unpacks all of an array before it looks at its size."""
    from xml.etree import ElementTree

    packed, encodings = [], nibabel.gifti.util.gifti_encoding_codes.label
    for array in ElementTree.fromstring(text).findall(".//{*}DataArray"):
        if encodings[array.get("Encoding", "B64GZ")] == "B64GZ":  # That is nibabel's default.
            axes = range(int(array.attrib["Dimensionality"]))
            count = math.prod(abs(int(array.attrib[f"Dim{axis}"])) for axis in axes)
            size = count * nibabel.nifti1.data_type_codes.dtype[array.attrib["DataType"]].itemsize
            packed += [(data, size) for data in array.findall(".//{*}Data")]
    if sum(size for _, size in packed) > room:
        raise BadValueError(f"Its arrays pass {EXPANSION_LIMIT}.")
    for data, size in packed:
        stream = base64.b64decode("".join(data.itertext()))
        if len(zlib.decompressobj().decompress(stream, size + 1)) > size:
            raise BadValueError(
                f"It is inconsistent: an array holds more than the {size:,} bytes that it declares."
            )
