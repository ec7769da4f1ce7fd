"""A window, on the desktop or headless: its views, and its picture as arrays."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ecsgl.backends.kernel import in_kernel
from ecsgl.backends.keys import CURSORS
from ecsgl.components.material.texture import Texture
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, StateError, brief
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, as_path
from ecsgl.core.interrupts import completed
from ecsgl.core.signals import Value
from ecsgl.core.typo_hints import called_as
from ecsgl.imaging import image_files
from ecsgl.imaging.colors import Color, as_color
from ecsgl.imaging.pixels import to_rgba8
from ecsgl.maths.vectors import Vec3
from ecsgl.render.passes.image import COLOR, IDS
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.view_target import ViewTarget
from ecsgl.render.window_targets import WindowTargets
from ecsgl.windows import reading
from ecsgl.windows.closing import close_all
from ecsgl.windows.drawing import Drawing
from ecsgl.windows.surface import Offscreen, Size
from ecsgl.windows.views import picking
from ecsgl.windows.views.camera_controller import CameraController
from ecsgl.windows.views.view import BaseView
from ecsgl.windows.views.viewport import cells

if TYPE_CHECKING:
    from ecsgl.windows.truth.annotations import Annotation


class View(BaseView):
    """An entity with a `Transform`, a `Camera` and a `ViewState`, and a place in a window.

    Until its camera is placed, it frames the first picture that is not empty, faces the plane in
    slice mode, and orbits by mouse. It lies in `window` until it is `closed`.
    """

    __slots__ = ()
    window: Window


@dataclass(frozen=True)
class Hit:
    """`face` is a row of the mesh's faces, or a point's number. A volume gives its voxel.

    For a 2D entity, `position` is in the 2D world, and `depth` is 0.

    `entity` is what `view` shows there, and `instance` is its row of `Instances`, if it has any.
    `value` is that of a volume's `voxel`, or its colour. `values` has that, and then the value of
    each volume that is an overlay on the entity, or None outside it.
    """

    entity: int
    face: int
    position: Vec3
    depth: float
    view: View
    voxel: tuple[int, int, int] | None = None
    value: float | tuple[float, ...] | None = None
    instance: int | None = None  # The row, if the entity has `Instances`.
    values: tuple[float | tuple[float, ...] | None, ...] = ()


class WindowHost(Protocol):
    """The display, as a window needs it."""

    drawing: Drawing
    samples: int
    background: Color

    def open_screen(self, window: Window, size: Size, title: str) -> Offscreen | None: ...
    def widget(self, window: Window, step: Callable[[float], object] | None) -> Any: ...
    def drop_window(self, window: Window) -> None: ...


class Window:
    """Sizes and positions are in units, of which each is `pixel_ratio` pixels.

    Unless it is `visible`, it is drawn only when its picture is needed. Once `closed`, it stays so.
    """

    __slots__ = (
        *("_display", "_frame", "_laid_out", "_picked", "_title", "_views"),
        *("_cursor", "_fullscreen", "_icon", "_lent_cursor", "_shape", "_vsync"),
        *("closed", "steered", "surface", "targets", "visible"),
    )

    def __init__(
        self, display: WindowHost, size: Any, title: str, pixel_ratio: float, *, visible: bool
    ) -> None:
        self.visible, self._frame = visible, display.drawing.frame
        self._display, self._title = display, checks.text("The title", title)
        size, device = as_size(size), self._frame.device
        ratio = checks.number(0, 16, strict=True)("pixel_ratio", pixel_ratio)
        device.check_size("The window", tuple(round(side * ratio) for side in size))
        screen = display.open_screen(self, size, title) if visible else None
        self.surface, self.closed = screen or Offscreen(size, ratio), False
        self.targets = WindowTargets(display.samples, display.background)
        self._views: dict[ViewTarget, View] = {}
        self._laid_out: object = None
        self._picked = Value[tuple[int, int] | None](None)
        self.steered: dict[CameraController, None] = {}
        self._fullscreen, self._vsync = False, True
        self._icon: Texture | None = None
        self._cursor: Any = "arrow"
        self._shape: Any = "arrow"
        self._lent_cursor: str | None = None

    @property
    def view(self) -> View:
        """The first view."""
        self._check_open()
        if not self._views:
            raise StateError("This window has no view left. Call window.add_view().")
        return next(iter(self._views.values()))

    @property
    def views(self) -> tuple[View, ...]:
        """From the bottom to the top."""
        return tuple(self._views.values())

    def add_view(self, viewport: Any = (0, 0, 1, 1)) -> View:
        """Add a view on top, at (x, y, width, height) in fractions from the window's top left."""
        self._check_open()
        view = View(self._display.drawing, self, viewport)
        try:
            view.tile.settings.picked = self._picked
            view.open()
            self._set_views({**self._views, view.tile: view})
        except BaseException:
            view.close()
            raise
        return view

    def add_pass(self, it: Pass, /) -> None:
        """Draw a pass over all of its views. It only `modifies` "color", and a change to it draws
        no view again."""
        self._check_open()
        checks.instance(Pass)("The pass", it)
        if (tuple(it.reads), tuple(it.modifies), tuple(it.writes)) != ((), (COLOR,), ()):
            raise BadValueError(
                f'To be a window\'s pass, {it.name} must declare only modifies = ("color",). '
                "For other images, use view.add_pass."
            )
        self.targets.passes.set((*self.targets.passes.get(), it))

    def remove_pass(self, it: Pass, /) -> None:
        """Undo `add_pass`."""
        if it not in (passes := self.targets.passes.get()):
            raise BadValueError(f"{brief(it)} is not among this window's passes.")
        self.targets.passes.set(tuple(one for one in passes if one is not it))

    def grid(
        self, rows: Any, columns: Any, *, area: Any = (0, 0, 1, 1), gap: float = 0
    ) -> tuple[View, ...]:
        """Arrange its first views in a grid, adding any that it lacks. Returns them, row by row.

        `rows` and `columns` are counts, or lists of proportions. The grid fills the viewport
        `area`, with `gap` units between its views at the window's present size.
        """
        self._check_open()
        viewports = cells(rows, columns, area, gap, self.size)
        for view, viewport in zip(self.views, viewports, strict=False):
            view.viewport = viewport
        for viewport in viewports[len(self._views) :]:
            self.add_view(viewport)
        return self.views[: len(viewports)]

    def drop_view(self, view: View) -> None:
        self.steered.pop(getattr(view, "controller", None), None)  # type: ignore[arg-type]
        self._set_views({tile: other for tile, other in self._views.items() if other is not view})

    @completed
    def _set_views(self, views: dict[ViewTarget, View]) -> None:
        self.targets.views.set(tuple(views))
        self._views = views

    @property
    def size(self) -> Size:
        """(width, height) in units. Assigning it resizes the window."""
        width, height = (round(side / self.pixel_ratio) for side in self.surface.pixel_size)
        return width, height

    @size.setter
    def size(self, value: Any) -> None:
        self._check_open()
        size = as_size(value, least=0)
        pixel_size = tuple(round(side * self.pixel_ratio) for side in size)
        self._frame.device.check_size("The window", pixel_size)
        if self.minimized != (0 in size):
            self.minimized = 0 in size
        if 0 not in size:
            self.surface.resize(size)

    @property
    def pixel_ratio(self) -> float:
        return self.surface.pixel_ratio

    @property
    def minimized(self) -> bool:
        """A minimised window is not drawn by `step`, and holds nothing in the cache."""
        return self.surface.minimized

    @minimized.setter
    def minimized(self, value: bool) -> None:
        self._check_open()
        self.surface.minimize(checks.flag("window.minimized", value))

    @property
    def title(self) -> str:
        """What the desktop shows above it."""
        return self._title

    @title.setter
    def title(self, value: str) -> None:
        self._check_open()
        if checks.text("window.title", value) != self._title:
            self._title = value
            self.surface.set_title(value)

    @property
    def fullscreen(self) -> bool:
        """Whether it fills its screen. Headless, its size stays."""
        return self._fullscreen

    @fullscreen.setter
    def fullscreen(self, value: bool) -> None:
        self._check_open()
        if (value := checks.flag("window.fullscreen", value)) != self._fullscreen:
            self._fullscreen = value
            self.surface.set_fullscreen(value)

    @property
    def vsync(self) -> bool:
        """Whether its pictures wait for the screen. If not, `run` draws as fast as it can."""
        return self._vsync

    @vsync.setter
    def vsync(self, value: bool) -> None:
        self._vsync = checks.flag("window.vsync", value)

    @property
    def icon(self) -> Texture | None:
        """What the desktop shows for it. It takes a `Texture`, an image file or pixels."""
        return self._icon

    @icon.setter
    def icon(self, value: Any) -> None:
        self._check_open()
        icon = None if value is None else _as_texture(value)
        self.surface.set_icon(None if icon is None else to_rgba8(icon.pixels))
        self._icon = icon

    @property
    def cursor(self) -> Any:
        """A name such as "arrow", "hand" or "crosshair"; None, which hides it; a `Texture`, which
        points with its centre; or a `Texture` and the (x, y) of that point, from its top left."""
        return self._cursor

    @cursor.setter
    def cursor(self, value: Any) -> None:
        self._check_open()
        if type(value) is not str or value != self._cursor:
            self._shape, self._cursor = _cursor_shape(value), value
            self.surface.set_cursor(self._lent_cursor or self._shape)

    def lend_cursor(self, name: str | None) -> None:
        # An interface has the mouse, and shows a cursor of its own meanwhile.
        if name != self._lent_cursor and not self.closed:
            self.surface.set_cursor(_cursor_shape(name) if name else self._shape)
            self._lent_cursor = name

    @property
    def background(self) -> Color:
        """The colour of its views that have none of their own."""
        return self.targets.background.get()

    @background.setter
    def background(self, value: Any) -> None:
        self.targets.background.set(as_color("window.background", value))

    @called_as("window.move_to(x, y)")
    def move_to(self, x: int, y: int) -> None:
        """Put the window's top left at a place on the desktop."""
        self._check_open()
        self.surface.move_to(checks.whole()("x", x), checks.whole()("y", y))

    def read(self, what: str = "color", *, refine: int | None = None) -> NDArray[Any]:
        """A fresh array of the whole window, top row first, drawn first if it is stale.

        "color": uint8 RGBA. "depth": float32 along the view axis, `inf` where empty.
        "entity": uint32, 0 where empty. "label": int32 from `ClassLabel`, 0 where there is none.
        "normal": float32 unit vectors in the world, zeros where empty. "radiance": float32 RGB,
        linear and not limited to 1, before any effect. Only it and colour are ever blended or
        antialiased. "instance": uint32, the root of a model or else the entity; each row of
        `Instances` has a number of its own, from 2**31. "flow": float32 (dx, dy), the pixels that
        each point has moved by since the previous step. It is followed from its first read on.
        Labels and the HUD are only in "color" and "entity".

        With `refine`, those two are the mean of so many drawings, which gives soft shadows,
        ambient light that objects block, and depth of field.
        """
        return np.ascontiguousarray(reading.read(self, what, refine))

    def annotations(self) -> list[Annotation]:
        """Each object that a view shows, with its box and the fraction of it that is not hidden."""
        return [one for own in reading.annotate(self, tiles=False) for one in own]

    @property
    def drawing(self) -> Drawing:
        return self._display.drawing

    def save(
        self,
        path: PathLike,
        *,
        size: Any = None,
        dpi: float | None = None,
        refine: int | None = None,
    ) -> None:
        """Write the picture, in the format that the suffix names. An .exr or .hdr has radiance.

        `size` is (width, height) in pixels, or a width: text and lines grow with it. `dpi` goes
        into the file. Without a size it sets that too, at 96 of the window's units to an inch.
        """
        self._check_open()
        dpi = checks.optional(checks.number(1, 65535))("dpi", dpi)
        hdr = image_files.is_hdr(path)
        read = partial(self.read, "radiance" if hdr else "color", refine=refine)
        if size is None and dpi is None:
            image_files.write_image(path, read())
            return
        from ecsgl.windows import poster

        if not hdr:
            image_files.image_format(as_path(path))  # Before the long wait.
        surface = poster.surface_for(self.size, size, dpi)
        pixels = poster.read_on(self, surface, self._frame.device.max_size, read)
        image_files.write_image(path, pixels, dpi)

    def widget(self, step: Callable[[float], object] | None = None) -> Any:
        """A live view for Jupyter, which takes the mouse and keys, and follows edits in any cell.

        With `step`, such as `app.step`, it plays: `step(dt)` is called while it is in sight.
        """
        self._check_open()
        if not (step is None or callable(step)):
            raise BadTypeError(f"step must be a function, such as app.step, not {brief(step)}.")
        if not in_kernel():
            raise StateError("A widget needs a Jupyter kernel. Elsewhere, app.run() is live.")
        require("jupyter_rfb", "notebook")
        return self._display.widget(self, step)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """How Jupyter shows a window: as its picture now, at its size in units."""
        from PIL import Image

        if self.closed:
            return None
        Image.fromarray(self.read()).save(file := io.BytesIO(), "PNG")
        return file.getvalue(), dict(zip(("width", "height"), self.size, strict=True))

    @called_as("window.view_at(x, y), or window.view_at(*app.input.mouse)")
    def view_at(self, x: float, y: float) -> View | None:
        """The topmost view at a position."""
        self.lay_out()
        column, row = self._pixel(x, y)
        for view in reversed(self._views.values()):
            left, top, width, height = view.tile.settings.rect.get()
            if 0 <= column - left < width and 0 <= row - top < height:
                return view
        return None

    @called_as("window.pick(x, y), or window.pick(*app.input.mouse)")
    def pick(self, x: float, y: float) -> Hit | None:
        """What is drawn at a position, counted from the window's top left."""
        ids, view = self.drawn(IDS, (x, y)), self.view_at(x, y)
        if view is None:
            return None
        pixel = self._pixel(x, y)
        entity, face, slot, instance = ids.read_ids((*pixel, 1, 1))[0, 0].tolist()
        if not entity:
            return None
        depth = float(ids.read_depth((*pixel, 1, 1))[0, 0])
        found = picking.describe_hit(view.tile.view, pixel, slot, face, depth)
        return Hit(entity, view=view, instance=instance - 1 if instance else None, **found)

    def close(self) -> None:
        """Close this window. The app's others go on."""
        if not self.closed:
            self._frame.device.context.activate()
            self._close()

    @completed
    def _close(self) -> None:
        try:
            close_all(self.views)
        finally:
            if not self.closed:
                self.surface.close()
            self.closed = True
            self._display.drop_window(self)

    def lay_out(self, *, afresh: bool = False) -> None:
        size = self.surface.pixel_size
        if (now := (size, self.surface.pixel_ratio, self.background)) != self._laid_out or afresh:
            self._laid_out = None
            self.targets.size.set(size)
            for view in self._views.values():
                view.lay_out()
            self._laid_out = now

    def steer(self) -> bool:
        """Let the controllers that have their cameras move them. True if any did."""
        return any([controller.steer() for controller in list(self.steered)])  # noqa: C419

    def _pixel(self, x: float, y: float) -> tuple[int, int]:
        ratio = self.pixel_ratio
        return math.floor(checks.finite("x", x) * ratio), math.floor(checks.finite("y", y) * ratio)

    def drawn(self, output: str = COLOR, at: tuple[float, float] | None = None) -> Any:
        """The target of an output, up to date: for ids, perhaps only `at` one position."""
        self._check_open()
        self.surface.poll()
        if output == IDS:
            self._picked.set(at and self._pixel(*at))
        self._display.drawing.draw([self], output)
        if self._display.drawing.history and at is None and not self._frame.drawing:
            self._display.drawing.remember()
        self._frame.device.reset_state()  # For reading, even if nothing had to be drawn.
        return self.targets.outputs[output].target

    def _check_open(self) -> None:
        if self.closed:
            raise StateError(
                "This window was closed. While its app is open, add_window() makes another."
            )


def _as_texture(value: Any) -> Texture:
    if isinstance(value, Texture):
        return value
    return Texture.load(value) if isinstance(value, str | os.PathLike) else Texture(value)


def _cursor_shape(value: Any) -> Any:
    """A name, or RGBA pixels and their hot spot."""
    if value is None:
        return np.zeros((1, 1, 4), np.uint8), (0, 0)
    if isinstance(value, str):
        return checks.choice(*CURSORS)("window.cursor", value)
    texture, spot = value if isinstance(value, tuple) and len(value) == 2 else (value, None)
    width, height = checks.instance(Texture)("The image of window.cursor", texture).size
    spot = (width // 2, height // 2) if spot is None else spot
    return to_rgba8(texture.pixels), checks.by_axis(checks.count)("The cursor's point", spot)


def as_size(value: Any, least: int = 1) -> Size:
    width, height = checks.numbers("A size (width, height)", value, (2,)).tolist()
    return checks.whole(least)("The width", width), checks.whole(least)("The height", height)
