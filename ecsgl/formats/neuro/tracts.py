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


def read_tracts(source: Any) -> Node:
    """In millimetres, coloured by direction. The attribute "line" numbers each vertex's tract."""
    if not is_nibabels(source):
        source = require("nibabel", "brain").streamlines.load(source)
    tractogram = getattr(source, "tractogram", source)
    tracts = list(getattr(tractogram, "streamlines", tractogram))
    if not any(len(tract) > 1 for tract in tracts):
        raise BadValueError("It holds no tract of two points or more.")
    affine = getattr(tractogram, "affine_to_rasmm", None)
    if affine is not None and not np.array_equal(affine, np.eye(4)):
        tracts = [tract @ affine[:3, :3].T + affine[:3, 3] for tract in tracts]
    mesh = Mesh.polylines(tracts, colors="direction")
    for name, own in getattr(tractogram, "data_per_point", {}).items():
        if (values := np.concatenate(list(own))).shape[1] <= 4:
            mesh.attributes[name] = values[:, 0] if values.shape[1] == 1 else values
    return Node((mesh, Material(lit=False)))
