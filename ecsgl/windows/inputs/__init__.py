"""Keys, the mouse and gamepads: their raw events, and their state in a step."""
