"""A render feature: all that the core of the renderer knows of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ecsgl.render.features.draw_hooks import DrawHooks
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import Shape
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable
from ecsgl.render.views.render_view import Expander, Splitter
from ecsgl.render.views.view_2d import View2D


class Feature(NamedTuple):
    draws: DrawHooks  # Its part in draw specs, which brings its program key and its GLSL.
    shape: Shape | None = None  # A component that it draws, which is no `Drawable`.
    table: Callable[[RenderWorld, Resources], SceneTable] | None = None  # Its data, by entity.
    splitters: tuple[Splitter, ...] = ()  # They divide a view's groups into variants.
    expander: Callable[[View2D], Expander] | None = None  # Each 2D view makes one.
