"""Prepare: give each view a current batch for each bin that it sees, through the cache."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import EcsglError
from ecsgl.render.batching import grouping
from ecsgl.render.batching.batch import DrawBatch, Group
from ecsgl.render.passes.whole_view import Passes
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_2d import View2D
from ecsgl.render.views.view_key import Setup, ViewKey


class PrepareSystem(esper.Processor):
    """What a view no longer sees is released first, and so becomes idle."""

    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources = scene, resources

    def process(self, views: list[RenderView], *, build: bool = True) -> None:
        """Without `build`, it only releases."""
        epochs = self._scene.epochs
        for view in views:
            self._group(view)
            around = _surroundings(view)
            if build and view.tag is not None:
                self._prepare_passes(view, around)
            figures = view.space and epochs.structure
            inputs = (view.grouping.epoch, epochs.assets, view.state, around, figures)
            if inputs == view.batching.inputs:
                continue
            view.batching.inputs = None
            # Held until the new ones are built, which may find parts of theirs in the cache.
            outdated = self._release(view, around)
            if build:
                self._build(view, around)
                view.batching.inputs = inputs
            del outdated

    def _prepare_passes(self, view: RenderView, around: ViewKey) -> None:
        old = view.passes
        if old is None or not old.is_current(around, view.effects):
            view.passes = Passes(self._scene, self._resources, around, view.effects)
            if old is not None:
                old.release()
            view.draw_list.effects, view.draw_list.runs = view.passes.effects, {}
            view.queueing.epoch += 1

    def _group(self, view: RenderView) -> None:
        scene, state = self._scene, view.state
        seen = (view.culling.epoch, scene.epochs.bins, state.mode, state.plane)
        placed = (scene.epochs.places, scene.epochs.assets)
        texts = view.text_scales if isinstance(view, View2D) else None
        if (seen, view.planar and placed) == view.grouping.inputs and (
            texts is None or texts.is_current(scene, view)
        ):
            return
        view.grouping.inputs = None
        order, groups = grouping.by_bin(scene.bins, view.visible, view.levels)
        planar = any(group.state(state).cutting_plane for group in groups)
        view.sinks = {}
        if planar:
            order, groups = grouping.by_plane(scene, order, groups, state)
        if texts is not None:
            order, groups = texts.split(scene, self._resources, view, order, groups)
        if planar:
            sections = [group for group in groups if not isinstance(group.drawable, Mesh)]
            sections.sort(key=lambda g: -scene.store.entity_at[order[slice(*groups[g])]].max())
            view.sinks = {group: sink for sink, group in enumerate(sections)}
        view.order, view.groups, view.planar = order, groups, planar
        view.grouping.epoch += 1
        view.grouping.inputs = seen, planar and placed

    def _release(self, view: RenderView, around: ViewKey) -> list[DrawBatch]:
        outdated = [
            view.batches.pop(group)
            for group, batch in list(view.batches.items())
            if group not in view.groups
            or not batch.is_current(_setup(self._scene, view, group, around))
        ]
        for batch in outdated:
            batch.release()
        if outdated:
            view.batching.epoch += 1
            view.draw_list.runs = {}
        return outdated

    def _build(self, view: RenderView, around: ViewKey) -> None:
        for group in view.groups:
            if group not in view.batches:
                setup = _setup(self._scene, view, group, around)
                try:
                    view.batches[group] = DrawBatch(self._scene, self._resources, group, setup)
                except EcsglError as error:
                    # This is far from the line that caused it, so say whose it is.
                    slots = view.order[slice(*view.groups[group])]
                    entity = self._scene.store.entity_at[slots].min()
                    error.add_note(f"It arose in drawing entity {entity}.")
                    raise
                view.batching.epoch += 1


def _surroundings(view: RenderView) -> ViewKey:
    lighting = view.lighting
    return ViewKey(
        lighting.kinds,
        lighting.maps,
        lighting.fog is not None,
        view.casting,
        view.picture,
    )


def _setup(scene: RenderWorld, view: RenderView, group: Group, around: ViewKey) -> Setup:
    sprites: tuple[tuple[int, Map], ...] = ()
    if group.bin.sprite is True:
        links = scene.links["sprite"]
        used = np.bincount(links.of[view.order[slice(*view.groups[group])]]).nonzero()[0]
        sprites = tuple((link, links.components[link].batch_key) for link in used.tolist())
    sink = view.sinks.get(group, 0)
    return Setup(group.state(view.state), around, sink, sprites, group.text_scale)
