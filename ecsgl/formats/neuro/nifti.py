"""Volumes through nibabel: NIfTI and MGH, gzipped or not, and its images in memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ecsgl.components.scientific.volume import Volume
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.ecs.parts import Array
from ecsgl.formats.model import Node
from ecsgl.formats.neuro.images import is_nibabels, opened
from ecsgl.formats.neuro.intents import CIFTI, NOT_SCALAR

MAX_VOXELS = 2**32
_MGH = (".mgh", ".mgz", ".mgh.gz")
SUFFIXES = (".nii", ".nii.gz", *_MGH)
_BEST_GZIP_RATIO = 1032


def load_volume(path: Any, **settings: Any) -> Volume:
    """A NIfTI or MGZ file, or an image of nibabel's, with its affine.

    `settings` are those of `Volume`, such as `palette`."""
    with opened(path, "a NIfTI or MGZ volume") as file:
        voxels, affine = voxels_of(file)
        volume = Volume(voxels, affine, anatomical=True)
    for name, value in settings.items():  # Out here, so that an error does not blame the file.
        setattr(volume, name, value)
    return volume


def read_nifti(path: Any) -> Node:
    return Node((Volume(*voxels_of(path), anatomical=True),))


def voxels_of(path: Any) -> tuple[Array, Array]:
    if is_nibabels(path):
        if not hasattr(path, "affine"):
            raise BadValueError(f"A {type(path).__name__} is no grid of voxels. Try ecsgl.load.")
        return _read(path), path.affine
    nibabel = require("nibabel", "brain")
    # From a stream, since given a name, nibabel rewrites the letter case of its suffix.
    with nibabel.openers.ImageOpener(path) as file:
        second = nibabel.Nifti2Header.may_contain_header(file.read(540))
        file.seek(0)
        cls = nibabel.Nifti2Image if second else nibabel.Nifti1Image
        cls = nibabel.MGHImage if path.name.lower().endswith(_MGH) else cls
        image, packed = cls.from_stream(file.fobj), path.suffix.lower() in (".gz", ".mgz")
        return _read(image, path.stat().st_size * (_BEST_GZIP_RATIO if packed else 1)), image.affine


def _read(image: Any, room: float = math.inf) -> Array:
    shape, dtype = tuple(map(int, image.shape)), image.get_data_dtype()
    if math.prod(shape) * dtype.itemsize > room or math.prod(shape) > MAX_VOXELS:
        raise BadValueError(
            f"Its header claims {'x'.join(map(str, shape))} voxels: more than the file can hold, "
            f"or than the limit of {MAX_VOXELS:,}."
        )
    _check_scalar(image)
    voxels, stored = np.asarray(image.dataobj), image.dataobj
    # Scaled short integers do not need 64 bits, unless they are scaled to far from zero.
    slope, offset = abs(getattr(stored, "slope", 0)), abs(getattr(stored, "inter", 0))
    if dtype.itemsize <= 2 and voxels.dtype.kind == "f" and offset / 2**17 < slope < 1e30:
        voxels = voxels.astype(np.float32)
    space = (*shape, 1, 1)[:3]
    return voxels.reshape(space if math.prod(shape[3:]) == 1 else (*space, -1))


def _check_scalar(image: Any) -> None:
    """Refuse all but one real number, or a colour, for each voxel and time."""
    shape, dtype, header = image.shape, image.get_data_dtype(), image.header
    intent = int(header["intent_code"]) if hasattr(header, "get_intent") else 0
    if intent in CIFTI:
        raise BadValueError(
            "It is a CIFTI file: a table of brain locations, and no grid of voxels. Split it with "
            "`wb_command -cifti-separate`, or read it with nibabel and give Overlay the values."
        )
    if dtype.kind == "c":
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
