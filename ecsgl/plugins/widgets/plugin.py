"""The widgets plugin: it lays widgets out before each drawing, and hands them their input."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ecsgl import App, InputEvent, View
from ecsgl.plugins.widgets import editing, looks
from ecsgl.plugins.widgets.components import Button, Control, Slider, TextField, Toggle
from ecsgl.plugins.widgets.hit_map import HitMap
from ecsgl.plugins.widgets.node import Pair, WidgetNode, scrollers
from ecsgl.plugins.widgets.tree import WidgetTree

_WAYS = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "down": (1, 1)}  # As a window counts.
_MARGIN = 16  # Between a stack that fills the HUD's height, and the view's edges.
_NOTCH = 3  # Ems that a notch of the wheel scrolls by.
_KEY_STEPS = 20  # That take a slider through its range.
_DOUBLE_CLICK = 0.4


@dataclass(frozen=True)
class Callback:
    """An event, so that a user's function runs in its turn, and its error loses no input."""

    call: Callable[[], object]


def plugin(app: App) -> None:
    widgets = Widgets(app)
    app.world.on(Callback, _call)
    app.system(widgets.lay_out, stage="layout", keep_awake=False, name="ecsgl.widgets")
    app.input.add_handler(widgets.handle)


def _call(event: Callback) -> None:
    event.call()


