"""A sprite's quad, from its columns."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, gather
from ecsgl.world.store import Store


def sprite_quads(store: Store, slots: Rows, whole: Floats) -> Floats:
    """Left, bottom, right and top in the entity's space, then in the pixels of its image.

    `whole` has the sizes of the images.
    """
    size, anchor, flip_x, flip_y, region, sheet, frame = (
        gather(array, slots) for array in store.table(Sprite).arrays[:7]
    )
    corner = np.minimum(region[:, :2], whole)
    cell = np.minimum(np.where(region[:, 2:] > 0, region[:, 2:], whole), whole - corner) / sheet
    row, column = np.divmod(_frames(store, slots, frame, sheet.prod(axis=1)), sheet[:, 0])
    corner += cell * np.column_stack([column, row])
    scale = np.nan_to_num(size / cell)
    size = cell * np.where(scale > 0, scale, np.where(scale[:, ::-1] > 0, scale[:, ::-1], 1))
    low = -anchor * size
    first, last = corner + cell * (0, 1), corner + cell * (1, 0)  # Images run downwards.
    flips = np.column_stack([flip_x, flip_y])
    return np.hstack([low, low + size, np.where(flips, last, first), np.where(flips, first, last)])


def sprite_borders(store: Store, slots: Rows) -> Floats:
    """Left, bottom, right and top, as they are drawn: a flip takes them along."""
    _, _, flip_x, flip_y, *_, border = store.table(Sprite).arrays
    own = gather(border, slots).astype(np.float32)[:, [0, 3, 2, 1]]
    flips = np.tile(np.column_stack([flip_x[slots], flip_y[slots]]), 2)
    return np.ascontiguousarray(np.where(flips, np.roll(own, 2, axis=1), own))


def _frames(store: Store, slots: Rows, frames: Floats, total: Floats) -> Floats:
    """A flipbook's frame counts from the sprite's own."""
    books = store.table(cast(Any, Flipbook))
    first, count, fps, loop, time = (gather(array, slots) for array in books.arrays)
    count = np.maximum(np.where(count > 0, count, total - first), 1)
    passed = np.nan_to_num(np.floor(time * fps + 1e-6))
    within = np.where(loop, passed % count, passed.clip(0, count - 1))
    shown: Floats = (frames + first + within) % total
    return shown
