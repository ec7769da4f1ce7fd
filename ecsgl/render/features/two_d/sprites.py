"""The sprite table: each one's rectangle, and the part of its image that it shows.

A row is 12 floats: left, bottom, right and top in the entity's space; the same edges in the
image's pixels; and the number of the image's link.
"""

from __future__ import annotations

import weakref
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Image, Map, Texture
from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.components.two_d.tile_map import UNIT_SQUARE
from ecsgl.core.signals import RowSignal
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.draws import Sampled
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, gather, grown, merge
from ecsgl.render.batching.grouping import Groups, Variant
from ecsgl.render.features.two_d.atlas import LARGEST, Atlas, Cell
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import Shape
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import Changes, SceneTable
from ecsgl.render.views.render_view import RenderView


class Sprites(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources, device = scene, resources, scene.device
        self._store, self._links = scene.store, scene.assets["sprite"]
        self._table = GpuTable(device, texels=3, needed=scene.store.end)
        self._images = GpuTable(device, texels=1)  # By link: its cell, and whether it is crisp.
        self._textures_changed = RowSignal()  # By link.
        self.atlas = Atlas(device)
        self._boxes = np.zeros((0, 2, 3), np.float32)  # By slot.
        self._sizes = np.zeros((1, 2))  # By link.
        self._resized = NO_ROWS

    @cached_property
    def _written(self) -> list[DirtyReader]:
        """Not before the first sprite, since a table has a row for every entity."""
        tables = self._store.table(Sprite), self._store.table(cast(Any, Flipbook))
        return [marks.reader() for table in tables for marks in table.written]

    def cell(self, image: Image) -> int:
        """The number of an image's cell in the atlas."""
        make = partial(Cell, self._scene.device, self.atlas, weakref.ref(image))
        return self._resources.mirror(image, self.atlas, make).number

    def show(self, links: tuple[int, ...]) -> list[Map]:
        """Put the images of some links in the atlas, where sprites find them. Returns those."""
        self._textures_changed.track_rows(rows := np.array(links, np.intp))
        maps = [self._links.components[link].batch_key for link in links]
        cells = [(self.cell(one.image), one.crisp, 0, 0) for one in maps]
        self._images.write(rows, np.array(cells, np.float32))
        return maps

    def sprite_inputs(self) -> dict[str, Sampled]:
        sampled = self._resources.sampled
        return {"sprite_table": sampled(self._table), "sprite_images": sampled(self._images)}

    def atlas_inputs(self) -> dict[str, Sampled]:
        sampled, atlas = self._resources.sampled, self.atlas
        # No sample leaves its cell, and repeating is the cheapest for a software rasteriser.
        return {"atlas": sampled(atlas, "linear", "repeat"), "atlas_places": sampled(atlas.places)}

    def assets_changed(self, role: str, links: Rows) -> None:
        if role == "sprite":
            self._textures_changed.notify_rows(links)
            self._sizes = grown(self._sizes, len(self._links.components))
            textures = map(self._links.components.__getitem__, links.tolist())
            sizes = np.array([texture.size if texture else (0, 0) for texture in textures])
            changed = links[(self._sizes[links] != sizes).any(axis=1)]
            self._sizes[links] = sizes
            self._resized = distinct(self._links.users_of(changed.tolist()))

    def update(self, changes: Changes) -> None:
        if len(self._links):
            written = (reader.take() for reader in self._written)
            slots, self._resized = merge(changes.restructured, self._resized, *written), NO_ROWS
            if len(slots := slots[self._links.of[slots] != 0]):
                self._scene.gpu.shape.notify_rows(changed := self._write(slots))
                self._scene.bounds.note(reshaped=changed)

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        if len(self._links):
            own = self._links.of[slots] != 0
            boxes[own] = self._boxes[slots[own]]

    def upload(self) -> None:
        for table in (self._table, self._images, self.atlas.places):
            if table.used:
                table.upload()

    def tidy(self) -> None:
        self.atlas.tidy()

    def release(self) -> None:
        cache = self._resources.cache  # It may outlive the atlas.
        for key in [entry.key for entry in cache if entry.key.variant is self.atlas]:
            cache.discard(key)
        for part in (self._table, self._images, self.atlas):
            part.release()

    def _write(self, slots: Rows) -> Rows:
        """Returns the slots whose rows have changed."""
        size, anchor, flip_x, flip_y, region, sheet, frame = (
            gather(a, slots) for a in self._store.table(Sprite).arrays
        )
        links = self._links.of[slots]
        whole = self._sizes[links]
        corner = np.minimum(region[:, :2], whole)
        cell = np.minimum(np.where(region[:, 2:] > 0, region[:, 2:], whole), whole - corner) / sheet
        row, column = np.divmod(self._frames(slots, frame, sheet.prod(axis=1)), sheet[:, 0])
        corner += cell * np.column_stack([column, row])
        scale = np.nan_to_num(size / cell)
        size = cell * np.where(scale > 0, scale, np.where(scale[:, ::-1] > 0, scale[:, ::-1], 1))
        low = -anchor * size
        first, last = corner + cell * (0, 1), corner + cell * (1, 0)  # Images run downwards.
        flips = np.column_stack([flip_x, flip_y])
        rows = np.zeros((len(slots), 12), np.float32)
        rows[:, :9] = np.column_stack(
            [low, low + size, np.where(flips, last, first), np.where(flips, first, last), links]
        )
        self._boxes = grown(self._boxes, self._store.capacity)
        self._boxes[slots, :, :2] = rows[:, :4].reshape(-1, 2, 2)
        return self._table.write(slots, rows)

    def _frames(self, slots: Rows, frames: Floats, total: Floats) -> Floats:
        """A flipbook's frame counts from the sprite's own."""
        books = self._store.table(cast(Any, Flipbook))
        first, count, fps, loop, time = (gather(array, slots) for array in books.arrays)
        count = np.maximum(np.where(count > 0, count, total - first), 1)
        passed = np.nan_to_num(np.floor(time * fps + 1e-6))
        within = np.where(loop, passed % count, passed.clip(0, count - 1))
        shown: Floats = (frames + first + within) % total
        return shown


def _sprite_key(texture: Texture) -> Map | bool:
    """True for all whose images go in the atlas."""
    own = texture.batch_key
    return own if isinstance(own.image, RenderTexture) or max(texture.size) > LARGEST else True


SPRITE = Shape("sprite", _sprite_key, UNIT_SQUARE, planar=True)


def split_by_images(view: RenderView, groups: Groups) -> Groups:
    """Sprites in the atlas have the variant "images": the links of those that are in view."""
    scene, links = view.scene, view.scene.assets["sprite"].of
    places = (links[groups.firsts] != 0).nonzero()[0] if view.space else NO_ROWS

    def divide(place: int) -> list[tuple[Variant, Rows]]:
        slots = groups.slots(place)
        if scene.keys.at(slots[0]).shape != ("sprite", True):
            return [((), slots)]
        scene.restructured.track_rows(slots)
        return [((("images", tuple(np.bincount(links[slots]).nonzero()[0].tolist())),), slots)]

    return groups.split(places, divide)
