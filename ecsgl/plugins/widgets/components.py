"""The widgets and their theme, as checked data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ecsgl import Color, Font, Text, Texture, Vec2, Vec3, component
from ecsgl.toolkit import Setting, Tracked, as_anchor, as_color, checks, errors


def _field(check: Callable[[str, Any], Any], default: Any = None) -> Setting[Any]:
    return Setting(check, default, "widget")


def _callback(*parameters: str) -> Setting[Any]:
    def check(label: str, value: Any) -> Any:
        checks.function_name(f"callback {label} =", value, *parameters)
        return value

    return _field(checks.optional(checks.described(check, type=Callable)))


def _as_size(label: str, value: Any) -> Vec2:
    return Vec2(*checks.by_axis(checks.number(0, 1e6))(label, value))


def _as_range(label: str, value: Any) -> tuple[float, float]:
    low, high = (
        checks.number(-1e100, 1e100)(label, end) for end in checks.numbers(label, value, (2,))
    )
    if low >= high:
        raise errors.BadValueError(f"{label} must be (low, high), not ({low:g}, {high:g}).")
    return low, high


def _as_format(label: str, value: Any) -> str:
    try:
        if checks.text(label, value).format(0.5) == value and "%" in value:
            raise ValueError  # As in "%.2f", which would show as it is.
    except (ValueError, LookupError, AttributeError):
        raise errors.BadValueError(f'{label} must be like "{{:.0%}}", not {value!r}.') from None
    return str(value)


def _as_text(label: str, value: Any) -> str:
    return Text(checks.text(label, value)).text


def _as_fonts(label: str, value: Any) -> tuple[Font, ...] | None:
    return Text("", font=value).font or None


_LENGTH, _TEXT_SIZE = checks.number(0, 1e6), checks.number(1, 1000)


class _WidgetFields(Tracked):
    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


class Theme(_WidgetFields):
    """The look of widgets: on a widget, of that and its descendants; on any other entity, of all.

    Its colours are `panel`, `control`, `accent` and `text`. Widgets are as tall as `text_size` and
    `font` call for, with corners of `radius`. `gap` and `padding` are those of stacks. A
    `panel_image` or a `button_image` takes the plain box's place, with a nine-slice `border`.
    """

    panel = _field(as_color, Color(0.11, 0.125, 0.17, 0.96))
    control = _field(as_color, Color(0.2, 0.23, 0.305, 1))
    accent = _field(as_color, Color(0.33, 0.53, 1, 1))
    text = _field(as_color, Color(0.93, 0.945, 0.975, 1))
    text_size = _field(_TEXT_SIZE, 17.0)
    font = _field(checks.optional(_as_fonts))
    radius = _field(_LENGTH, 8.0)
    gap = _field(_LENGTH, 10.0)
    padding = _field(_LENGTH, 24.0)
    panel_image = _field(checks.optional(checks.instance(Texture)))
    button_image = _field(checks.optional(checks.instance(Texture)))
    border = _field(checks.by_axis(_LENGTH, 4), (8.0,) * 4)


class Widget(_WidgetFields):
    """What all widgets have. One is a 2D entity, with its `anchor` at its `Transform`.

    A zero in `size` is left to its content, or to its stack. `color` takes the place of the theme's
    for its main part. While it is `disabled`, it and its descendants are dimmed, and do nothing.
    """

    size = _field(_as_size, Vec2(0, 0))
    anchor = _field(as_anchor, Vec2(0.5, 0.5))
    color = _field(checks.optional(as_color))
    disabled = _field(checks.flag, False)


class Control(Widget):
    """A widget that takes input. While it is `focused` and shown, keys and gamepads work it."""

    focused = _field(checks.flag, False)
    _hovered = _pressed = False

    @property
    def hovered(self) -> bool:
        """Whether the mouse is over it."""
        return self._hovered

    @property
    def pressed(self) -> bool:
        """Whether it is being held down, or dragged."""
        return self._pressed

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state.keys() - {"_hovered", "_pressed"}}


class Caption(Widget):
    """`text` in the theme's font and colour, `scale` times as large. It wraps at a given width.

    `align` is "left", "center" or "right".
    """

    text = _field(_as_text, "")
    scale = _field(checks.number(0.1, 10), 1.0)
    align = _field(checks.choice("left", "center", "right"), "center")

    def __init__(self, text: str, scale: float = 1.0, **fields: Any) -> None:
        super().__init__(text=text, scale=scale, **fields)


class Button(Control):
    """It shows `text`, and calls `on_click()`."""

    text = _field(_as_text, "")
    on_click = _callback()

    def __init__(
        self, text: str, on_click: Callable[[], object] | None = None, **fields: Any
    ) -> None:
        super().__init__(text=text, on_click=on_click, **fields)


class Toggle(Control):
    """A switch beside `text`. When the user turns its `value`, it calls `on_change(value)`."""

    text = _field(_as_text, "")
    value = _field(checks.flag, False)
    on_change = _callback("value")

    def __init__(self, text: str = "", value: bool = False, **fields: Any) -> None:
        super().__init__(text=text, value=value, **fields)


class Slider(Control):
    """A `value` in a `range`, in multiples of any `step`. The user's moves call `on_change(value)`.

    With `text`, that and the value are shown above it. `format` is the value's, such as "{:.0%}".
    """

    value = _field(checks.finite, 0.0)
    range = _field(_as_range, (0.0, 1.0))
    step = _field(checks.optional(checks.number(1e-100, 1e100)))
    text = _field(_as_text, "")
    format = _field(checks.optional(_as_format))
    on_change = _callback("value")

    def __init__(self, value: float = 0.0, range: Any = (0, 1), **fields: Any) -> None:
        super().__init__(value=value, range=range, **fields)


class ProgressBar(Widget):
    """A bar that is filled as far as `value` lies in `range`. The mouse passes through it."""

    value = _field(checks.finite, 0.0)
    range = _field(_as_range, (0.0, 1.0))

    def __init__(self, value: float = 0.0, range: Any = (0, 1), **fields: Any) -> None:
        super().__init__(value=value, range=range, **fields)


class TextField(Control):
    """A line of `text` that the user edits, up to `max_length`. Empty, it shows `placeholder`.

    An edit calls `on_change(text)`, and Enter calls `on_submit(text)`.
    """

    text = _field(_as_text, "")
    placeholder = _field(_as_text, "")
    max_length = _field(checks.whole(1, 100_000), 1000)
    on_change = _callback("text")
    on_submit = _callback("text")

    def __init__(self, text: str = "", **fields: Any) -> None:
        super().__init__(text=text, **fields)


class Stack(Widget):
    """Lays out its entity's children, oldest first, in a `direction`: "column" or "row".

    With `columns`, it is a grid. `align` places each child in its cell: "stretch", "start",
    "center" or "end". Unless told, the outermost has a `panel`, and `gap` and `padding` are the
    theme's. What is too long for its `size` scrolls, and `scroll` is how far.
    """

    direction = _field(checks.choice("column", "row"), "column")
    columns = _field(checks.optional(checks.whole(1, 100_000)))
    align = _field(checks.choice("stretch", "start", "center", "end"), "stretch")
    gap = _field(checks.optional(_LENGTH))
    padding = _field(checks.optional(_LENGTH))
    panel = _field(checks.optional(checks.flag))
    scroll = _field(checks.not_negative, 0.0)

    def __init__(self, direction: str = "column", **fields: Any) -> None:
        super().__init__(direction=direction, **fields)


@component
class StackPlace:
    """Where its stack has put an entity. Its `Transform` is held to that, plus the scroll."""

    position: Vec3 = Vec3(0, 0, 0)
