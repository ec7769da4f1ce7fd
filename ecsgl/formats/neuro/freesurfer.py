"""FreeSurfer's surfaces, curvature and annotations. They are known by content, not by suffix."""

from __future__ import annotations

import struct
import warnings
from pathlib import Path

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.palette import Palette
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.ecs.parts import Array
from ecsgl.formats.model import Node
from ecsgl.formats.surface import surface

_TRIANGLES, _VALUES = b"\xff\xff\xfe", b"\xff\xff\xff"
_HEAD = 4096


def is_surface(path: Path) -> bool:
    return _head(path).startswith(_TRIANGLES)


def is_curvature(path: Path) -> bool:
    return _head(path).startswith(_VALUES)


def read_surface(path: Path) -> Node:
    """In the scanner's space, like the subject's volumes, if the file says where that is."""
    *_, rest = _head(path).split(b"\n", 2)
    _check_room(path, 12 * sum(struct.unpack(">II", rest[:8])))
    with warnings.catch_warnings(action="ignore"):  # Of a file that does not say so.
        read = require("nibabel", "brain").freesurfer.read_geometry
        positions, faces, volume = read(path, read_metadata=True)
    placed = volume and volume["valid"].startswith("1") and list(volume["head"]) != [2, 1, 20]
    return surface(Mesh(positions + (volume["cras"] if placed else 0), faces))


def read_curvature(path: Path) -> Array:
    """Or thickness, or any other value at each vertex."""
    _check_room(path, 15 + 4 * struct.unpack_from(">I", _head(path), 3)[0])
    values: Array = require("nibabel", "brain").freesurfer.read_morph_data(path)
    return values.astype(np.float32)


def read_annotation(path: Path) -> tuple[Array, Palette]:
    """A vertex that has no label gets -1."""
    _check_room(path, 8 * struct.unpack_from(">I", _head(path))[0])
    read = require("nibabel", "brain").freesurfer.read_annot
    codes, table, names = read(path, orig_ids=True)
    if names:  # nibabel makes up the last colour if it is not all there.
        last = bytes(names[-1]) + b"\0"
        _check_room(
            path, path.read_bytes().rfind(struct.pack(">I", len(last)) + last) + len(last) + 20
        )
    rows = {code: row for row, code in reversed(list(enumerate(table[:, 4].tolist()))) if code}
    distinct, which = np.unique(codes, return_inverse=True)
    labels = np.array([rows.get(code, -1) for code in distinct.tolist()], np.int32)[which]
    listed = np.flatnonzero(table.any(axis=1)).tolist()  # nibabel's names leave out any gaps.
    listed = listed if len(listed) == len(names) else list(range(len(names)))
    colors = {row: table[row, :3] / 255 for row in listed}
    texts = (bytes(name).decode(errors="replace") for name in names)
    return labels, Palette.labels(colors, dict(zip(listed, texts, strict=True)))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _check_room(path: Path, claimed: int) -> None:
    if claimed > (size := path.stat().st_size):
        raise BadValueError(f"It is cut short: it has {size:,} bytes, and needs {claimed:,}.")
