"""Draws of tile maps. A regular one is a quad whose pixels look up their cells; any other, or one
that is sorted by y, is a quad for each cell in view."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.drawable import Piece
from ecsgl.components.two_d.tile_layout import TileLayout
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core.signals import Derived, on_release, same
from ecsgl.gpu.draws import Inputs
from ecsgl.maths.rows import Rows, ranges
from ecsgl.render.batching.grouping import Groups, Variant
from ecsgl.render.features.draw_hooks import DrawRequest
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView


def add_inputs(request: DrawRequest, tiles: TileMap, inputs: Inputs) -> frozenset[str]:
    """Returns its kinds, as `Key2D` has them."""
    if not tiles._is_regular or request.variant.get("y_sorted"):
        inputs.uniforms["map_corner"] = tuple(tiles.extent / -2)
        return frozenset(["sprites", "cells"])
    images, layout = {"cells": tiles.cells}, tiles._layout
    if len(layout.animated):
        shown = layout.shown(frames_now(request.scene, layout)).reshape(layout.cut)
        images["frames"] = Image.of({"pixels": shown.astype(np.int32)})
        on_release(images.clear)  # The cache does not keep an image alive.
    for name, image in images.items():
        inputs.textures[name] = request.resources.image(image, "nearest", "clamp", "integer")
    inputs.uniforms["tile_size"] = tiles.tile_size
    return frozenset(["tiles", *["animated"] * ("frames" in images)])


def as_mesh(scene: RenderWorld, piece: Piece, tiles: TileMap) -> Piece:
    """An irregular map inside another drawable: a plain mesh, of the present frames."""
    layout = tiles._layout
    mesh = tiles._mesh(frames_now(scene, layout)) if len(layout.animated) else piece.mesh
    return Piece(mesh, replace(piece.walk, subject=None))


def frames_now(scene: RenderWorld, layout: TileLayout) -> Rows:
    """Whatever reads them is made again when a frame changes, and not as time passes."""
    frames = Derived(lambda: layout.frames_at(scene.time.get()), same)
    on_release(frames.release)
    on_release(lambda: scene.playing.discard(frames))
    scene.playing.add(frames)
    return frames.get()


def own_maps(scene: RenderWorld, slots: Rows) -> Rows:
    """The places among some slots of those that are drawn as a tile map, and as nothing else."""
    drawables = scene.assets["drawable"]
    kinds = {cls: 1 for cls in drawables.types if issubclass(cls, TileMap)}
    places = drawables.by_type(drawables.of[slots].astype(np.intp), kinds).nonzero()[0]
    return places.compress(scene.assets["sprite"].of[slots[places]] == 0)


def split_by_y_sort(view: RenderView, groups: Groups) -> Groups:
    """Tile maps with a `YSort` have the variant "y_sorted"."""
    scene = view.scene
    if not view.space or not len(places := own_maps(scene, groups.firsts)):
        return groups
    sorts, sizes = scene.assets["y_sort"].of, np.diff(groups.starts)
    slots, owners = ranges(groups.starts[places], sizes[places])
    scene.restructured.track_rows(slots := groups.order[slots])

    def divide(place: int) -> Iterator[tuple[Variant, Rows]]:
        own = groups.slots(place)
        for flag in np.unique(sorts[own] != 0).tolist():
            yield (("y_sorted", True),) * flag, own[(sorts[own] != 0) == flag]

    return groups.split(np.unique(places[owners[sorts[slots] != 0]]), divide)
