"""What each widget looks like: the size of its content, and its patches from the back to the front.

A widget has the same patches in every state, so a change of state edits them and spawns nothing.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from functools import lru_cache
from typing import Any, NamedTuple

from ecsgl import Color, Rectangle, Sprite, Text, Texture
from ecsgl.plugins.widgets.components import (
    Button,
    Caption,
    ProgressBar,
    Slider,
    TextField,
    Theme,
    Toggle,
)
from ecsgl.plugins.widgets.node import Pair, WidgetNode

_BLACK, _WHITE = Color(0, 0, 0, 1), Color(1, 1, 1, 1)
_SIDES = {"left": -0.5, "center": 0, "right": 0.5}
_LONGEST = 1000  # Letters that may stand before an ellipsis.


class Interaction(NamedTuple):
    hovered: bool
    pressed: bool
    focused: bool


class Patch(NamedTuple):
    """A 2D entity, placed from its widget's centre."""

    type: type
    fields: dict[str, Any]
    color: Color
    at: Pair = (0, 0)
    crop: float = 0  # The width that it is cut to.
    backdrop: bool = False  # Whether it reaches beyond a stack's crop.
    front: bool = False  # Whether it lies over a stack's children.


def content_size(node: WidgetNode) -> Pair:
    theme, em = node.theme, node.theme.text_size
    match item := node.item:
        case Caption():
            return _extent(item.text, em * item.scale, theme.font, item.size.x or None)
        case Button():
            width, height = _extent(item.text, em, theme.font)
            return width + 2.4 * em, height + 1.1 * em
        case Toggle():
            width, height = _extent(item.text, em, theme.font)
            return _switch(theme)[0] + (width and width + em), height + 0.7 * em
        case Slider():
            width = _extent(item.text, em, theme.font)[0]
            return max(14 * em, width + 5 * em), (3 if item.text else 1.6) * em
        case TextField():
            return 14 * em, _extent("", em, theme.font)[1] + 1.1 * em
    return 14 * em, 0.55 * em


def patches(node: WidgetNode, state: Interaction) -> list[Patch]:
    look = next((own for cls, own in _LOOKS.items() if isinstance(node.item, cls)), _stack)
    own = look(node, node.item, node.theme, state)
    if node.disabled and look is not _stack:
        return [one._replace(color=_faded(one.color, 0.4)) for one in own]
    return own


def travel(node: WidgetNode) -> float:
    """How far a slider's knob can move."""
    return max(node.size[0] - _knob(node.theme), 1)


def frame(node: WidgetNode) -> tuple[float, ...]:
    """The border of a stack's picture, which its content stays within: left, top, right, bottom."""
    if not (node.has_panel and node.theme.panel_image):
        return 0, 0, 0, 0
    return tuple(min(side, node.spacing[1]) for side in node.theme.border)


def bar_room(node: WidgetNode) -> float:
    """At the side of a stack, for its scroll bar."""
    return 14 + frame(node)[3 - node.axis]


def thumb(node: WidgetNode) -> tuple[float, float]:
    """The length of a scroll bar's thumb, and how far that can move."""
    side = node.size[node.axis]
    track = max(side - 2 * _bar_inset(node), 2)
    length = min(max(track * side / (side + node.excess or 1), 20), track - 1)
    return length, track - length


def text_room(node: WidgetNode) -> float:
    """The width that a text field has for its text."""
    return max(node.size[0] - 2 * round(0.7 * node.theme.text_size), 1)


def carets(node: WidgetNode) -> dict[int, float]:
    """For each place in a text field that the caret can take, its x."""
    return _carets(_one_line(node.item.text), node.theme.text_size, node.theme.font)


def _button(node: WidgetNode, button: Button, theme: Theme, state: Interaction) -> list[Patch]:
    if image := theme.button_image:
        plain = button.color or _WHITE
        color = _mix(plain, _BLACK, 0.3 if state.pressed else 0 if state.hovered else 0.12)
        face, ink = _image(node, image, color), theme.text
    else:
        plain = button.color or theme.control
        color = _mix(plain, theme.text, 0.12 * state.hovered)
        if state.pressed:
            color = _mix(plain, _BLACK, 0.2) if button.color else theme.accent
        face, ink = _box(node.size, theme.radius, color), _legible(theme.text, color)
    ring = _ring(node.size, theme.radius, theme.text if button.color else theme.accent, state)
    return [face, ring, _text(_fitted(button.text, node.size[0] - 4, theme), theme, ink)]


