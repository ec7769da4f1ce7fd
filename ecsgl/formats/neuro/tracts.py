"""Tracts from TRK and TCK files, as one mesh of lines."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.formats.model import Node
from ecsgl.formats.neuro.images import is_nibabels
from ecsgl.maths.linalg import normalized


def read_tracts(source: Any) -> Node:
    """In millimetres, coloured by direction. The attribute "tract" numbers each vertex's tract."""
    if not is_nibabels(source):
        source = require("nibabel", "brain").streamlines.load(source)
    tractogram = getattr(source, "tractogram", source)
    tracts = list(getattr(tractogram, "streamlines", tractogram))
    lengths = np.array(list(map(len, tracts)), np.intp)
    if not (lengths > 1).any():
        raise BadValueError("It holds no tract of two points or more.")
    points, owners = np.concatenate(tracts), np.arange(len(tracts)).repeat(lengths)
    if (affine := getattr(tractogram, "affine_to_rasmm", None)) is not None:
        points = points @ affine[:3, :3].T + affine[:3, 3]
    starts = np.flatnonzero(owners[:-1] == owners[1:])
    steps, ways = points[starts + 1] - points[starts], np.zeros(points.shape)
    ways[starts] += steps
    ways[starts + 1] += steps
    attributes = {"tract": owners}
    for name, own in getattr(tractogram, "data_per_point", {}).items():
        if (values := np.concatenate(list(own))).shape[1] <= 4:
            attributes[name] = values[:, 0] if values.shape[1] == 1 else values
    faces, colors = np.column_stack([starts, starts + 1]), abs(normalized(ways)).clip(0, 1)
    return Node((Mesh(points, faces, colors=colors, attributes=attributes), Material(lit=False)))
