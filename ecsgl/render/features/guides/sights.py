"""What each view makes of the guides and legends in it, as variants of their groups."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np

from ecsgl.components.mesh.drawable import Compound, Drawable
from ecsgl.components.scientific.axes import Axes
from ecsgl.components.scientific.color_bar import ColorBar
from ecsgl.components.scientific.guides import Guide, Sight, Title
from ecsgl.components.scientific.ink import is_light
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.rows import Rows, merge
from ecsgl.maths.vectors import Vec2
from ecsgl.render.batching.grouping import Groups, Variant
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_2d import View2D

D = TypeVar("D", bound=Drawable)


def split_by_sight(view: RenderView, groups: Groups) -> Groups:
    """Variants say if the view is "light", and have the "sketches" of guides for its "ratio"."""
    if not isinstance(view, View2D):
        return groups
    scene, settings, index = view.scene, view.settings, view.scene.assets["drawable"]
    wanted = {cls: issubclass(cls, Guide | ColorBar | Compound) for cls in index.types}
    places = index.by_type(index.of[groups.firsts].astype(np.intp), wanted).nonzero()[0]

    def divide(place: int) -> Iterator[tuple[Variant, Rows]]:
        slots, background = groups.slots(place), settings.background.get()
        # A clear picture most often ends up on a white page.
        light: Variant = (("light", True),) * (is_light(background) or background.a < 0.5)
        if not (guides := found_in(scene, slots.item(0), Guide)):
            yield light * bool(found_in(scene, slots.item(0), ColorBar)), slots
        for slot in slots.tolist() if guides else ():
            if (placed := placement(scene, slot, settings.tag.entity)) is not None:
                sight = _sight(view, placed)
                sketches = tuple((guide, guide.sketch(sight)) for guide in guides)
                own = ("sketches", sketches), ("ratio", view.pixel_ratio())
                yield light + own, np.array([slot])

    return groups.split(places, divide)


def found_in(scene: RenderWorld, slot: int, cls: type[D]) -> list[D]:
    """An entity's drawables of a type."""

    def within(drawable: Drawable | None) -> list[D]:
        if isinstance(drawable, Compound):
            return [one for child in drawable.children for one in within(child)]
        return [drawable] if isinstance(drawable, cls) else []

    return within(scene.component("drawable", slot))


class Room:
    """What framing leaves to a view's guides: units at the left, right, bottom and top."""

    def __init__(self, scene: RenderWorld, viewer: int, layers: Layers | None, state: State):
        self._top, self._axes = headroom(scene, viewer), list[tuple[Axes, Floats, Box]]()
        self._guides: list[Guide] = []
        index, slots = scene.assets["drawable"], scene.drawn["hud"].within(layers)
        wanted = {cls: issubclass(cls, Guide | Compound) for cls in index.types}
        for slot in slots[index.by_type(index.of[slots].astype(np.intp), wanted) != 0].tolist():
            if (placed := placement(scene, slot, viewer)) is None:
                continue
            self._guides += found_in(scene, slot, Guide)
            for axes in found_in(scene, slot, Axes):
                if (box := axes.box) is None:
                    box = box_around(scene, scene.drawn[""].within(layers), state, placed)
                if box is not None:
                    self._axes.append((axes, placed, box))

    def corners(self) -> list[Floats]:
        """Of the boxes of its axes, in the world."""
        return [
            linalg.transform_points(placed[:3], linalg.box_corners(box))
            for _, placed, box in self._axes
        ]

    def guessed(self) -> Floats:
        return self._most((guide, guide.room) for guide in self._guides)

    def measured(self, size: Floats, matrix: Floats, perspective: bool, extent: Any) -> Floats:
        """For a camera, as in a `Sight` of the world."""
        ems: dict[Guide, Any] = {guide: guide.room for guide in self._guides}
        for axes, placed, box in self._axes:
            sight = Sight(Vec2.of(size), self._top, matrix @ placed, perspective, extent, box.copy)
            ems[axes] = axes.overhang(sight, box)
        return self._most(ems.items())

    def _most(self, needs: Iterable[tuple[Guide, Any]]) -> Floats:
        units = [np.multiply(ems, guide.text_size) for guide, ems in needs]
        most: Floats = np.max([np.zeros(4), *units], axis=0) + np.array([0, 0, 0, self._top])
        return most


def placement(scene: RenderWorld, slot: int, viewer: int) -> Floats | None:
    """The 4x4 matrix of a slot's guides in a view; None if they are another view's own."""
    if slot == scene.store.slot_of[viewer]:
        return np.eye(4)
    if scene.component("camera", slot) is not None:
        return None
    matrix = np.vstack([scene.matrix[slot], (0, 0, 0, 1)])
    return matrix if np.isfinite(matrix).all() and np.linalg.det(matrix) != 0 else None


def headroom(scene: RenderWorld, viewer: int) -> float:
    titles = found_in(scene, scene.store.slot_of[viewer], Title)
    return max((title.headroom for title in titles), default=0)


def box_around(scene: RenderWorld, slots: Rows, state: State, placed: Floats) -> Box | None:
    """Some entities, in the space that a matrix places."""
    bounds, state = scene.bounds, state._replace(mode="3d")
    slots = slots[np.isfinite(bounds.spheres(slots)).all(axis=0)]
    if not len(slots):
        return None
    boxes = bounds.boxes(slots)
    for place in merge(np.flatnonzero(~bounds.known(slots)), bounds.copies.sampled(slots)).tolist():
        box = bounds.measure(slots.item(place), state)
        boxes[place] = np.nan if box is None else box
    inverse = np.linalg.inv(placed)[:3]
    matrices = inverse[:, :3] @ scene.matrix[slots]
    matrices[:, :, 3] += inverse[:, 3]
    points = linalg.transform_points(matrices, linalg.box_corners(boxes)).reshape(-1, 3)
    return linalg.box_of(points[np.isfinite(points).all(axis=1)])


def _sight(view: View2D, placed: Floats) -> Sight:
    parent = cast(CameraView, view.parent)
    scene, settings = view.scene, view.settings
    whole = settings.whole_rect()[2:]
    camera = parent.whole_camera()
    axes = np.array(camera.axes) * [[1], [1], [-1]]
    matrix = axes @ np.column_stack([placed[:3, :3], placed[:3, 3] - camera.eye])

    @cache
    def content() -> Box | None:
        slots = scene.drawn[""].within(parent.layers.get())
        return box_around(scene, slots, parent.state.get(), placed)

    size, top = Vec2.of(whole) / view.pixel_ratio(), headroom(scene, settings.tag.entity)
    return Sight(size, top, matrix, camera.perspective, camera.extent, content, parent.lens.get())