def _toggle(node: WidgetNode, toggle: Toggle, theme: Theme, state: Interaction) -> list[Patch]:
    size = width, height = _switch(theme)
    x, radius = (node.size[0] - width) / 2, _roundness(theme)
    color = (
        (toggle.color or theme.accent) if toggle.value else _mix(theme.control, theme.text, 0.08)
    )
    knob = x + (width - height) / 2 * (1 if toggle.value else -1)
    return [
        _text(
            _fitted(toggle.text, node.size[0] - width, theme),
            theme,
            theme.text,
            (-node.size[0] / 2, 0),
            "left",
        ),
        _box(size, radius, _mix(color, theme.text, 0.15 * state.hovered), (x, 0)),
        _box((height - 6 - 2 * state.pressed,) * 2, radius, _WHITE, (knob, 0)),
        _ring((width + 8, height + 8), radius, theme.accent, state, (x, 0)),
    ]


def _slider(node: WidgetNode, slider: Slider, theme: Theme, state: Interaction) -> list[Patch]:
    (width, height), em, knob = node.size, theme.text_size, _knob(theme)
    radius, accent, thick = _roundness(theme), slider.color or theme.accent, _even(0.35 * em)
    y, above = (round(0.8 * em - height / 2), height / 2 - 0.75 * em) if slider.text else (0, 0)
    x = (_share(slider) - 0.5) * travel(node)
    value = (slider.format or _usual_format(slider)).format(slider.value) if slider.text else ""
    room = width - _extent(value, em, theme.font)[0]
    return [
        _text(_fitted(slider.text, room, theme), theme, theme.text, (-width / 2, above), "left"),
        _text(value, theme, _muted(theme), (width / 2, above), "right"),
        _box((width, thick), radius, _mix(theme.control, theme.text, 0.08), (0, y)),
        _box((x + width / 2, thick), radius, accent, ((x - width / 2) / 2, y)),
        _box(
            (knob + 10,) * 2, radius, _faded(accent, 0.2 * (state.hovered + state.pressed)), (x, y)
        ),
        _box((knob,) * 2, radius, accent, (x, y)),
        _box((max(knob - 4, 0),) * 2, radius, _WHITE, (x, y)),
        _ring((knob + 8,) * 2, radius, theme.accent, state, (x, y)),
    ]


def _progress(node: WidgetNode, bar: ProgressBar, theme: Theme, state: Interaction) -> list[Patch]:
    width, height = node.size
    full = width * _share(bar)
    fill = _box((full, height), theme.radius, bar.color or theme.accent, ((full - width) / 2, 0))
    return [_box(node.size, theme.radius, theme.control), fill]


def _text_field(
    node: WidgetNode, field: TextField, theme: Theme, state: Interaction
) -> list[Patch]:
    places, room, tall = carets(node), text_room(node), _even(1.25 * theme.text_size)
    left = -room / 2 - node.shift
    caret, mark = (
        min(max(left + places[at], -room / 2), room / 2) for at in (node.caret, node.mark)
    )
    ink = theme.text if field.text else _faded(_muted(theme), 0.8)
    words = _text(_one_line(field.text or field.placeholder), theme, ink, side="left")
    words.fields["offset"] = left, 0
    edge = _mix(theme.control, theme.text, 0.1 + 0.15 * state.hovered)
    chosen = _faded(theme.accent, 0.5 * state.focused)
    return [
        _box(node.size, theme.radius, field.color or _mix(theme.panel, theme.control, 0.25)),
        _box(
            node.size,
            theme.radius,
            theme.accent if state.focused else edge,
            stroke=1 + state.focused,
        ),
        _box((abs(caret - mark), tall), 2, chosen, ((caret + mark) / 2, 0)),
        words._replace(crop=room + 2),
        _box((2, tall), 0, _faded(theme.text, state.focused), (round(caret), 0)),
    ]


def _caption(node: WidgetNode, caption: Caption, theme: Theme, state: Interaction) -> list[Patch]:
    at = _SIDES[caption.align] * node.size[0], 0
    room = math.inf if caption.size.x else node.size[0] / caption.scale + 1
    patch = _text(
        _fitted(caption.text, room, theme), theme, caption.color or theme.text, at, caption.align
    )
    patch.fields.update(size=theme.text_size * caption.scale, width=caption.size.x or None)
    return [patch]


