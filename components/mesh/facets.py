"""Drawing a mesh of flat faces with fewer vertices: 8 or so for a cube, in place of 24.

Such a mesh repeats each corner once for each face, only to give it another normal. But a pixel can
take its normal from the last vertex of its triangle alone, so the other two may be anyone's.
"""

import numpy as np

from ecsgl.ecs.parts import Array

MOST_TRIANGLES = 256  # The search is plain Python, and it is small meshes that come in thousands.


def lean_triangles(positions: Array, normals: Array, triangles: Array) -> Array | None:
    """The same triangles in the same order. None if they are not flat, or little would be saved."""
    if not 0 < len(triangles) <= MOST_TRIANGLES or np.ptp(normals[triangles], axis=1).max() > 1e-6:
        return None
    places = list(map(tuple, positions.tolist()))
    uses = np.bincount(triangles.ravel()).tolist()
    stand_ins: dict[tuple[float, ...], int] = {}
    lasts: set[int] = set()
    turned = []
    for own in triangles.tolist():
        last = max(own, key=lambda i: (i in lasts, uses[i], places[i] not in stand_ins))
        lasts.add(last)
        stand_ins.setdefault(places[last], last)
        at = own.index(last)
        turned.append((own[at - 2], own[at - 1], last))
    lean = np.array(
        [(*(stand_ins.setdefault(places[i], i) for i in row[:2]), row[2]) for row in turned],
        np.uint32,
    )
    return lean if len(set(lean.ravel().tolist())) < 0.7 * len(positions) else None
