"""Queue: put each view's batches in order, and fill its draw list."""

from __future__ import annotations

from itertools import compress

import esper
import numpy as np

from ecsgl.core.rows import Rows, runs
from ecsgl.gpu.draws import Draw
from ecsgl.systems.aiming import aim
from ecsgl.systems.lens import Lens
from ecsgl.systems.merging import MERGED_OUTPUTS, Pools, Run
from ecsgl.systems.recipe import Recipe
from ecsgl.systems.resources import Resources
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Viewpoint

_BY_Z = ("canvas", "hud")  # The layers that are painted in the order of z.


class QueueSystem(esper.Processor):
    """Opaque surfaces go bin by bin, then the sky, then order-independent surfaces; blended ones
    follow, from back to front across all bins."""

    def __init__(self, scene: Scene, resources: Resources) -> None:
        self._scene, self._device, self._pools = scene, resources.device, Pools(resources)

    def process(self, views: list[Viewpoint], output: str) -> None:
        epochs = self._scene.epochs
        for view in views:
            lens, draw_list = view.lens, view.draw_list
            assert lens is not None
            content = (view.grouping.epoch, view.batching.epoch)
            if content != view.sorting.inputs:
                self._classify(view)
                view.sorting.inputs = content
            places = epochs.heights if view.space in _BY_Z else epochs.places
            inputs = (content, view.blended and (lens.axes, places, epochs.structure))
            if inputs != view.queueing.inputs:
                self._order(view, lens)
                view.queueing.inputs = inputs
            if len(view.merges) and self._pools.overdrawn:
                view.merges.release()
                draw_list.runs = {}
            if output not in draw_list.runs:
                draw_list.runs[output] = self._runs(view, output)
            aim(self._scene, self._device, view, lens, content)
            view.aiming.epoch += draw_list.lights.write(view.lighting.block)

    def _runs(self, view: Viewpoint, output: str) -> list[tuple[Draw, int, int]]:
        def draws(runs: list[Run]) -> list[tuple[Draw, int, int]]:
            return [(batch.draws(output)[piece], first, n) for batch, piece, first, n in runs]

        sequence, opaque, weighted = view.sequence, view.opaque_runs, view.weighted_runs
        every = draws(sequence)  # Even those that are merged: leaving the merge must build nothing.
        if output not in MERGED_OUTPUTS:
            return every
        merged, single = view.merges.apply(self._pools, sequence[:opaque], view.order, output)
        runs = [(draw, 0, 1) for draw in merged] + draws(single) if merged else every[:opaque]
        if view.passes is not None and view.passes.sky is not None:
            runs.append((view.passes.sky, 0, 1))
        if view.passes is not None and weighted > opaque:
            runs += [*every[opaque:weighted], (view.passes.weighted(), 0, 1)]
        return runs + every[weighted:]

    def _classify(self, view: Viewpoint) -> None:
        batches = {group: view.batches[group] for group in view.groups}
        stages = {
            group: {_stage(view, recipe) for recipe in batch.recipes}
            for group, batch in batches.items()
        }
        view.blended = [group for group, own in stages.items() if "blended" in own]
        view.depths_exact = all(
            not recipe.inputs.pipeline.blended and not any(recipe.inputs.pipeline.offset)
            for batch in batches.values()
            for recipe in batch.recipes
        )
        view.timed = any(batch.timed for batch in batches.values())
        painted = not view.casting or any(batch.depends_on_paint for batch in batches.values())
        view.shapes_only = not painted
        firsts = view.order[[start for start, _ in view.groups.values()]]
        unbounded = self._scene.unbounded(firsts)
        view.unbounded = [] if unbounded is None else list(compress(view.groups, unbounded))

    def _order(self, view: Viewpoint, lens: Lens) -> None:
        scene = self._scene
        unsorted: dict[str, list[Run]] = {"opaque": [], "weighted": [], "blended": []}
        for group, (start, stop) in view.groups.items():
            batch = view.batches[group]
            for piece, recipe in enumerate(batch.recipes):
                unsorted[_stage(view, recipe)].append((batch, piece, start, stop - start))
        sequence = unsorted["opaque"] + unsorted["weighted"]
        view.opaque_runs, view.weighted_runs = len(unsorted["opaque"]), len(sequence)
        slots = view.order if sequence else view.order[:0]
        if view.blended:
            blended, sorted_runs = self._back_to_front(view, lens, len(slots))
            slots, sequence = np.concatenate([slots, blended]), sequence + sorted_runs
        rewritten = view.draw_list.slots.write(slots.astype(np.int32))
        if rewritten and view.structure_seen != scene.epochs.structure:
            self._device.stats.builds["drawlist"] += 1  # Seeing other entities is no rebuild.
        view.structure_seen = scene.epochs.structure
        if rewritten or sequence != view.sequence:
            view.sequence, view.draw_list.runs = sequence, {}
            view.queueing.epoch += 1

    def _back_to_front(self, view: Viewpoint, lens: Lens, offset: int) -> tuple[Rows, list[Run]]:
        scene = self._scene
        members = [view.order[slice(*view.groups[group])] for group in view.blended]
        numbers = np.repeat(np.arange(len(members)), list(map(len, members)))
        slots = np.concatenate(members)
        if view.space in _BY_Z:
            nearness = scene.matrix.origins[slots, 2]
        else:
            places = (
                scene.matrix.origins[slots].T if view.space else scene.bounds.spheres[:3, slots]
            )
            nearness = np.einsum("i,in->n", lens.axes[2], places)
        for number, group in enumerate(view.blended if view.planar else ()):
            plane = (group.bin.state or view.state).cutting_plane
            if plane and view.batches[group].is_section:  # On one plane, they tie.
                nearness[numbers == number] = plane.point.dot(lens.axes[2])
        keys = scene.store.entity_at[slots], nearness
        if not (view.last_sort and all(map(np.array_equal, keys, view.last_sort))):
            view.last_sort = (*keys, np.lexsort(keys))
        by_depth = view.last_sort[-1]
        numbers, sequence = numbers[by_depth], []
        for start, stop in runs(numbers):
            batch = view.batches[view.blended[numbers[start]]]
            pieces = [i for i, one in enumerate(batch.recipes) if _stage(view, one) == "blended"]
            # An entity's blended pieces must all be drawn before the next entity's.
            step = 1 if len(pieces) > 1 else stop - start
            firsts = range(offset + start, offset + stop, step)
            sequence += [(batch, piece, first, step) for first in firsts for piece in pieces]
        return slots[by_depth], sequence


def _stage(view: Viewpoint, recipe: Recipe) -> str:
    pipeline = recipe.inputs.pipeline
    if view.casting or not pipeline.blended:
        return "opaque"
    return "weighted" if pipeline.weighted else "blended"