def _stack(node: WidgetNode, stack: Any, theme: Theme, state: Interaction) -> list[Patch]:
    (length, way), (width, height), own = thumb(node), node.size, []
    if node.has_panel and theme.panel_image:
        image = _image(node, theme.panel_image, stack.color or _WHITE)
        own = [image._replace(backdrop=node.excess > 0)]
    elif node.has_panel:
        color, radius = stack.color or theme.panel, 1.75 * theme.radius
        rim = _box(node.size, radius, _mix(color, theme.text, 0.13), stroke=1)
        own = [_box(node.size, radius, color), rim._replace(front=True)]
    if not node.excess:
        return own
    along, inset = way * (node.scroll / node.excess - 0.5), bar_room(node) - 7
    size, at = (
        ((6, length), (width / 2 - inset, -along))
        if node.axis
        else ((length, 6), (along, inset - height / 2))
    )
    color = _mix(theme.control, theme.text, 0.15 + 0.15 * (state.hovered + state.pressed))
    return [*own, _box(size, _roundness(theme), color, at)._replace(front=True)]


_LOOKS: dict[type, Any] = {Button: _button, Toggle: _toggle, Slider: _slider, Caption: _caption}
_LOOKS |= {ProgressBar: _progress, TextField: _text_field}


def _box(
    size: Pair, radius: float, color: Color, at: Pair = (0, 0), stroke: float | None = None
) -> Patch:
    size = (max(size[0], 0), max(size[1], 0)) if color.a else (0, 0)  # A clear one fills no pixel.
    return Patch(Rectangle, {"size": size, "radius": radius, "stroke": stroke}, color, at)


def _ring(size: Pair, radius: float, color: Color, state: Interaction, at: Pair = (0, 0)) -> Patch:
    return _box(size, radius, _faded(color, state.focused), at, stroke=2)


def _image(node: WidgetNode, image: Texture, color: Color) -> Patch:
    return Patch(Sprite, {"texture": image, "size": node.size, "border": node.theme.border}, color)


def _text(text: str, theme: Theme, color: Color, at: Pair = (0, 0), side: str = "center") -> Patch:
    fields = {"text": text, "size": theme.text_size, "font": theme.font, "width": None}
    return Patch(Text, fields | {"anchor": side, "align": side, "offset": (0, 0)}, color, at)


def _fitted(text: str, room: float, theme: Theme) -> str:
    """Lines that are too wide end in an ellipsis, if that leaves anything of them."""
    font = theme.text_size, theme.font

    def fit(line: str) -> str:
        if _extent(line, *font)[0] <= room:
            return line
        cuts = [line[:end].rstrip() + "…" for end in sorted(_carets(line[:_LONGEST], *font))[1:]]
        fitting = bisect_right(cuts, room, key=lambda cut: _extent(cut, *font)[0])
        return cuts[fitting - 1] if fitting else line

    return text if _extent(text, *font)[0] <= room else "\n".join(map(fit, text.split("\n")))


@lru_cache(4096)
def _extent(text: str, size: float, font: Any, width: float | None = None) -> Pair:
    return Text(text, size, font=font, width=width).extent


@lru_cache(16)
def _carets(text: str, size: float, font: Any) -> dict[int, float]:
    return Text(text, size, font=font).carets


def _one_line(text: str) -> str:
    return "".join(" " if one.isspace() else one for one in text)


def _share(widget: Slider | ProgressBar) -> float:
    low, high = widget.range
    return float(min(max((widget.value - low) / (high - low), 0), 1))


def _usual_format(slider: Slider) -> str:
    """Enough digits to tell its steps apart, or hundredths of its range."""
    low, high = slider.range
    if slider.step:
        return "{:.10g}"
    return f"{{:.{max(0, -math.floor(math.log10((high - low) / 100) + 1e-9))}f}}"


def _switch(theme: Theme) -> Pair:
    return _even(2.5 * theme.text_size), _even(1.4 * theme.text_size)


def _knob(theme: Theme) -> float:
    return _even(1.1 * theme.text_size)


def _even(length: float) -> float:
    return 2 * max(round(length / 2), 1)


def _bar_inset(node: WidgetNode) -> float:
    return float(max(1.5 * node.theme.radius, 4 + max(frame(node))) * node.has_panel)


def _roundness(theme: Theme) -> float:
    """Knobs and tracks are round, but for a theme that is square."""
    return 1000 * bool(theme.radius)


def _mix(color: Color, other: Color, share: float) -> Color:
    return Color(*(a + (b - a) * share for a, b in zip(color[:3], other, strict=False)), color.a)


def _faded(color: Color, share: float) -> Color:
    return Color(*color[:3], color.a * share)


def _muted(theme: Theme) -> Color:
    return _mix(theme.text, theme.panel, 0.35)


def _legible(ink: Color, face: Color) -> Color:
    """It, or else black or white."""
    own, under = (0.3 * one.r + 0.6 * one.g + 0.1 * one.b for one in (ink, face))
    return ink if abs(own - under) > 0.38 or face.a < 0.5 else _WHITE if under < 0.6 else _BLACK
