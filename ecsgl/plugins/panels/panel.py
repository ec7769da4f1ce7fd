"""A panel, as the list of what it shows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from ecsgl.plugins.panels import fields, style
from ecsgl.plugins.panels.plots import Curve, Plot
from ecsgl.toolkit import as_color, checks, errors

_POSITION = checks.optional(checks.by_axis(checks.number(-1e5, 1e5)))
_SIZE = checks.optional(checks.by_axis(checks.number(1, 1e5)))


class Panel:
    """A box of controls over a window, from `app.panel` or `app.tune`. It is no entity.

    It shows its parts in the order that they were added, and each call that adds one returns the
    panel. Once `closed`, it stays so.
    """

    __slots__ = (
        *("_changed", "_parts", "_plots", "_position", "_shown", "_size", "_title"),
        *("closable", "closed"),
    )

    def __init__(self, title: str, position: Any, size: Any, changed: Callable[[], None]) -> None:
        if not checks.text("The title of a panel", title):
            raise errors.BadValueError('A panel needs a title, as in app.panel("Settings").')
        self._title, self.closed, self.closable = title, False, False
        self.position, self.size = position, size
        self._parts: list[Callable[[Any], object]] = []
        self._plots: dict[str, Plot] = {}
        self._changed, self._shown = changed, True

    @property
    def title(self) -> str:
        """What is written on its bar."""
        return self._title

    @property
    def position(self) -> tuple[float, ...] | None:
        """Where it lies until the user drags it. A negative number is from the right or bottom."""
        return self._position

    @position.setter
    def position(self, value: Any) -> None:
        self._position = _POSITION("panel.position", value)

    @property
    def size(self) -> tuple[float, ...] | None:
        """(width, height) until the user resizes it, or None to be as tall as it needs."""
        return self._size

    @size.setter
    def size(self, value: Any) -> None:
        self._size = _SIZE("panel.size", value)

    @property
    def shown(self) -> bool:
        """Whether it is on its window. A hidden panel runs none of its functions but its plots'."""
        return self._shown and not self.closed

    @shown.setter
    def shown(self, value: bool) -> None:
        self._shown = checks.flag("panel.shown", value)
        self._changed()

    def __call__(self, function: Callable[[Any], object], /) -> Self:
        """Add what `function(ui)` shows. It may be called several times in a step."""
        checks.function_name("panel function", function, "ui")
        self._parts.append(function)
        return self

    def tune(self, target: Any, /, *names: str, **ranges: Any) -> Self:
        """Add controls for the fields of an object, as `app.tune` does."""
        if not any(
            field.writable for field in fields.chosen(fields.as_object(target), names, ranges)
        ):
            raise errors.BadTypeError(
                f"There is no field to tune in {errors.brief(target)}. Give a dataclass that is "
                "not frozen, a dict, a component or an asset, or name attributes that can be "
                "assigned."
            )
        return self.__call__(lambda ui: ui.edit(target, *names, **ranges))

    def button(self, text: str, on_click: Callable[[], object]) -> Self:
        """Add a button that calls `on_click()`."""
        checks.text("The text of a button", text)
        checks.function_name("on_click", on_click)
        return self.__call__(lambda ui: ui.button(text, (-ui.FLT_MIN, 0)) and on_click())

    def plot(
        self,
        name: str,
        value: Callable[[], Any],
        *,
        axis: str | None = None,
        color: Any = None,
        seconds: float = 20,
    ) -> Self:
        """Add a live plot of the number `value()`, over the last `seconds` of the world's time.

        Curves that name the same `axis` share a plot.
        """
        checks.function_name("plotted value", value)
        name = checks.text("The name of a curve", name)
        axis = checks.optional(checks.text)("axis", axis) or name
        plot = self._plots.get(axis) or Plot(axis)
        color = style.CURVES[len(plot.curves) % len(style.CURVES)] if color is None else color
        seconds = checks.positive("seconds", seconds)
        plot.curves.append(Curve(name, value, as_color("color", color), seconds))
        if axis not in self._plots:
            self._plots[axis] = plot
            self(plot.show)
        return self

    def clear_plots(self) -> None:
        """Start its curves anew."""
        for plot in self._plots.values():
            plot.clear()

    def close(self) -> None:
        """Take it away for good."""
        self.closed = True
        self._changed()

    def sample(self, time: float) -> None:
        for plot in self._plots.values():
            plot.sample(time)

    def build(self, ui: Any) -> None:
        for number, part in enumerate(self._parts):
            ui.push_id(number)
            part(ui)
            ui.pop_id()

    def __repr__(self) -> str:
        return f"<Panel {self.title!r}>"
