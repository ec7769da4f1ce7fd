"""Values and labels at the vertices of a surface, from any kind of file that holds them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.scientific.palette import Palette
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.neuro import freesurfer, gifti, nifti
from ecsgl.formats.neuro.images import is_nibabels, opened


def load_values(path: Any) -> Array:
    """Values for an `Overlay`, as (vertices,) or (times, vertices): from GIFTI, from FreeSurfer's
    curvature, annotations or MGH, or from an image of nibabel's."""
    with opened(path, "values at vertices") as source:
        kind = _kind(source)
        if kind == "annotation":
            return freesurfer.read_annotation(source)[0]
        if kind == "curvature":
            return freesurfer.read_curvature(source)
        if kind == "gifti":
            return gifti.values_of(gifti.image_of(source))
        voxels, _ = nifti.voxels_of(source)
        if sum(side > 1 for side in voxels.shape[:3]) > 1:
            raise BadValueError("It holds a grid of voxels. Use ecsgl.load_volume.")
        return np.array(voxels.reshape(-1, *voxels.shape[3:]).T, voxels.dtype.newbyteorder("="))


def load_labels(path: Any) -> tuple[Array, Palette]:
    """Each vertex's label, and a palette with their colours and names: from a FreeSurfer
    annotation, in which -1 stands for none, or from GIFTI."""
    with opened(path, "labels at vertices") as source:
        if (kind := _kind(source)) == "annotation":
            return freesurfer.read_annotation(source)
        if kind != "gifti" or not (image := gifti.image_of(source)).labeltable.labels:
            raise BadValueError("It has no table of labels. For its values, use ecsgl.load_values.")
        table, spare = image.labeltable.labels, Palette("glasbey").colors
        colors = {
            one.key: spare[one.key % len(spare)] if None in one.rgba[:3] else _rgba(*one.rgba)
            for one in table
        }
        names = {one.key: getattr(one, "label", None) or str(one.key) for one in table}
        return gifti.values_of(image), Palette.labels(colors, names)


def _rgba(red: float, green: float, blue: float, alpha: float | None) -> tuple[float, ...]:
    return red, green, blue, 1.0 if alpha is None else alpha


def _kind(source: Any) -> str:
    if is_nibabels(source):
        return "gifti" if hasattr(source, "darrays") else "voxels"
    if (name := source.name.lower()).endswith(".annot"):
        return "annotation"
    if name.endswith(nifti.SUFFIXES):
        return "voxels"
    if freesurfer.is_surface(source):
        raise BadValueError("It holds a surface. Use ecsgl.load.")
    return "curvature" if freesurfer.is_curvature(source) else "gifti"
