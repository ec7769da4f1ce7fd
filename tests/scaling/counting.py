"""Counting the Python calls of a frame. With ten times as many things, there must be no more."""

import sys

from ecsgl.core import collector
from tests.support import unchecked

# What runs for each GL call: these, and all that they call.
_FOR_EACH_GL_CALL = {"Draw.render", "Draw.bind", "Renderer.apply", "Raw.__call__"}


def python_calls(work):
    """How many Python functions `work()` enters, apart from those that issue GL calls."""
    count = depth = 0

    def profile(frame, event, _):
        nonlocal count, depth
        code = frame.f_code
        issues_gl = code.co_qualname in _FOR_EACH_GL_CALL or "moderngl" in code.co_filename
        if event == "call":
            depth += issues_gl
            count += not depth
        elif event == "return":
            depth -= issues_gl

    with collector.paused():  # Or it would count the finalisers of other tests' garbage.
        sys.setprofile(profile)
        try:
            work()
        finally:
            sys.setprofile(None)
    return count


def assert_flat(make_app, scene, few=40):
    """`scene(app, count)` fills an app, and returns `frame(number)`, which changes it and draws."""

    def calls(count):
        frame = scene(unchecked(make_app()), count)
        for number in range(3):
            frame(number)
        return python_calls(lambda: frame(3))

    small, large = calls(few), calls(10 * few)
    assert large <= small + 25, f"{small} calls among {few}, but {large} among {10 * few}"
