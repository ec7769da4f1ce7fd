"""Where entities are in the simulation, through their parents. It needs no app."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.components.spatial.transform import Transform, basis_of
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.world.store import Store


def slots_of(store: Store, entities: Rows) -> Rows:
    """-1 for those that do not exist."""
    return np.array([store.slot_of.get(entity, -1) for entity in entities.tolist()], np.intp)


def ancestry(store: Store, slots: Rows) -> Iterator[tuple[Rows, Rows]]:
    """The slots, then their parents, and so on, each with the rows of `slots` that it is for."""
    links, rows = store.links["parent"], np.arange(len(slots))
    while len(rows):
        yield rows, slots
        numbers = links.of[slots]
        distinct, which = np.unique(numbers[numbers != 0], return_inverse=True)
        parents = np.array([links.components[number].entity for number in distinct], np.intp)
        rows, slots = rows[numbers != 0], slots_of(store, parents)[which]


def matrices_of(store: Store, slots: Rows) -> Floats:
    """(n, 3, 4), from each entity's space to the world."""
    position, rotation, scale = store.table(Transform).arrays
    matrices = np.empty((len(slots), 3, 4))
    with np.errstate(all="ignore"):
        for depth, (rows, own) in enumerate(ancestry(store, slots)):
            local = np.dstack([basis_of(rotation[own], scale[own]), position[own]])
            matrices[rows] = linalg.compose(local, matrices[rows]) if depth else local
    return matrices
