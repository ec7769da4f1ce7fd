"""Keeping each drawn entity's bin, and its rows in the GPU's tables, up to date.

An entity has two rows. One is 12 words: its basis, its tint as four 16-bit numbers, and its
material. The other is its origin and its number, so that a move without a turn uploads 16 bytes.
A far origin counts from a datum, in a third.
"""

from __future__ import annotations

import numpy as np

from ecsgl.maths.datum import datums, is_far
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, gather, merge
from ecsgl.render.scene.render_world import RenderWorld


def record(scene: RenderWorld) -> None:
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
        _place(scene, moved, _drawn(scene, changes.turned))
    if len(dressed := _drawn(scene, merge(changes.tinted, changes.restyled))):
        _dress(scene, dressed)
    scene.stamp(scene.placed, scene.poses.update(scene.matrix, changes.restructured, changes.moved))
    scene.stamp(scene.dressed, scene.feeds.update(changes.restructured))


def _place(scene: RenderWorld, moved: Rows, turned: Rows) -> None:
    scene.bounds.note(moved=moved, reshaped=turned)
    origins, placed = gather(scene.matrix.origins, as_index(moved)), NO_ROWS
    if not scene.has_datums and is_far(origins):
        scene.has_datums = True
        scene.datums.write_floats(scene.bins.drawn, np.zeros((len(scene.bins.drawn), 3)))
    if scene.has_datums:
        own = datums(origins)
        origins, placed = origins - own, scene.datums.write_floats(moved, own)
    placed = merge(placed, scene.origins.write_floats(moved, origins))
    if len(turned):
        bases = gather(scene.matrix.bases, as_index(turned)).astype(np.float32)
        placed = merge(placed, scene.entities.write(turned, bases))
    if scene.has_pivots:  # At the end of a long arm, a change too small for the tables still shows.
        placed = moved
    scene.stamp(scene.placed, placed)
    scene.epochs.places += len(placed) > 0


def _dress(scene: RenderWorld, slots: Rows) -> None:
    dress = np.empty((len(slots), 3), np.uint32)
    dress[:, :2] = (gather(scene.tint, slots) * 65535 + 0.5).astype("<u2").view("<u4")
    dress[:, 2] = scene.materials.of_link[scene.links["material"].of[slots]]
    scene.stamp(scene.dressed, scene.entities.write(slots, dress, first=9))
    entities = scene.store.entity_at[slots].astype(np.uint32)
    scene.stamp(scene.dressed, scene.origins.write(slots, entities, first=3))


def _rebin(scene: RenderWorld) -> None:
    changes, bins, drawables = scene.changes, scene.bins, scene.links["drawable"].of
    turned = changes.turned
    if len(turned) and len(turned := turned[drawables[turned] != 0]):
        x, y, z = gather(scene.matrix.bases, as_index(turned)).transpose(1, 2, 0)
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


def _drawn(scene: RenderWorld, slots: Rows) -> Rows:
    if not len(slots):
        return slots
    drawn = scene.bins.of[as_index(slots)] != 0
    return slots if drawn.all() else slots[drawn]
