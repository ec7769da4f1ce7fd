"""Queue: put each view's batches in order, and fill its draw list."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.core.rows import runs
from ecsgl.gpu.device import Device
from ecsgl.systems.batch import Group
from ecsgl.systems.bounds import spheres_around
from ecsgl.systems.cull import depth_range, least_near
from ecsgl.systems.lens import Lens
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Viewpoint


class QueueSystem(esper.Processor):
    """Opaque surfaces go bin by bin; blended ones follow, from back to front across all bins."""

    def __init__(self, scene: Scene, device: Device) -> None:
        self._scene, self._device = scene, device

    def process(self, views: list[Viewpoint], output: str) -> None:
        epochs = self._scene.epochs
        for view in views:
            lens, draw_list = view.lens, view.draw_list
            assert lens is not None
            content = (view.grouping.epoch, view.batching.epoch)
            if content != view.sorting.inputs:
                self._classify(view)
                view.sorting.inputs = content
            inputs = (content, view.blended and (lens.axes, epochs.places, epochs.structure))
            if inputs != view.queueing.inputs:
                self._order(view, lens)
                view.queueing.inputs = inputs
            if output not in draw_list.runs:
                draw_list.runs[output] = [
                    (batch.draws(output)[piece], first, count)
                    for batch, piece, first, count in view.sequence
                ]
            aim = (view.culling.inputs, view.pixel_ratio, view.unbounded and content)
            if aim != view.aiming.inputs:
                view.aiming.epoch += draw_list.view.write(self._view_block(view, lens))
                view.aiming.inputs = aim
            view.aiming.epoch += draw_list.lights.write(view.lighting.block)

    def _classify(self, view: Viewpoint) -> None:
        known, links = self._scene.bounds.known, self._scene.links["drawable"].of
        view.blended = [
            key for key in view.groups if any(k.blended for k, _ in view.batches[key].recipes)
        ]
        view.unbounded = [
            key
            for key, (start, _) in (view.groups.items() if self._scene.bounds.unknown else ())
            if not known[links[view.order[start]]]
        ]

    def _order(self, view: Viewpoint, lens: Lens) -> None:
        scene = self._scene
        sequence = [
            (view.batches[key], piece, start, stop - start)
            for key, (start, stop) in view.groups.items()
            for piece, (program, _) in enumerate(view.batches[key].recipes)
            if not program.blended
        ]
        slots = view.order if sequence else view.order[:0]
        if view.blended:
            members = [view.order[slice(*view.groups[key])] for key in view.blended]
            group = np.repeat(np.arange(len(members)), list(map(len, members)))
            blended = np.concatenate(members)
            nearness = np.einsum("i,in->n", lens.axes[2], scene.bounds.spheres[:3, blended])
            for number, key in enumerate(view.blended if view.planar else ()):
                plane = (key.bin.state or view.state).cutting_plane
                if plane and view.batches[key].is_section:  # On one plane, they tie.
                    nearness[group == number] = plane.point.dot(lens.axes[2])
            by_depth = np.lexsort((scene.store.entity_at[blended], nearness))
            group = group[by_depth]
            for start, stop in runs(group):
                batch = view.batches[view.blended[group[start]]]
                pieces = [i for i, (program, _) in enumerate(batch.recipes) if program.blended]
                # An entity's blended pieces must all be drawn before the next entity's.
                step = 1 if len(pieces) > 1 else stop - start
                firsts = range(len(slots) + start, len(slots) + stop, step)
                sequence += [(batch, piece, first, step) for first in firsts for piece in pieces]
            slots = np.concatenate([slots, blended[by_depth]])
        rewritten = view.draw_list.slots.write(slots.astype(np.int32))
        if rewritten and view.structure_seen != scene.epochs.structure:
            self._device.stats.builds["drawlist"] += 1  # Seeing other entities is no rebuild.
        view.structure_seen = scene.epochs.structure
        if rewritten or sequence != view.sequence:
            view.sequence, view.draw_list.runs = sequence, {}
            view.queueing.epoch += 1

    def _view_block(self, view: Viewpoint, lens: Lens) -> np.ndarray:
        """The uniform block `View`."""
        near, far = self._depth_limits(view, lens)
        with np.errstate(all="ignore"):
            eye = np.array(lens.eye)
            rounded = eye.astype(np.float32)
            from_offset = np.eye(4)
            from_offset[:3, :3] = lens.axes
            from_offset[:3, 3] = from_offset[:3, :3] @ (rounded - eye)
            projection = lens.projection(near, far, zero_to_one=self._device.precise_depth)
            z, w = projection[2:, 2:] * (-1, 1)  # By depth, which is -z.
            z = z if self._device.precise_depth else (z + w) / 2
            clip = (projection @ from_offset).T.ravel()
            rows = [clip, -from_offset[2], z, w, rounded, [view.pixel_ratio, *lens.size, 0, 0]]
            return np.concatenate(rows, dtype=np.float32, casting="unsafe")

    def _depth_limits(self, view: Viewpoint, lens: Lens) -> tuple[float, float]:
        spans = [view.depth_range, *(self._span_of(view, lens, key) for key in view.unbounded)]
        nears, fars = zip(
            *[span for span in spans if span and span[1] > 0] or [(1, 2)], strict=True
        )
        slack = 0.01 * max(fars)
        near = lens.near or (0.9 * min(nears) if lens.perspective else max(0, min(nears) - slack))
        if lens.far is None:
            return near, max(max(fars) + slack, 1.01 * near)
        return (near if lens.near else min(near, lens.far / 2)), lens.far

    def _span_of(self, view: Viewpoint, lens: Lens, key: Group) -> tuple[float, float] | None:
        """The depths of a group whose bounds were not known until it was built."""
        box = view.batches[key].box
        if box is None:
            return None
        matrices = self._scene.matrix[view.order[slice(*view.groups[key])]]
        matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
        offsets, radii = spheres_around(box, matrices)
        depths = (np.array(lens.eye) - matrices[..., 3] - offsets) @ np.array(lens.axes[2])
        ahead = depths + radii > 0
        return depth_range(depths[ahead], radii[ahead], least_near(self._device))
