"""One context of ImGui and of ImPlot: its frames, and its recovery from an exception in one."""

from __future__ import annotations

import atexit
import ctypes
import itertools
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ecsgl.plugins.panels import style
from ecsgl.plugins.panels.lists import Command, FontAtlas, Lists
from ecsgl.toolkit import require

imgui, implot = require("slimgui.imgui", "gui"), require("slimgui.implot", "gui")

_LOCK = threading.RLock()  # ImGui has one current context for all threads.
_alive: dict[int, list[Any]] = {}  # Each pair of contexts, by a number of its own.
_dead: list[int] = []  # A finaliser can run in the middle of another's frame, so it only notes.
_numbers = itertools.count(1)


class PanelContext:
    def __init__(self) -> None:
        self._atlases: dict[int, FontAtlas] = {}
        with _restoring():
            while _dead:
                _destroy(_dead.pop())
            imgui.set_current_context(own := imgui.create_context())
            _alive[number := next(_numbers)] = self._pair = [own, _plot_context()]
            weakref.finalize(self, _dead.append, number)
            self.io = io = imgui.get_io()
            io.ini_filename = io.log_filename = None
            flags = imgui.BackendFlags
            io.backend_flags |= flags.RENDERER_HAS_TEXTURES | flags.RENDERER_HAS_VTX_OFFSET
            io.backend_flags |= flags.HAS_MOUSE_CURSORS
            io.config_input_trickle_event_queue = False  # Each event gets a frame of its own.
            io.config_input_text_cursor_blink = False  # It would keep an idle app awake.
            io.config_error_recovery_enable_debug_log = False
            io.config_debug_highlight_id_conflicts_show_item_picker = False  # It traps the process.
            style.dress(imgui)

    @contextmanager
    def current(self) -> Iterator[None]:
        """All of ImGui's calls need this."""
        with _restoring():
            imgui.set_current_context(self._pair[0])
            implot.set_current_context(self._pair[1])
            yield

    def frame(self, build: Callable[[], None]) -> Lists:
        try:
            imgui.new_frame()
            build()
            imgui.render()
        except BaseException:
            self._recover()
            raise
        return self._lists(imgui.get_draw_data())

    def _recover(self) -> None:
        """ImGui ends what was left open. ImPlot cannot, and has little to lose."""
        self.io.config_error_recovery_enable_assert = False
        try:
            imgui.end_frame()
        finally:
            self.io.config_error_recovery_enable_assert = True
            broken, self._pair[1] = self._pair[1], _plot_context()
            _discard(implot, broken)

    def _lists(self, data: Any) -> Lists:
        for texture in data.textures or ():
            self._update(texture)
        vertices, indices, commands, base, first = [], [], [], 0, 0
        for one in data.commands_lists:
            size = one.vtx_buffer_size
            vertices.append(ctypes.string_at(one.vtx_buffer_data, size * imgui.VERTEX_SIZE))
            own = ctypes.string_at(one.idx_buffer_data, one.idx_buffer_size * imgui.INDEX_SIZE)
            for command in one.commands:
                length = command.elem_count
                if length and (atlas := self._atlases.get(command.tex_ref.get_tex_id())):
                    part = np.frombuffer(own, f"u{imgui.INDEX_SIZE}")[command.idx_offset :][:length]
                    indices.append((part + np.uint32(base + command.vtx_offset)).tobytes())
                    commands.append(Command(atlas, command.clip_rect, first, length))
                    first += length
            base += size
        ratio = self.io.display_framebuffer_scale[0]
        return Lists(b"".join(vertices), b"".join(indices), tuple(commands), ratio)

    def _update(self, texture: Any) -> None:
        status = imgui.TextureStatus
        if texture.status in (status.WANT_CREATE, status.WANT_UPDATES):
            texture.set_tex_id(number := texture.get_tex_id() or next(_numbers))
            pixels = texture.get_pixels().tobytes()
            self._atlases[number] = FontAtlas((texture.width, texture.height), pixels)
            texture.set_status(status.OK)
        elif texture.status == status.WANT_DESTROY and texture.unused_frames:
            self._atlases.pop(texture.get_tex_id(), None)
            texture.set_tex_id(0)
            texture.set_status(status.DESTROYED)


def _plot_context() -> Any:
    implot.set_current_context(made := implot.create_context())
    style.dress_plots(implot)
    return made


@contextmanager
def _restoring() -> Iterator[None]:
    """Another app, or the program itself, may be in a frame of its own."""
    with _LOCK:
        before = [(library, library.get_current_context()) for library in (imgui, implot)]
        try:
            yield
        finally:
            for library, context in before:
                if context and not hasattr(context, "destroyed"):
                    library.set_current_context(context)


def _destroy(number: int) -> None:
    for library, context in zip((implot, imgui), _alive.pop(number)[::-1], strict=True):
        _discard(library, context)


def _discard(library: Any, context: Any) -> None:
    context.destroyed = True
    library.destroy_context(context)


@atexit.register
def _destroy_all() -> None:
    for number in list(_alive):
        _destroy(number)
