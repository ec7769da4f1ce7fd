"""The box of each drawable, and the sphere that it makes around each entity in the world."""

from __future__ import annotations

from collections import deque

import numpy as np

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core import checks
from ecsgl.ecs.tracked import held_by
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, distinct, gather, grown, merge
from ecsgl.render.features.two_d.sprites import Sprites
from ecsgl.render.scene.batch_keys import LAYER_NUMBERS, BatchKeys, Looks
from ecsgl.world.transforms.propagation import GlobalTransforms


class Bounds:
    """Changes are noted at once, and worked out in `refresh`, which runs users' code."""

    def __init__(self, looks: Looks) -> None:
        """`looks` are those of the drawables."""
        self._looks, self._links = looks, looks.links
        self.boxes = np.zeros((1, 2, 3))  # By link.
        self.known = np.ones(1, bool)  # By link. Those that are not known are never culled.
        # By link: whether a user's `build` may bring materials that no one has seen yet.
        self.unforeseen = np.zeros(1, bool)
        self.unknown = 0  # How many links in use are not known.
        self.spheres = np.zeros((4, 0))  # x, y, z and radius, by slot.
        # From the entity's origin to that centre. It is empty for as long as all are zero.
        self._offsets = np.zeros((0, 3))
        self._posed, self._posed_boxes = np.zeros(0, bool), np.zeros((0, 2, 3))  # By slot.
        self._stale_links = self._reshaped = self._moved = NO_ROWS
        self.serial = 0  # Rises whenever spheres change.
        self._history: deque[Rows] = deque(maxlen=8)

    def reserve(self, capacity: int) -> None:
        self._offsets = grown(self._offsets, capacity if len(self._offsets) else 0)
        self.spheres = np.ascontiguousarray(grown(self.spheres.T, capacity).T)

    def pose(self, slots: Rows, boxes: Floats | None) -> None:
        """Give ascending slots boxes of their own, or with None, their drawables' again."""
        self._posed = grown(self._posed, self.spheres.shape[1])
        self._posed_boxes = grown(self._posed_boxes, self.spheres.shape[1])
        self._posed[slots] = boxes is not None
        self._posed_boxes[slots] = 0 if boxes is None else boxes
        self.note(reshaped=slots)

    def boxes_of(self, slots: Rows) -> Floats:
        """Each in its entity's own space."""
        boxes = gather(self.boxes, self._links.of[slots].astype(np.intp))
        if len(self._posed):
            self._posed = grown(self._posed, self.spheres.shape[1])
            posed = self._posed[slots]
            boxes[posed] = self._posed_boxes[slots[posed]]
        return boxes

    def note(
        self, *, links: Rows = NO_ROWS, reshaped: Rows = NO_ROWS, moved: Rows = NO_ROWS
    ) -> None:
        self._stale_links = merge(self._stale_links, links)
        self._reshaped, self._moved = merge(self._reshaped, reshaped), merge(self._moved, moved)

    def refresh(self, matrix: GlobalTransforms, bins: BatchKeys, sprites: Sprites) -> bool:
        """Bring the spheres up to date. True if a drawable has another box."""
        resized = len(self._stale_links) > 0 and self._measure(self._stale_links)
        self._stale_links = NO_ROWS
        if not (len(self._reshaped) or len(self._moved)):
            return resized
        with np.errstate(all="ignore"):
            if len(self._reshaped):
                self._reshape(self._reshaped, matrix, bins, sprites)
            self._centre(moved := merge(self._moved, self._reshaped), matrix, bins)
        self._history.append(moved)
        self.serial += 1
        self._reshaped = self._moved = NO_ROWS
        return resized

    def _reshape(
        self, slots: Rows, matrix: GlobalTransforms, bins: BatchKeys, sprites: Sprites
    ) -> None:
        index, boxes = as_index(slots), self.boxes_of(slots)
        sprites.fill_boxes(slots, boxes)
        if bins.reach.any():
            reach = np.nan_to_num(bins.reach[bins.of[index]], posinf=0)
            boxes += reach[:, None, None] * np.array([[-1], [1]])
        offsets, radii = spheres_around(boxes, gather(matrix.bases, index))
        if len(self._offsets) or offsets.any():
            self._offsets = grown(self._offsets, self.spheres.shape[1])
            self._offsets[index] = offsets
        self.spheres[3, index] = np.where(radii < _HUGE, radii, np.nan)

    def _centre(self, slots: Rows, matrix: GlobalTransforms, bins: BatchKeys) -> None:
        index = as_index(slots)
        centres = gather(matrix.origins, index)
        if len(self._offsets):
            centres = centres + gather(self._offsets, index)
        if not -_HUGE < centres.min() <= centres.max() < _HUGE:
            ordered = np.isin(bins.layer[bins.of[index]], _ANY_Z)  # Their z is only an order.
            lost = ~(abs(centres) < _HUGE)
            # NaN fails every test of the cull, so these are not drawn.
            centres = np.where(lost, np.nan, centres)
            centres[ordered & lost[:, 2] & ~np.isnan(matrix.origins[index, 2]), 2] = 0
        for axis, column in zip(self.spheres, centres.T, strict=False):
            axis[index] = column

    def changed_since(self, serial: int, most: int) -> Rows | None:
        """The slots whose spheres have changed. None if they are too many, or it is long ago."""
        behind = self.serial - serial
        recent = list(self._history)[len(self._history) - behind :]
        if behind > len(self._history) or sum(map(len, recent)) > most:
            return None
        return merge(*recent)

    def _measure(self, links: Rows) -> bool:
        """Once for each look: thousands of equal meshes may be new at once."""
        numbers, which = np.unique(self._looks.of_link[links], return_inverse=True)
        looks = map(self._looks.numbers.keys.__getitem__, numbers.tolist())
        drawables = [look and look[0] for look in looks]
        measured = list(map(_box, drawables))
        self.unforeseen = grown(self.unforeseen, len(self._links.components))
        self.unforeseen[links] = np.array(list(map(_is_unforeseen, drawables)))[which]
        self.boxes = grown(self.boxes, len(self._links.components))
        self.known = grown(self.known, len(self._links.components), True)
        known = np.array([box is not None for box in measured])[which]
        boxes = np.array([_NOTHING if box is None else box for box in measured])[which]
        changed = (self.boxes[links] != boxes).any(axis=(1, 2)) | (self.known[links] != known)
        self.unknown += int(self.known[links].sum() - known.sum())
        self.boxes[links], self.known[links] = boxes, known
        users = distinct(self._links.users_of(links[changed].tolist()))
        self.note(reshaped=users)
        return len(users) > 0


