"""Keeping each drawn entity's bin, and its row of the GPU's entity table, up to date.

A row is 16 words: the matrix, the tint as four 16-bit numbers, the material, and the entity.
"""

from __future__ import annotations

import numpy as np

from ecsgl.core.rows import Rows, as_index, gather, merge
from ecsgl.systems.scene import Scene


def record(scene: Scene) -> None:
    """Act on `scene.changes`. An entity with nothing to draw costs no upload and no redraw."""
    changes, epochs, lights = scene.changes, scene.epochs, scene.links["light"]
    epochs.anything += bool(len(changes.moved) or len(changes.tinted))
    if len(lights) and len(changes.moved) and lights.of[as_index(changes.moved)].any():
        epochs.lights += 1
    _rebin(scene)
    if len(redrawn := scene.sprites.update(merge(changes.restructured, changes.restyled))):
        scene.stamp(scene.placed, redrawn)
        scene.bounds.note(reshaped=redrawn)
        epochs.places += 1
    if len(moved := _drawn(scene, changes.moved)):
        turned, index = _drawn(scene, changes.turned), as_index(moved)
        scene.bounds.note(moved=moved, reshaped=turned)
        if len(turned):
            placed = scene.entities.write(moved, gather(scene.matrix, index).astype(np.float32))
        else:
            placed = scene.entities.write_columns(moved, scene.matrix[index, :, 3].T, (3, 7, 11))
        if scene.bins.layers_in_use and (scene.z[index] != (z := scene.matrix[index, 2, 3])).any():
            scene.z[index] = z
            epochs.heights += 1
        scene.stamp(scene.placed, placed)
        epochs.places += len(placed) > 0
    if len(dressed := _drawn(scene, merge(changes.tinted, changes.restyled))):
        rest = np.empty((len(dressed), 4), np.uint32)
        rest[:, :2] = (gather(scene.tint, dressed) * 65535 + 0.5).astype("<u2").view("<u4")
        rest[:, 2] = scene.materials.of_link[scene.links["material"].of[dressed]]
        rest[:, 3] = scene.store.entity_at[dressed]
        scene.stamp(scene.dressed, scene.entities.write(dressed, rest, first=12))
    scene.stamp(scene.placed, scene.poses.update(scene.matrix, changes.restructured, changes.moved))
    scene.stamp(scene.dressed, scene.feeds.update(changes.restructured))


def _rebin(scene: Scene) -> None:
    changes, bins, drawables = scene.changes, scene.bins, scene.links["drawable"].of
    turned = changes.turned
    if len(turned) and len(turned := turned[drawables[turned] != 0]):
        x, y, z = np.moveaxis(gather(scene.matrix, as_index(turned))[..., :3], 0, -1)
        volume = x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2])
        mirrored = volume + x[2] * (y[0] * z[1] - y[1] * z[0]) < 0
        flipped = turned[mirrored != bins.mirrored[turned]]
        bins.mirrored[turned], turned = mirrored, flipped
    slots = merge(changes.tinted, changes.restyled, turned)
    if not len(slots):
        return
    restructured = bins.of[changes.restructured].any()
    shown = ((drawables[slots] | scene.links["sprite"].of[slots]) != 0) & ~scene.hidden[slots]
    reach = bins.reach[bins.of[slots]]
    scene.epochs.bins += bins.assign(slots, shown, scene.tint[slots, 3] < 1, scene.spaces[slots])
    scene.bounds.note(reshaped=slots[reach != bins.reach[bins.of[slots]]])
    if restructured or bins.of[changes.restructured].any():
        scene.epochs.structure += 1
        scene.epochs.places += 1  # Another drawable may have other bounds.


def _drawn(scene: Scene, slots: Rows) -> Rows:
    if not len(slots):
        return slots
    drawn = scene.bins.of[as_index(slots)] != 0
    return slots if drawn.all() else slots[drawn]
