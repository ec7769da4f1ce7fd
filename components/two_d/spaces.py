"""2D spaces (the 2D world, labels and the HUD), and the 2D camera."""

from __future__ import annotations

from typing import Any, ClassVar

from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.components.two_d.anchors import CENTER, as_anchor
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.schema import Attribute
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.maths.vectors import Vec2, as_vec3

ORIGIN = Vec2(0, 0)
_as_fade = checks.optional(checks.interval(checks.not_negative))


def as_point(label: str, value: Any) -> Vec2:
    """(x, y). A z is dropped, so that a transform's position will do."""
    return Vec2.of(as_vec3(label, value)[:2])


def _as_factor(label: str, value: Any) -> Vec2:
    return Vec2.of(checks.by_axis(checks.finite)(label, value))


def _as_bounds(label: str, value: Any) -> tuple[Vec2, ...]:
    corners = checks.several(as_point)(label, value)
    if len(corners) != 2 or min(corners[1] - corners[0]) < 0:
        raise BadValueError(f"{label} must be ((left, bottom), (right, top)), not {brief(value)}.")
    return corners


class Space2D(ValueComponent):
    """The 2D world, which is where a 2D entity is unless it, or an ancestor, says otherwise."""

    role: ClassVar[str] = "space"
    layer: ClassVar[str] = "canvas"


class Hud(Space2D):
    """Draws an entity and its descendants over all else, whatever the cameras do.

    Positions count from a point of the view, such as "top_left", with +Y up. That point is its
    `anchor`. With `window`, it is a point of the window, so that a menu spans a split screen.
    """

    layer: ClassVar[str] = "hud"
    anchor = Attribute(as_anchor, CENTER)
    window = Attribute(checks.flag, False)

    def __init__(self, anchor: Any = "center", window: bool = False) -> None:
        vars(self)["anchor"] = as_anchor("The anchor of a Hud", anchor)
        vars(self)["window"] = checks.flag("Hud.window", window)


class Label(Space2D):
    """Draws a 2D entity upright and at its own size, over the point of the 3D scene where its
    transform puts it, moved by `offset` on the screen. With a `Parent`, it follows that entity.

    If `occluded`, it goes while an opaque surface is more than `margin` in front of that point.
    `fade` is the distances from the eye at which it starts to fade and has gone.
    """

    layer: ClassVar[str] = "labels"
    offset = Attribute(as_point, ORIGIN)
    occluded = Attribute(checks.flag, False)
    fade = Attribute(_as_fade, None)
    margin = Attribute(checks.not_negative, 1.0)

    def __init__(
        self, offset: Any = ORIGIN, occluded: bool = False, fade: Any = None, margin: float = 1.0
    ) -> None:
        vars(self).update(
            offset=as_point("The offset of a Label", offset),
            occluded=checks.flag("Label.occluded", occluded),
            fade=_as_fade("Label.fade", fade),
            margin=checks.not_negative("Label.margin", margin),
        )

    @property
    def fades(self) -> bool:
        """Whether the scene, or its distance, can hide it."""
        return self.occluded or self.fade is not None

    def at(self, offset: Any) -> Label:
        """One like it, with another offset."""
        return Label(offset, self.occluded, self.fade, self.margin)


class Parallax(Space2D):
    """Scrolls an entity and its descendants at `factor` times the camera's pace, in each view.

    A factor is one number or (x, y): 0 stays on the screen, and 1 is the world's own pace. They
    are drawn where their transforms say while the camera is at the origin.
    """

    factor = Attribute(_as_factor, Vec2(1, 1))

    def __init__(self, factor: Any = 1.0) -> None:
        vars(self)["factor"] = _as_factor("The factor of a Parallax", factor)

    @property
    def offset(self) -> Vec2:
        """How far they move through the world for each unit that the camera does."""
        return Vec2(1, 1) - self.factor


class YSort(ValueComponent):
    """Among 2D entities at one z, draws this one in front of those that are higher up.

    It stands at `offset` above its own y, times its scale, and its descendants go with it.
    A `TileMap` is sorted cell by cell.
    """

    role: ClassVar[str] = "y_sort"
    offset = Attribute(checks.finite, 0.0)

    def __init__(self, offset: float = 0.0) -> None:
        vars(self)["offset"] = checks.finite("The offset of a YSort", offset)


CANVAS = Space2D()
LAYERS = (Space2D.layer, Label.layer, Hud.layer)  # From the bottom up.


class Camera2D(Tracked):
    """What of the 2D world a view shows: `position` is at its centre.

    `rotation` turns the camera anticlockwise, in degrees. With `snap`, the camera and each entity
    are drawn at whole pixels, so that pixel art does not shimmer. `zoom` magnifies. It shows
    nothing outside `bounds`, ((left, bottom), (right, top)). What a tick writes is interpolated.
    """

    _instead_of_spawning = "Assign it to view.camera2d."
    position = Setting(as_point, ORIGIN, "camera")
    zoom = Setting(checks.number(1e-9, 1e9), 1.0, "camera")
    rotation = Setting(checks.finite, 0.0, "camera")
    snap = Setting(checks.flag, False, "camera")
    bounds = Setting(checks.optional(_as_bounds), None, "camera")

    def __init__(
        self,
        position: Any = ORIGIN,
        zoom: float = 1.0,
        rotation: float = 0.0,
        snap: bool = False,
        bounds: Any = None,
    ) -> None:
        self._assign(position=position, zoom=zoom, rotation=rotation, snap=snap, bounds=bounds)
