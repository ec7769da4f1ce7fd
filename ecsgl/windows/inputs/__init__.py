"""Keys, the mouse and gamepads: their raw events, and their state in a step."""

from ecsgl.core import lazy

lazy.defer(__name__, "events")
