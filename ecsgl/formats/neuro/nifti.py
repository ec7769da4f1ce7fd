"""NIfTI volumes, gzipped or not, through nibabel."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.components.scientific.volume import Volume
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, reading
from ecsgl.ecs.parts import Array
from ecsgl.formats.model import Node
from ecsgl.formats.neuro.intents import CIFTI, NOT_SCALAR

MAX_VOXELS = 2**32
_BEST_GZIP_RATIO = 1032


def load_volume(path: PathLike, **settings: Any) -> Volume:
    """A NIfTI file, with its affine. `settings` are those of `Volume`, such as `palette`."""
    with reading(path, "a NIfTI volume") as file:
        voxels, affine = _voxels(file)
        volume = Volume(voxels, affine, anatomical=True)
    for name, value in settings.items():  # Out here, so that an error does not blame the file.
        setattr(volume, name, value)
    return volume


def read_nifti(path: Path) -> Node:
    return Node((Volume(*_voxels(path), anatomical=True),))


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
    _check_scalar(image)
    voxels, stored = np.asarray(image.dataobj), image.dataobj
    # Scaled short integers do not need 64 bits, unless they are scaled to far from zero.
    slope, offset = abs(stored.slope), abs(stored.inter)
    if dtype.itemsize <= 2 and voxels.dtype.kind == "f" and offset / 2**17 < slope < 1e30:
        voxels = voxels.astype(np.float32)
    space = (*shape, 1, 1)[:3]
    return voxels.reshape(space if math.prod(shape[3:]) == 1 else (*space, -1))


def _check_scalar(image: Any) -> None:
    """Refuse all but one real number for each voxel and time."""
    shape, dtype, intent = image.shape, image.get_data_dtype(), int(image.header["intent_code"])
    if intent in CIFTI:
        raise BadValueError(
            "It is a CIFTI file: a table of brain locations, and no grid of voxels. Split it with "
            "`wb_command -cifti-separate`, or read it with nibabel and give Overlay the values."
        )
    if dtype.names:
        held, wanted = "colours", "one channel, such as voxels['G']"
    elif dtype.kind == "c":
        held, wanted = "complex numbers", "abs(voxels) or numpy.angle(voxels)"
    elif math.prod(shape[4:]) > 1 or (intent in NOT_SCALAR and math.prod(shape[3:]) > 1):
        held = f"{NOT_SCALAR.get(intent, 'arrays')} (its shape is {'x'.join(map(str, shape))})"
        wanted = "one component, such as voxels[..., 0], or a magnitude"
    else:
        return
    raise BadValueError(
        f"Its voxels are {held}, but a Volume has one real number in each. "
        f"Read it with nibabel, and give Volume(voxels, affine) {wanted}."
    )
