"""The GL state that ecsgl relies on and never sets for a draw. Other code may have changed it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import repeat
from operator import call

import moderngl

from ecsgl.gpu import raw

_ON = {"FRAMEBUFFER_SRGB": raw.FRAMEBUFFER_SRGB, "MULTISAMPLE": 0x809D}
_OFF = {
    "STENCIL_TEST": 0x0B90,
    "RASTERIZER_DISCARD": 0x8C89,
    "PRIMITIVE_RESTART": 0x8F9D,
    "DEPTH_CLAMP": 0x864F,
    "COLOR_LOGIC_OP": 0x0BF2,
    "LINE_SMOOTH": 0x0B20,
    "POLYGON_SMOOTH": 0x0B41,
    "SAMPLE_ALPHA_TO_COVERAGE": 0x809E,
    "SAMPLE_ALPHA_TO_ONE": 0x809F,
    "SAMPLE_COVERAGE": 0x80A0,
    "SAMPLE_MASK": 0x8E51,
    **{f"CLIP_DISTANCE{i}": 0x3000 + i for i in range(8)},
}
# Byte order, row length, rows and pixels to skip, image height and images to skip: in, then out.
_PIXEL_STORE = (0x0CF0, 0x0CF2, 0x0CF3, 0x0CF4, 0x806E, 0x806D, 0x0D00, 0x0D02, 0x0D03, 0x0D04)
_PIXEL_BUFFERS = (0x88EB, 0x88EC)
_CLAMP_READ_COLOR, _FIXED_ONLY = 0x891C, 0x891D
# Where textures are bound to be made or written: the last of GL 3.3's 48 units. moderngl would take
# the last that one stage can have, which is 15 on one driver and 31 on another.
SCRATCH_UNIT = 47


def default_state(
    gl: moderngl.Context, direct: raw.Raw, clip_control: bool, pack_invert: bool
) -> Callable[[], object]:
    """A function that sets all of it. It runs in each frame that draws, so it has no loop."""
    context = gl.mglo
    steps: list[Callable[[], object]] = [
        gl.screen.use,  # moderngl binds the last one in use again, even if its owner has freed it.
        *(partial(context.enable_direct, flag) for flag in _ON.values()),
        *(partial(context.disable_direct, flag) for flag in _OFF.values()),
        partial(setattr, context, "default_texture_unit", SCRATCH_UNIT),
        partial(setattr, context, "depth_func", ">="),
        partial(setattr, context, "wireframe", False),
        partial(setattr, context, "line_width", 1.0),
        partial(setattr, context, "blend_equation", (moderngl.FUNC_ADD,)),
        partial(setattr, context, "provoking_vertex", moderngl.LAST_VERTEX_CONVENTION),
    ]
    calls = [
        ("DepthRange", 0.0, 1.0),
        ("ClampColor", _CLAMP_READ_COLOR, _FIXED_ONLY),
        ("BindSampler", SCRATCH_UNIT, 0),
        *(("PixelStorei", name, 0) for name in _PIXEL_STORE + (raw.PACK_INVERT,) * pack_invert),
        *(("BindBuffer", name, 0) for name in _PIXEL_BUFFERS),
        *[("ClipControl", raw.LOWER_LEFT, raw.ZERO_TO_ONE)] * clip_control,
    ]
    steps += [partial(direct.function(str(name), tuple(rest)), *rest) for name, *rest in calls]
    return lambda: deque(map(call, steps), 0)


def no_samplers(direct: raw.Raw) -> Callable[[], object]:
    """A function that takes ecsgl's samplers off the units, so textures have their own filters."""
    bind = direct.function("BindSampler", (0, 0))
    return lambda: deque(map(bind, range(16), repeat(0)), 0)
