"""Queue: put each view's batches in order, and fill its draw list."""

from __future__ import annotations

from itertools import compress
from typing import Any

import esper
import numpy as np

from ecsgl.gpu.draws import Draw
from ecsgl.maths.rows import Rows, runs
from ecsgl.render.batching.batch import DrawBatch
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.batching.nesting import nested, reach_of
from ecsgl.render.batching.static_batching import MERGED_OUTPUTS, Pools, Run
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_uniforms import aim

_BY_Z = ("canvas", "hud")  # The layers that are painted in the order of z.


class QueueSystem(esper.Processor):
    """Opaque surfaces go bin by bin, then lines and points, the sky, and order-independent
    surfaces. Blended ones follow, from back to front across all bins."""

    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._device, self._pools = scene, resources.device, Pools(resources)

    def process(self, views: list[RenderView], output: str) -> None:
        epochs = self._scene.epochs
        for view in views:
            lens, draw_list = view.lens, view.draw_list
            assert lens is not None
            content = (view.grouping.epoch, view.batching.epoch)
            if content != view.sorting.inputs:
                self._classify(view)
                view.sorting.inputs = content
            places = (
                epochs.heights
                if view.space in _BY_Z
                else (epochs.places, self._scene.bounds.serial)
            )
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

    def _runs(self, view: RenderView, output: str) -> list[tuple[Draw, int, int]]:
        rests = _has_ground(view)

        def draw(batch: DrawBatch, piece: int) -> Draw:
            resting = batch.recipes[piece].resting
            return (
                batch.resting(resting, output) if rests and resting else batch.draws(output)[piece]
            )

        def draws(runs: list[Run]) -> list[tuple[Draw, int, int]]:
            return [(draw(batch, piece), first, n) for batch, piece, first, n in runs]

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

    def _classify(self, view: RenderView) -> None:
        batches = {group: view.batches[group] for group in view.groups}
        stages = {
            group: {_stage(view, recipe) for recipe in batch.recipes}
            for group, batch in batches.items()
        }
        view.blended = [group for group, own in stages.items() if "blended" in own]
        rests = _has_ground(view)
        view.depths_exact = not any(
            recipe.inputs.pipeline.blended
            or any(recipe.inputs.pipeline.offset)
            or (rests and recipe.resting)
            for batch in batches.values()
            for recipe in batch.recipes
        )
        view.timed = any(batch.timed for batch in batches.values())
        painted = not view.casting or any(batch.depends_on_paint for batch in batches.values())
        view.shapes_only = not painted
        firsts = view.order[[start for start, _ in view.groups.values()]]
        unbounded = self._scene.unbounded(firsts)
        view.unbounded = [] if unbounded is None else list(compress(view.groups, unbounded))

    def _order(self, view: RenderView, lens: CameraState) -> None:
        scene = self._scene
        unsorted: dict[str, list[Run]] = {"opaque": [], "thin": [], "weighted": [], "blended": []}
        for group, (start, stop) in view.groups.items():
            batch = view.batches[group]
            for piece, recipe in enumerate(batch.recipes):
                unsorted[_stage(view, recipe)].append((batch, piece, start, stop - start))
        opaque = unsorted["opaque"] + unsorted["thin"]
        sequence = opaque + unsorted["weighted"]
        view.opaque_runs, view.weighted_runs = len(opaque), len(sequence)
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

    def _back_to_front(
        self, view: RenderView, lens: CameraState, offset: int
    ) -> tuple[Rows, list[Run]]:
        """Entries of the draw list, and their runs. A shape with two sides has two entries."""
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
        batches = [view.batches[group] for group in view.blended]
        entities, entries = scene.store.entity_at[slots], slots
        keys: tuple[Any, ...] = entities, nearness
        if not view.space:
            outer, inner = nested(scene, slots, np.array(list(map(reach_of, batches)))[numbers])
            sided = np.array([any(one.sided for one in batch.recipes) for batch in batches])
            if len(outer) or sided.any():
                # An outer shape's back goes before all that it holds, and its front after.
                backs, sizes = sided[numbers].nonzero()[0], scene.bounds.spheres[3, slots]
                first, last = nearness.copy(), nearness.copy()
                np.minimum.at(first, outer, nearness[inner])
                np.maximum.at(last, outer, nearness[inner])
                sizes = sizes * np.isin(np.arange(len(slots)), outer)
                keys = (
                    np.concatenate([entities[backs], entities]),
                    np.concatenate([-sizes[backs], sizes]),
                    np.concatenate([first[backs], last]),
                )
                entries = np.concatenate([~slots[backs], slots])
                numbers = np.concatenate([numbers[backs], numbers])
        if len(keys) != len(view.last_sort) - 1 or not all(
            map(np.array_equal, keys, view.last_sort)
        ):
            view.last_sort = (*keys, np.lexsort(keys))
        by_depth = view.last_sort[-1]
        entries, numbers, sequence = entries[by_depth], numbers[by_depth], []
        for start, stop in runs(numbers):
            batch = batches[numbers[start]]
            pieces = [i for i, one in enumerate(batch.recipes) if _stage(view, one) == "blended"]
            if len(pieces) == 1:
                sequence.append((batch, pieces[0], offset + start, stop - start))
                continue
            # An entity's blended pieces must all be drawn before the next entity's.
            sequence += [
                (batch, piece, offset + place, 1)
                for place in range(start, stop)
                for piece in pieces
                if entries[place] >= 0 or batch.recipes[piece].sided
            ]
        return entries, sequence


def _has_ground(view: RenderView) -> bool:
    """Whether it has opaque surfaces, in which lines and points may lie."""
    recipes = (recipe for batch in view.batches.values() for recipe in batch.recipes)
    return any(_stage(view, recipe) == "opaque" for recipe in recipes)


def _stage(view: RenderView, recipe: DrawSpec) -> str:
    pipeline = recipe.inputs.pipeline
    if view.casting or not pipeline.blended:
        return "thin" if recipe.resting else "opaque"
    return "weighted" if pipeline.weighted else "blended"
