"""A render feature: all that the core of the renderer knows of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ecsgl.render.features.draw_hooks import DrawHooks
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import PassImage
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import DrawnComponent
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable
from ecsgl.render.views.render_view import Expander, RenderView, RowSorter, Sorter, Splitter
from ecsgl.render.views.view_2d import View2D


class Feature(NamedTuple):
    draws: DrawHooks = DrawHooks()  # Its part in draw specs, with its program key and its GLSL.
    shape: DrawnComponent | None = None  # A component that it draws, which is no `Drawable`.
    table: Callable[[RenderWorld, Resources], SceneTable] | None = None  # Its data, by entity.
    splitters: tuple[Splitter, ...] = ()  # They divide a view's groups into variants.
    expander: Callable[[View2D], Expander] | None = None  # Each 2D view makes one.
    sorter: Callable[[View2D], Sorter] | None = None  # Likewise.
    row_order: Callable[[RenderView], RowSorter] | None = None  # For a view with blended rows.
    preparer: Callable[[PassContext, View2D], None] | None = None  # Before a 2D view is drawn.
    # It draws all of the transparent pass, or returns False if sorting is enough.
    compositor: Callable[[PassContext, PassImage, Callable[..., None]], bool] | None = None
    room: Callable[..., object] | None = None  # What framing leaves to it: see guides/sights.py.
