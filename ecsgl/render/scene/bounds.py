"""Bounding volumes: each entity's box in its own space, and its sphere in the world."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import Drawable, resolve
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.signals import RowSignal
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.ecs.tracked import held_by
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, distinct, gather, grown, merge
from ecsgl.render.scene.batch_keys import SPACES, BatchKeys
from ecsgl.render.scene.copies import Copies
from ecsgl.render.scene.tracked_array import TrackedMatrices

_HUGE = 1e37  # The GPU's floats end soon after.
_NOTHING = np.zeros((2, 3))
_ANY_Z = SPACES.index("canvas"), SPACES.index("hud")


class Bounds:
    """Changes are noted at once, and worked out in `refresh`, which runs users' code."""

    def __init__(
        self, keys: BatchKeys, matrix: TrackedMatrices, adjust: Callable[[Rows, Floats], None]
    ) -> None:
        """`adjust(slots, boxes)` overwrites the boxes of those that are not their drawables'."""
        self._keys, self._matrix, self._adjust = keys, matrix, adjust
        self._drawables = keys.roles["drawable"]
        self._boxes = np.zeros((1, 2, 3))  # By link.
        self._known = np.ones(1, bool)  # By link. Those that are not known are never culled.
        # By link: whether a user's `build` may bring materials that no one has seen yet.
        self._unforeseen = np.zeros(1, bool)
        self._spheres = np.zeros((4, 0))  # x, y, z and radius, by slot.
        # From the entity's origin to that centre. It is empty for as long as all are zero.
        self._offsets = np.zeros((0, 3))
        self._stale_links = self._reshaped = self._moved = NO_ROWS
        self._signal, self.dirty, self.copies = RowSignal(), DirtySet(), Copies()

    def reserve(self, capacity: int) -> None:
        self._offsets = grown(self._offsets, capacity if len(self._offsets) else 0)
        self._spheres = np.ascontiguousarray(grown(self._spheres.T, capacity).T)
        self.dirty.reserve(capacity)

    def track(self, slots: Rows) -> None:
        """Depend on all that culling these slots goes by."""
        self._signal.track_rows(slots)

    def spheres(self, slots: Rows) -> Floats:
        """Rows of x, y, z and radius."""
        self.track(slots)
        return self._spheres.take(slots, axis=1)

    def ascending_spheres(self, slots: Rows) -> Floats:
        """As `spheres`, but perhaps a view."""
        if isinstance(index := as_index(slots), slice):
            self.track(slots)
            return self._spheres[:, index]
        return self.spheres(slots)

    def boxes(self, slots: Rows) -> Floats:
        """Each in its entity's own space."""
        return self.copies.widen(slots, self._single_boxes(slots))

    def outer_boxes(self, slots: Rows) -> Floats:
        """As `boxes`, with room for what shaders do. NaN where that is not known."""
        boxes = self.copies.widen(slots, self._padded_boxes(slots))
        boxes[self.wild(slots) | ~self.known(slots)] = np.nan
        return boxes

    def copy_radii(self, slots: Rows) -> Floats:
        """Their radii; of those with many copies, that of the largest."""
        self.track(slots)
        radii: Floats = self._spheres[3].take(slots)
        if len(places := self.copies.among(slots)):
            own = slots[places]
            _, one = spheres_around(self._boxes[self._links(own)], self._matrix.bases[own])
            radii[places] = one * self.copies.largest(own)
        return radii

    def around(self, slots: Rows, box: linalg.Box | None = None, *, whole: bool = True) -> Floats:
        """Their spheres, worked out afresh, and perhaps for another box than their own."""
        boxes = self._padded_boxes(slots) if box is None else np.tile(box, (len(slots), 1, 1))
        self.track(slots)
        return self._placed(slots, self.copies.widen(slots, boxes, whole=whole))

    def measured(self, slots: Rows, state: State) -> Floats:
        """As `spheres`, but it builds drawables that have no bounds, and measures all copies."""
        spheres = self.spheres(slots)
        if len(places := self.copies.sampled(slots)):
            spheres[:, places] = self.around(slots[places])
        if not self._known.all():
            numbers = np.where(self.known(slots), 0, self._keys.of[slots])
            for number in np.unique(numbers[numbers != 0]).tolist():
                if (box := self._built(number, state)) is not None:
                    spheres[:, numbers == number] = self.around(slots[numbers == number], box)
        return spheres

    def known(self, slots: Rows) -> NDArray[np.bool_]:
        """Whether their drawables have bounds."""
        return self._known[self._links(slots)]

    def wild(self, slots: Rows) -> NDArray[np.bool_]:
        """Whether their shaders may move vertices any distance."""
        self.track(slots)
        wild: NDArray[np.bool_] = np.isinf(self._keys.reach)[self._keys.of.raw[slots]]
        return wild

    def unbounded(self, slots: Rows) -> Rows:
        """Those that may reach beyond their spheres."""
        self.track(slots)
        sampled = slots[self.copies.sampled(slots)]
        if self._known.all() and not self._keys.has_wild:
            return sampled
        return merge(sampled, slots.compress(self.wild(slots) | ~self.known(slots)))

    def unforeseen(self, slots: Rows) -> Rows:
        """Those whose materials are not known until they are built."""
        self.track(slots)
        return slots[self._unforeseen[self._links(slots)]] if self._unforeseen.any() else NO_ROWS

    def special(self, slots: Rows) -> Rows:
        """The places of those for which a frustum alone does not decide if, and how, they draw."""
        keys, places = self._keys, self.copies.among(slots)
        if keys.has_levels or keys.own_state.any():
            numbers = keys.of[slots]
            places = merge(
                places, (keys.sizes[numbers].any(1) | keys.own_state[numbers]).nonzero()[0]
            )
        for others in (self.unbounded(slots), self.unforeseen(slots)):
            places = merge(places, np.isin(slots, others).nonzero()[0]) if len(others) else places
        return places

    def measure(self, slot: int, state: State) -> linalg.Box | None:
        """The box of an unbounded entity, in its own space, by building it."""
        if (box := self._built(int(self._keys.of[slot]), state)) is None:
            return None
        box = self.copies.widen(np.array([slot]), box[None], whole=True)[0]
        return None if np.isnan(box).any() else box

    def note(
        self, *, links: Rows = NO_ROWS, reshaped: Rows = NO_ROWS, moved: Rows = NO_ROWS
    ) -> None:
        self._stale_links = merge(self._stale_links, links)
        self._reshaped, self._moved = merge(self._reshaped, reshaped), merge(self._moved, moved)

    def refresh(self) -> None:
        if len(self._stale_links):
            self._measure_drawables(self._stale_links)
            self._stale_links = NO_ROWS
        if not (len(self._reshaped) or len(self._moved)):
            return
        with np.errstate(all="ignore"):
            if len(self._reshaped):
                self._reshape(self._reshaped)
            self._centre(moved := merge(self._moved, self._reshaped))
        self._signal.notify_rows(moved)
        self.dirty.mark_many(as_index(moved))
        self._reshaped = self._moved = NO_ROWS

    def _links(self, slots: Rows) -> Rows:
        self.track(slots)
        return self._drawables.index.of[slots].astype(np.intp)

    def _single_boxes(self, slots: Rows) -> Floats:
        boxes = gather(self._boxes, self._links(slots))
        self._adjust(slots, boxes)
        return boxes

    def _padded_boxes(self, slots: Rows) -> Floats:
        """With room for what shaders do, where that has an end."""
        boxes, keys = self._single_boxes(slots), self._keys
        if keys.reach.any():
            reach = np.where(keys.reach < np.inf, keys.reach, 0)[keys.of.raw[slots]]
            boxes += reach[:, None, None] * np.array([[-1], [1]])
        return boxes

    def _built(self, number: int, state: State) -> linalg.Box | None:
        key = self._keys[number]
        pieces, _ = resolve(key.drawable, (key.state or state)._replace(mode="3d"))
        return linalg.union([piece.mesh.bounds for piece in pieces])

    def _placed(self, slots: Rows, boxes: Floats) -> Floats:
        with np.errstate(all="ignore"):
            offsets, radii = spheres_around(boxes, self._matrix.bases[slots])
            return np.vstack([(self._matrix.origins[slots] + offsets).T, radii])

    def _reshape(self, slots: Rows) -> None:
        index, boxes = as_index(slots), self.copies.widen(slots, self._padded_boxes(slots))
        offsets, radii = spheres_around(boxes, gather(self._matrix.bases.raw, index))
        if len(self._offsets) or offsets.any():
            self._offsets = grown(self._offsets, self._spheres.shape[1])
            self._offsets[index] = offsets
        self._spheres[3, index] = np.where(radii < _HUGE, radii, np.nan)

    def _centre(self, slots: Rows) -> None:
        index, keys = as_index(slots), self._keys
        centres = origins = gather(self._matrix.origins.raw, index)
        if len(self._offsets):
            centres = centres + gather(self._offsets, index)
        if not -_HUGE < centres.min() <= centres.max() < _HUGE:
            ordered = np.isin(keys.space[keys.of.raw[index]], _ANY_Z)  # Their z is only an order.
            lost = ~(abs(centres) < _HUGE)
            # NaN fails every test of the cull, so these are not drawn.
            centres = np.where(lost, np.nan, centres)
            centres[ordered & lost[:, 2] & ~np.isnan(origins[:, 2]), 2] = 0
        for axis, column in zip(self._spheres, centres.T, strict=False):
            axis[index] = column

    def _measure_drawables(self, links: Rows) -> None:
        """Once for each key: thousands of equal meshes may be new at once."""
        role = self._drawables
        numbers, which = np.unique(role.of_link[links], return_inverse=True)
        drawables = [key and key[0] for key in map(role.numbers.keys.__getitem__, numbers.tolist())]
        measured, count = list(map(_box, drawables)), len(role.index.components)
        self._unforeseen, self._boxes = grown(self._unforeseen, count), grown(self._boxes, count)
        self._known = grown(self._known, count, True)
        unforeseen = np.array(list(map(_is_unforeseen, drawables)))[which]
        known = np.array([box is not None for box in measured])[which]
        boxes = np.array([_NOTHING if box is None else box for box in measured])[which]
        changed = (self._boxes[links] != boxes).any(axis=(1, 2)) | (self._known[links] != known)
        changed |= self._unforeseen[links] != unforeseen
        self._boxes[links], self._known[links], self._unforeseen[links] = boxes, known, unforeseen
        self.note(reshaped=distinct(role.index.users_of(links[changed].tolist())))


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
    if len(boxes) == 1:  # einsum would round it otherwise, and so an equal write would draw again.
        offsets, radii = spheres_around(boxes.repeat(2, axis=0), matrices.repeat(2, axis=0))
        return offsets[:1], radii[:1]
    # Entities go last, since numpy is slow on short rows.
    basis, (lows, highs) = matrices[..., :3].T.copy(), boxes.transpose(1, 2, 0).copy()
    edges = basis * ((highs - lows) / 2)[:, None]
    products = abs(np.einsum("ikn,jkn->ijn", edges, edges))
    offsets = np.einsum("ikn,in->nk", basis, (lows + highs) / 2)
    return offsets, np.sqrt(np.einsum("ijn->n", products))
