"""A window, on the desktop or headless: its views, and its picture as arrays."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.backends.kernel import in_kernel
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, StateError, brief
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike
from ecsgl.core.interrupts import completed
from ecsgl.core.typo_hints import called_as
from ecsgl.imaging.colors import Color, as_color
from ecsgl.imaging.image_files import write_image
from ecsgl.render.views.render_view import WindowTargets
from ecsgl.windows import reading
from ecsgl.windows.closing import close_all
from ecsgl.windows.input import WindowListener
from ecsgl.windows.surface import Offscreen, Onscreen, Size
from ecsgl.windows.views.picking import Hit, hit
from ecsgl.windows.views.view import View

if TYPE_CHECKING:
    from ecsgl.windows.display import Display


class Window:
    """Sizes and positions are in units, of which each is `pixel_ratio` pixels.

    Unless it is `visible`, it is drawn only when its picture is needed. Once `closed`, it stays so.
    """

    __slots__ = ("_display", "_title", "_views", "canvas", "closed", "surface", "visible")

    def __init__(
        self, display: Display, size: Any, title: str, pixel_ratio: float, *, visible: bool
    ) -> None:
        self.visible = visible
        self._display, self._title = display, checks.text("The title", title)
        size, device = as_size(size), display.frame.device
        ratio = checks.number(0, 16, strict=True)("pixel_ratio", pixel_ratio)
        device.check_size("The window", tuple(round(side * ratio) for side in size))
        self.surface = (
            Onscreen(device, size, title, WindowListener(display.input, self))
            if display.windowed and visible
            else Offscreen(size, ratio)
        )
        self.closed = False
        self.canvas = WindowTargets(display.samples)
        self.canvas.background = display.background
        self._views: list[View] = []

    @property
    def display(self) -> Display:
        return self._display

    @property
    def view(self) -> View:
        """The first view."""
        self._check_open()
        if not self._views:
            raise StateError("This window has no view left. Call window.add_view().")
        return self._views[0]

    @property
    def views(self) -> tuple[View, ...]:
        """From the bottom to the top."""
        return tuple(self._views)

    def add_view(self, viewport: Any = (0, 0, 1, 1)) -> View:
        """Add a view on top, at (x, y, width, height) in fractions from the window's top left."""
        self._check_open()
        view = View(self._display.frame, self, viewport)
        try:
            view.open()
            self._set_views([*self._views, view])
        except BaseException:
            view.close()
            raise
        return view

    def drop_view(self, view: View) -> None:
        self._set_views([other for other in self._views if other is not view])

    def _set_views(self, views: list[View]) -> None:
        self._views, self.canvas.views = views, [view.render_view for view in views]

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
        self._display.frame.device.check_size("The window", pixel_size)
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
    def background(self) -> Color:
        """The colour of its views that have none of their own."""
        return self.canvas.background

    @background.setter
    def background(self, value: Any) -> None:
        self.canvas.background = as_color("window.background", value)

    @called_as("window.move_to(x, y)")
    def move_to(self, x: int, y: int) -> None:
        """Put the window's top left at a place on the desktop."""
        self._check_open()
        self.surface.move_to(checks.whole()("x", x), checks.whole()("y", y))

    def read(self, what: str = "color") -> NDArray[Any]:
        """A fresh array of the whole window, top row first, drawn first if it is stale.

        "color": uint8 RGBA. "depth": float32 along the view axis, `inf` where empty.
        "entity": uint32, 0 where empty. "label": int32 from `ClassLabel`, 0 where there is none.
        "normal": float32 unit vectors in the world, zeros where empty. Only colour is ever
        blended or antialiased.
        """
        return np.ascontiguousarray(reading.read(self, self._display.frame, what))

    def save(self, path: PathLike) -> None:
        """Write the picture, in the format that the suffix names."""
        write_image(path, self.read())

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
        from ecsgl.windows.live import LiveView

        return LiveView(self, step)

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
        for view in reversed(self._views):
            left, top, width, height = view.render_view.rect
            if 0 <= column - left < width and 0 <= row - top < height:
                return view
        return None

    @called_as("window.pick(x, y), or window.pick(*app.input.mouse)")
    def pick(self, x: float, y: float) -> Hit | None:
        """What is drawn at a position, counted from the window's top left."""
        ids, view = self.drawn("ids"), self.view_at(x, y)
        if view is None:
            return None
        column, row = self._pixel(x, y)
        entity, face, _, instance = ids.read_ids((column, row, 1, 1))[0, 0].tolist()
        if not entity:
            return None
        depth = float(ids.read_depth((column, row, 1, 1))[0, 0])
        found = hit(self._display.frame.scene, view, (column, row), entity, face, depth)
        return replace(found, instance=instance - 1) if instance else found

    def close(self) -> None:
        """Close this window. The app's others go on."""
        if not self.closed:
            self._display.frame.device.context.activate()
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

    def lay_out(self) -> None:
        self.canvas.size = self.surface.pixel_size
        for view in self._views:
            view.lay_out(self.canvas.size, self.pixel_ratio)

    def _pixel(self, x: float, y: float) -> tuple[int, int]:
        ratio = self.pixel_ratio
        return math.floor(checks.finite("x", x) * ratio), math.floor(checks.finite("y", y) * ratio)

    def drawn(self, output: str) -> Any:
        """The target of an output, up to date."""
        self._check_open()
        self.surface.poll()
        self._display.draw([self], output)
        return self.canvas.targets[output]

    def _check_open(self) -> None:
        if self.closed:
            raise StateError(
                "This window was closed. While its app is open, add_window() makes another."
            )


def as_size(value: Any, least: int = 1) -> Size:
    width, height = checks.numbers("A size (width, height)", value, (2,)).tolist()
    return checks.whole(least)("The width", width), checks.whole(least)("The height", height)
