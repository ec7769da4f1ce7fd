"""NIfTI volumes and GIFTI surfaces and values, gzipped or not, through nibabel."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.components.mesh import Mesh
from ecsgl.components.volume import Volume
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, reading
from ecsgl.core.parts import Array
from ecsgl.formats.model import Node
from ecsgl.formats.surface import surface

MAX_VOXELS = 2**32
_BEST_GZIP_RATIO = 1032
_SHAPE_INTENTS = ("pointset", "triangle")


def load_volume(path: PathLike, **settings: Any) -> Volume:
    """A NIfTI file, with its affine. `settings` are those of `Volume`, such as `palette`."""
    with reading(path, "a NIfTI volume") as file:
        voxels, affine = _voxels(file)
        volume = Volume(voxels, affine)
    for name, value in settings.items():  # Out here, so that an error does not blame the file.
        setattr(volume, name, value)
    return volume


def load_values(path: PathLike) -> Array:
    """The values in a GIFTI file, for an `Overlay`: (vertices,) or (times, vertices)."""
    with reading(path, "GIFTI values") as file:
        arrays = _gifti(file)
        nodes = arrays.pop("node index", None)
        steps = [
            step
            for intent, found in arrays.items()
            if intent not in _SHAPE_INTENTS
            for array in found
            for step in array.reshape(len(array), -1).T
        ]
        if not steps:
            raise BadValueError("It holds no values. If it is a surface, use ecsgl.load.")
        if nodes is not None:
            raise BadValueError("It is sparse: it does not say how many vertices there are.")
        return np.stack(steps) if len(steps) > 1 else np.array(steps[0])


def read_nifti(path: Path) -> Node:
    return Node((Volume(*_voxels(path)),))


def read_gifti(path: Path) -> Node:
    arrays = _gifti(path)
    if "pointset" not in arrays:
        raise BadValueError("It holds no surface. For values at vertices, use ecsgl.load_values.")
    faces = arrays.get("triangle", [None])[0]
    meshes = [Mesh(positions, faces) for positions in arrays["pointset"]]
    first, material = surface(meshes[0]).components
    return Node((first if len(meshes) == 1 else Mesh.series(meshes), material))


def _voxels(path: Path) -> tuple[Array, Array]:
    nibabel = require("nibabel", "brain")
    # From a stream, since given a name, nibabel rewrites the letter case of its suffix.
    with nibabel.openers.Opener(path) as file:
        second = nibabel.Nifti2Header.may_contain_header(file.read(540))
        file.seek(0)
        image = (nibabel.Nifti2Image if second else nibabel.Nifti1Image).from_stream(file.fobj)
        return _read(image, path), image.affine


def _read(image: Any, path: Path) -> Array:
    shape, dtype = image.shape, image.get_data_dtype()
    room = path.stat().st_size * (_BEST_GZIP_RATIO if path.suffix.lower() == ".gz" else 1)
    if math.prod(shape) * dtype.itemsize > room or math.prod(shape) > MAX_VOXELS:
        raise BadValueError(
            f"Its header claims {'x'.join(map(str, shape))} voxels: more than the file can hold, "
            f"or than the limit of {MAX_VOXELS:,}."
        )
    if dtype.kind not in "biuf":
        raise BadValueError(f"Its voxels are {dtype}, but a Volume has one real number in each.")
    voxels = np.asarray(image.dataobj)
    if voxels.dtype.kind == "f" != dtype.kind:  # Scaled integers do not need 64 bits.
        voxels = voxels.astype(np.float32)
    space = (*shape, 1, 1)[:3]
    return voxels.reshape(space if math.prod(shape[3:]) == 1 else (*space, -1))


def _gifti(path: Path) -> dict[str, list[Array]]:
    """The arrays, by what they are for."""
    nibabel = require("nibabel", "brain")
    with nibabel.openers.Opener(path) as file:  # From bytes, it reads no other file.
        image = nibabel.GiftiImage.from_bytes(file.read())
    arrays: dict[str, list[Array]] = {}
    for array in image.darrays:
        arrays.setdefault(nibabel.nifti1.intent_codes.label[array.intent], []).append(array.data)
    return arrays
