"""The scale at which each text of a 2D layer is rasterised, and the groups that follow from it."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.text import Text
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, gather, runs
from ecsgl.render.batching.batch import Group, pieces_of
from ecsgl.render.batching.grouping import Groups
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView

_RUNGS = 4  # To each doubling.
_SLACK = 1e-5  # Turning an entity rounds its scale.


class TextScales:
    """Only groups that hold text are split, and only again once a text is on another rung."""

    def __init__(self) -> None:
        self._slots = NO_ROWS
        self._scales: Floats = np.zeros(0)
        self._holds_text: dict[tuple[Drawable, int, Hashable], bool] = {}  # By revision and state.
        self._assets: object = None  # What `is_current` last found no change for.
        self._places: object = None

    def split(
        self,
        scene: RenderWorld,
        resources: Resources,
        view: RenderView,
        order: Rows,
        groups: Groups,
    ) -> tuple[Rows, Groups]:
        """Split the groups that hold text by its scale."""
        known, self._holds_text = self._holds_text, {}
        members = {
            start: order[start:stop]
            for group, (start, stop) in groups.items()
            if self._may_hold_text(scene, resources, view, group, known)
        }
        self._slots = np.concatenate([NO_ROWS, *members.values()])
        self._assets = self._places = None
        self._scales = _scales(scene, view, self._slots) if members else np.zeros(0)
        if (self._scales == 1).all():
            return order, groups
        order, split, first, every = order.copy(), {}, 0, self._scales.tolist()
        for group, (start, stop) in groups.items():
            if start not in members:
                split[group] = start, stop
                continue
            scales, first = every[first : first + stop - start], first + stop - start
            spans = [(0, len(scales))]
            if min(scales) != max(scales):
                order[start:stop] = members[start][np.argsort(scales, kind="stable")]
                scales.sort()
                spans = list(runs(np.array(scales)))
            for a, b in spans:
                split[group._replace(text_scale=scales[a])] = start + a, start + b
        return order, split

    def is_current(self, scene: RenderWorld, view: RenderView) -> bool:
        if scene.epochs.assets != self._assets:
            if any(drawable.revision != revision for drawable, revision, _ in self._holds_text):
                return False
            self._assets = scene.epochs.assets
        places = scene.epochs.places, view.magnification, view.pixel_ratio
        if len(self._slots) and places != self._places:
            if (_scales(scene, view, self._slots) != self._scales).any():
                return False
            self._places = places
        return True

    def _may_hold_text(
        self,
        scene: RenderWorld,
        resources: Resources,
        view: RenderView,
        group: Group,
        known: dict[tuple[Drawable, int, Hashable], bool],
    ) -> bool:
        """A needless yes costs draws, and never a wrong picture."""
        if isinstance(drawable := group.drawable, Text | Mesh):
            return isinstance(drawable, Text)
        if (key := (drawable, drawable.revision, group.bin.state)) not in known:
            try:
                pieces, fields = pieces_of(scene, resources, group, group.state(view.state))
                known[key] = bool(fields - {"mode"}) or any(
                    p.walk.figure == "glyphs" for p in pieces
                )
            except Exception:  # It comes from a user's `build`, and its batch will raise it.
                known[key] = True
        self._holds_text[key] = known[key]
        return known[key]


def _scales(scene: RenderWorld, view: RenderView, slots: Rows) -> Floats:
    """Pixels to a unit, along the most stretched direction. Labels ignore scale.

    They are rounded up to a ladder, so that a tween seldom rasterises. Multiples of a half are
    kept, so that such text fills whole pixels.
    """
    if view.space == "labels":
        return np.full(len(slots), float(view.pixel_ratio))
    # In 32 bits, since a finer change raises no epoch.
    with np.errstate(all="ignore"):
        bases = gather(scene.matrix.bases, slots)[:, :2, :2].astype(np.float32)
        (a, b), (c, d) = bases.astype(float).transpose(1, 2, 0)
        scales = (np.hypot(a + d, b - c) + np.hypot(a - d, b + c)) * (view.magnification / 2)
    scales = np.fmin(np.fmax(scales, 1e-12), 1e12)
    halves = np.rint(2 * scales) / 2
    rungs = np.exp2(np.ceil(_RUNGS * np.log2(scales) - _SLACK) / _RUNGS)
    chosen: Floats = np.where(abs(scales - halves) < _SLACK * scales, halves, rungs)
    return chosen * view.pixel_ratio