_HUGE = 1e37  # The GPU's floats end soon after.
_NOTHING = np.zeros((2, 3))
_ANY_Z = LAYER_NUMBERS["canvas"], LAYER_NUMBERS["hud"]


def _box(drawable: Drawable | None) -> linalg.Box | None:
    if drawable is None:
        return _NOTHING
    try:
        box = drawable.bounds
    except RecursionError:  # It contains itself, which resolving it reports.
        return None
    return box if box is None else checks.numbers(f"{type(drawable).__name__}.bounds", box, (2, 3))


def _is_unforeseen(drawable: Drawable | None) -> bool:
    return drawable is not None and any(
        isinstance(one, Drawable)
        and one.depends_on
        and not one.build.__module__.startswith("ecsgl.")
        for one in (() if type(drawable) is Mesh else held_by(drawable))
    )


def spheres_around(boxes: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    """Where the boxes' centres lie from the matrices' origins, and radii that hold under shear."""
    basis = matrices[..., :3]
    lows, highs = boxes[..., 0, :], boxes[..., 1, :]
    centres, halves = (lows + highs) / 2, (highs - lows) / 2
    x, y, z = np.moveaxis(basis * halves[..., None, :], -1, 0)

    def dot(a: Floats, b: Floats) -> Floats:
        return np.abs(np.einsum("ni,ni->n", a, b))  # type: ignore[no-any-return]

    squares = dot(x, x) + dot(y, y) + dot(z, z) + 2 * (dot(x, y) + dot(y, z) + dot(z, x))
    offsets = np.einsum("nij,nj->ni", basis, np.broadcast_to(centres, (len(basis), 3)))
    return offsets, np.sqrt(squares)
