"""Gamepads: their numbers as they come and go, their axes, and the keys that axes press."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from ecsgl.backends.keys import AXES, PAD_BUTTONS, PADS, PadState
from ecsgl.core.errors import BadValueError, StateError, brief, suggest
from ecsgl.windows.inputs import events

# The keys that an axis presses, each with the direction that it takes.
AXIS_KEYS = {
    "left_x": (("stick_left", -1), ("stick_right", 1)),
    "left_y": (("stick_down", -1), ("stick_up", 1)),
    "left_trigger": (("left_trigger", 1),),
    "right_trigger": (("right_trigger", 1),),
}
_DOWN, _UP = 0.6, 0.4  # They lie apart, so that a stick which trembles presses once.
_AXES = {
    **{axis: (tuple(PADS), axis) for axis in AXES},
    **{f"pad{pad}_{axis}": ((pad,), axis) for pad in PADS for axis in AXES},
}
_AT_REST = PadState("", (False,) * len(PAD_BUTTONS), (0.0,) * len(AXES))


class Gamepads:
    def __init__(self, on_key: Callable[[str, bool], None], post: Callable[[object], None]) -> None:
        self._on_key, self._post = on_key, post
        self.names: dict[int, str] = {}
        self.dead_zone = 0.15
        self.wanted = False  # Looking for devices is slow, so it waits until a program asks.
        self._axes: dict[tuple[int, str], float] = {}
        self._devices: dict[int, tuple[int, PadState]] = {}  # By the system's own numbers.

    def connect(self, name: str) -> int:
        if (number := next((pad for pad in PADS if pad not in self.names), None)) is None:
            raise StateError(f"There are {len(PADS)} gamepads already. Unplug one first.")
        self.names[number] = name
        self._post(events.GamepadPlugged(number, name, True))
        return number

    def disconnect(self, number: int) -> None:
        if number not in self.names:
            raise BadValueError(f"There is no gamepad {brief(number)}, only {sorted(self.names)}.")
        for button in PAD_BUTTONS:
            self._on_key(f"pad{number}_{button}", False)
        for axis in AXES:
            self.set(number, axis, 0)
        self._devices = {k: own for k, own in self._devices.items() if own[0] != number}
        self._post(events.GamepadPlugged(number, self.names.pop(number), False))

    def set(self, pad: int, axis: str, value: float) -> None:
        self._axes[pad, axis] = value
        for key, sign in AXIS_KEYS.get(axis, ()):
            if not _UP < sign * value < _DOWN:
                self._on_key(f"pad{pad}_{key}", sign * value >= _DOWN)

    def value(self, pad: int, axis: str) -> float:
        """A stick's dead zone is round. Its values rise from there to their own, at twice that."""
        if not (value := self._axes.get((pad, axis), 0.0)):
            return 0.0
        reach = abs(value)
        if not axis.endswith("trigger"):
            reach = math.hypot(*(self._axes.get((pad, axis[:-1] + way), 0) for way in "xy"))
        return value * min(max(2 * (reach - self.dead_zone) / reach, 0), 1)

    def update(self, devices: Mapping[int, PadState]) -> None:
        """Take on what has changed in the real ones, which leaves injected input as it is."""
        for device in self._devices.keys() - devices.keys():
            self.disconnect(self._devices[device][0])
        for device, new in devices.items():
            if device not in self._devices and len(self.names) == len(PADS):
                continue
            pad, old = self._devices.get(device) or (self.connect(new.name), _AT_REST)
            self._devices[device] = pad, new
            for button, was, down in zip(PAD_BUTTONS, old.buttons, new.buttons, strict=True):
                if down != was:
                    self._on_key(f"pad{pad}_{button}", down)
            for axis, before, value in zip(AXES, old.axes, new.axes, strict=True):
                if value != before:
                    self.set(pad, axis, value)


def find_axis(name: str) -> tuple[tuple[int, ...], str]:
    """The pads that a name stands for, and their axis."""
    if not isinstance(name, str) or name not in _AXES:
        hint = suggest(name, _AXES) or f" The axes are {', '.join(AXES)}."
        raise BadValueError(f"There is no axis {brief(name)}.{hint}")
    return _AXES[name]