class Widgets:
    def __init__(self, app: App) -> None:
        self._app, self._tree = app, WidgetTree(app.world)
        self._hits = HitMap(self._tree)
        self._seen: View | None = None  # The view that the hit map holds for.
        self._inside = any(app.input.mouse)  # Of its window. Until it moves, it reads (0, 0).
        self._holder = ""  # The key or button that holds the pressed widget down.
        self._drag: tuple[View, float] | None = None  # With where it holds a scroll bar.
        self._others: set[str] = set()  # Buttons whose drags are the game's.
        self._visitor = (
            0  # The focus, if keys brought it from nowhere, and Escape may take it away.
        )
        self._click: tuple[Pair, float] = ((0, 0), -math.inf)

    def lay_out(self, *_: object) -> None:
        view = next((view for window in self._app.windows for view in window.views), None)
        room: Pair = math.inf, math.inf
        if view:
            height = view.hud_size.y
            room = _room(height), _room(height / view.viewport[3])
        tree = self._tree
        focus = tree.nodes.get(tree.focused)
        tree.update(room)
        if focus and not tree.focused and self._pass_focus(focus):
            tree.update(room)
        self._seen = None

    def handle(self, events: list[InputEvent]) -> bool | str:
        tree, input = self._tree, self._app.input
        if tree.pressed and not tree.usable(tree.pressed):
            self._hold(0)
        for event in events:
            engaged = tree.focused or self._holder  # Without, only what it takes can change it.
            if event.kind in ("move", "leave"):
                self._inside = event.kind == "move"
                if self._drag:
                    self._drag_to(event)
            elif event.kind == "release":
                self._release(event)
            elif event.kind == "scroll" or event.key.startswith("mouse"):
                self._point(event)
            elif tree.targets and self._type(event):
                event.take()
            if event.kind != "move" and (engaged or event.taken):
                self.lay_out()
        free = self._inside and not (input.over_ui or input.captured or self._others)
        node = self._under(input.window, input.mouse) if free else None
        if self._drag and node and node.entity != tree.pressed:
            node = None
        tree.set_state("hovered", node.entity if node else 0)
        node = tree.nodes[tree.pressed] if self._drag else node
        return bool(node) and (not _is_field(node) or "text")

    # The mouse.

    def _look(self, view: View) -> HitMap:
        if view is not self._seen:
            self._hits.look(view)
            self._seen = view
        return self._hits

    def _under(self, window: Any, position: Pair) -> WidgetNode | None:
        view = self._tree.targets and window and not window.closed and window.view_at(*position)
        return self._look(view).under(position) if view else None

    def _point(self, event: InputEvent) -> None:
        """A press, or a turn of the wheel."""
        node = self._under(event.window, event.position)
        if node:
            event.take()
        elif event.key:
            self._others.add(event.key)
        if event.notches and node:
            any(self._scroll_by(one, event.notches) for one in scrollers(node))
        elif event.key == "mouse_left":
            self._press(node if node and not node.disabled else None, event)

    def _press(self, node: WidgetNode | None, event: InputEvent) -> None:
        """A click leaves the keys to the game, unless its program has given them to a menu."""
        focus = self._tree.nodes.get(self._tree.focused)
        by_keys = focus is not None and not _is_field(focus) and focus.entity != self._visitor
        if node and isinstance(node.item, Control):
            self._focus(node if by_keys or _is_field(node) else None)
            self._visitor = node.entity * (_is_field(node) and not by_keys)
        elif not by_keys:
            self._focus(None)
        if not (node and (view := self._seen) and (at := self._hits.local(node, event.position))):
            return
        grip = 0.0
        if node.excess:
            _, bottom, right, _ = node.box
            if (right - at[0] if node.axis else at[1] - bottom) > looks.bar_room(node):
                return
            (length, way), along = looks.thumb(node), node.along(at)
            grip = along - way * (node.scroll / node.excess - 0.5)
            grip *= abs(grip) <= length / 2
        elif not isinstance(node.item, Control):
            return
        self._hold(node.entity, event.key, (view, grip))
        self._drag_to(event)
        if _is_field(node):
            (place, then), self._click = self._click, (event.position, time.monotonic())
            if place == event.position and self._click[1] - then < _DOUBLE_CLICK:
                editing.select_word(node)

    def _drag_to(self, event: InputEvent) -> None:
        assert self._drag is not None
        (view, grip), node = self._drag, self._tree.nodes.get(self._tree.pressed)
        if view.closed or not (node and (at := self._look(view).local(node, event.position))):
            return
        if isinstance(item := node.item, Slider):
            low, high = item.range
            self._slide(
                item, low + (high - low) * ((at[0] - node.centre[0]) / looks.travel(node) + 0.5)
            )
        elif isinstance(item, TextField):
            editing.point(node, at[0], extend=event.kind != "press" or "shift" in event.modifiers)
            self._tree.repaint(node)
        elif node.excess:
            share = (node.along(at) - grip) / looks.thumb(node)[1] + 0.5
            item.scroll = round(node.excess * min(max(share, 0), 1))

    def _release(self, event: InputEvent) -> None:
        self._others.discard(event.key)
        if event.key == self._holder:
            node = self._under(event.window, event.position) if self._drag else None
            if node and node.entity == self._tree.pressed:
                self._activate(node.item)
            self._hold(0)

    def _hold(self, entity: int, key: str = "", drag: tuple[View, float] | None = None) -> None:
        self._tree.set_state("pressed", entity)
        self._holder, self._drag = key, drag

    def _scroll_by(self, node: WidgetNode, notches: float) -> bool:
        """Returns whether it had any way left to go."""
        before = node.scroll
        wanted = round(before - notches * _NOTCH * node.theme.text_size)
        node.item.scroll = min(max(wanted, 0), node.excess)
        return node.scroll != before

    # Keys and gamepads.

    def _type(self, event: InputEvent) -> bool:
        """Returns whether it was for a widget."""
        node = self._tree.nodes.get(self._tree.focused)
        way = next(
            (way for way in _WAYS if event.matches(way, f"pad_{way}", f"pad_stick_{way}")), ""
        )
        if event.key == "tab" and event.modifiers <= {"shift"}:
            return self._move_focus(node, "back" if event.modifiers else "on", event)
        if node is None:  # While a game runs, its arrows are its own.
            return bool(way) and self._app.clock.paused and self._move_focus(None, way, event)
        item = node.item
        if isinstance(item, TextField) and way not in ("up", "down") and event.key[:3] != "pad":
            return self._edit(node, event)
        if isinstance(item, Slider) and way in ("left", "right"):
            step = (item.range[1] - item.range[0]) / _KEY_STEPS
            step = item.step * max(round(step / item.step), 1) if item.step else step
            self._slide(item, item.value + step * _WAYS[way][1])
        elif way:
            return self._move_focus(node, way, event)
        elif event.matches("escape", "pad_b") and node.entity == self._visitor:
            self._focus(None)
            return False  # It may close the menu too.
        elif not event.matches("enter", "kp_enter", "space", "pad_a"):
            return event.text == " "
        elif event.kind == "press":
            self._hold(node.entity, event.key)
            self._activate(item)
        return True

    def _edit(self, node: WidgetNode, event: InputEvent) -> bool:
        field, before = node.item, node.item.text
        if event.key[:1] == "f" and event.key[1:].isdigit():
            return False
        if event.key == "escape":
            self._focus(None)
        elif event.key.endswith("enter") and event.kind == "press":
            self._tell(field.on_submit, before)
        elif event.key:
            editing.press(node, event, self._app.input)
        else:
            editing.replace(node, event.text)
        if field.text != before:
            self._tell(field.on_change, field.text)
        self._tree.repaint(node)
        return True

    def _move_focus(self, node: WidgetNode | None, way: str, event: InputEvent) -> bool:
        """With no focus yet, it starts in the newest stack. Arrows stay within a stack."""
        windows = sorted(self._app.windows, key=lambda window: window is not event.window)
        for view in (view for window in windows for view in reversed(window.views)):
            controls = self._look(view).controls()
            if node in controls or (controls and node is None):
                break
        else:
            return False
        visiting = node is None or node.entity == self._visitor
        if node is None:
            root = controls[-1].root
            own = [
                one for one in controls if (one.root is root if root.children else not one.stack)
            ]
            node = own[-1 if way in ("back", "up") else 0]
        elif way in _WAYS:
            own = [
                one for one in controls if one.root is node.root or not (one.stack or node.stack)
            ]
            node = self._hits.beside(node, own, *_WAYS[way])
        else:
            node = controls[(controls.index(node) + (1 if way == "on" else -1)) % len(controls)]
        self._focus(node)
        self._visitor = node.entity * visiting
        node.scroll_into_view()
        return True

    def _pass_focus(self, old: WidgetNode) -> bool:
        """To a neighbour of one that was used up, or a gamepad would be stranded in its menu."""
        tree = self._tree
        gone = old.entity not in tree.nodes or old.item.disabled
        if not (gone and old.stack and old.item.focused) or isinstance(old.item, TextField):
            return False
        controls = (one for one in tree.nodes.values() if isinstance(one.item, Control))
        own = {
            one.path: one for one in controls if one.root is old.root and tree.usable(one.entity)
        }
        if not own:
            return False
        node = own[min(filter(old.path.__lt__, own), default=max(own))]
        self._visitor = node.entity * (old.entity == self._visitor)
        old.item.focused = False
        self._focus(node)
        node.scroll_into_view()
        return True

    def _focus(self, node: WidgetNode | None) -> None:
        """A hidden menu keeps its own, for when it is shown again."""
        tree = self._tree
        for entity in list(filter(tree.usable, tree.claims)):
            if node is None or entity != node.entity:
                tree.nodes[entity].item.focused = False
                del tree.claims[entity]
        if node:
            node.item.focused = True
        self._visitor = self._visitor if node and node.entity == self._visitor else 0

    # What widgets do.

    def _activate(self, item: Any) -> None:
        if isinstance(item, Button):
            self._tell(item.on_click)
        elif isinstance(item, Toggle):
            item.value = not item.value
            self._tell(item.on_change, item.value)

    def _slide(self, slider: Slider, value: float) -> None:
        low, high = slider.range
        if slider.step:
            value = low + round((value - low) / slider.step) * slider.step
        digits = 12 - math.floor(math.log10(high - low))  # So that three tenths are 0.3.
        if (value := min(max(round(value, digits), low), high)) != slider.value:
            slider.value = value
            self._tell(slider.on_change, value)

    def _tell(self, function: Callable[..., object] | None, *values: object) -> None:
        if function:
            self._app.world.emit(Callback(partial(function, *values)))


def _room(height: float) -> float:
    return 2 * (max(height - 2 * _MARGIN, 0.8 * height) // 2)


def _is_field(node: WidgetNode | None) -> bool:
    return node is not None and isinstance(node.item, TextField) and not node.disabled
