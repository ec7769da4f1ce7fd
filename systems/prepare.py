"""Prepare: give each view a current batch for each bin that it sees, through the cache."""

from __future__ import annotations

from collections.abc import Hashable

import esper
import numpy as np

from ecsgl.components.view_state import State
from ecsgl.core.rows import runs
from ecsgl.systems.batch import Batch
from ecsgl.systems.bins import Bin
from ecsgl.systems.resources import Resources
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Viewpoint


class PrepareSystem(esper.Processor):
    """What a view no longer sees is released first, and so becomes idle."""

    def __init__(self, scene: Scene, resources: Resources) -> None:
        self._scene, self._resources = scene, resources

    def process(self, views: list[Viewpoint], *, build: bool = True) -> None:
        """Without `build`, it only releases."""
        for view in views:
            assert view.lens is not None
            self._group(view)
            view.lighting.update(self._scene, view.lens)
            inputs = (
                view.grouping.epoch,
                self._scene.epochs.assets,
                view.state,
                view.lighting.kinds,
            )
            if inputs == view.batching.inputs:
                continue
            view.batching.inputs = None
            # Held until the new ones are built, which may find parts of theirs in the cache.
            outdated = self._release(view)
            if build:
                self._build(view)
                view.batching.inputs = inputs
            del outdated

    def _group(self, view: Viewpoint) -> None:
        """Order the visible slots by bin, and the bins by their first slots."""
        bins = self._scene.bins
        inputs = (view.culling.epoch, self._scene.epochs.bins)
        if inputs == view.grouping.inputs:
            return
        order, numbers = view.visible, bins.of[view.visible]
        if len(order) and numbers.min() != numbers.max():
            # Bin numbers depend on history; first slots do not change when a part is swapped.
            first = np.full(len(bins), len(order))
            first[numbers[::-1]] = np.arange(len(order))[::-1]
            ranks = first.argsort().argsort().astype(np.min_scalar_type(len(bins)))
            by_bin = ranks[numbers].argsort(kind="stable")  # A radix sort, for small types.
            order, numbers = order[by_bin], numbers[by_bin]
        view.order = order
        view.groups = {bins[numbers[start]]: (start, stop) for start, stop in runs(numbers)}
        view.grouping.epoch += 1
        view.grouping.inputs = inputs

    def _release(self, view: Viewpoint) -> list[Batch]:
        outdated = [
            view.batches.pop(key)
            for key, batch in list(view.batches.items())
            if key not in view.groups
            or not batch.is_current(_state(view, key), view.lighting.kinds)
        ]
        for batch in outdated:
            batch.release()
        if outdated:
            view.batching.epoch += 1
            view.sequence, view.draw_list.runs = [], {}
        return outdated

    def _build(self, view: Viewpoint) -> None:
        views = len(self._scene.links["camera"])
        for key in view.groups:
            if key not in view.batches:
                assert isinstance(key, Bin)
                state, lights = _state(view, key), view.lighting.kinds
                view.batches[key] = Batch(self._resources, key, state, lights, views)
                view.batching.epoch += 1


def _state(view: Viewpoint, key: Hashable) -> State:
    assert isinstance(key, Bin)
    return key.state or view.state
