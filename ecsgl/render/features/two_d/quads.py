"""The quad table: sprites, rectangles, circles and glyphs, as rows that one program draws.

An entity's row is 12 floats: left, bottom, right and top in its own space; the same edges in its
image's pixels, or a box's half size, radius and stroke; its image's link, which is 0 for a box; its
HUD's anchor or its label's offset; and whether that anchor is the window's. Glyphs depend on a
view's pixels, so each view writes rows for those that it sees.
"""

from __future__ import annotations

import weakref
from collections import defaultdict
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from ecsgl.components.material.material_key import SOLID_MODES
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Image, Map, Texture
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.anchors import CENTER
from ecsgl.components.two_d.shapes import Circle, Polygon, Polyline, Rectangle, box_numbers
from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tile_map import UNIT_SQUARE, TileMap
from ecsgl.core.memory.cache import VariantFamily
from ecsgl.core.signals import RowSignal, Value
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.draws import Sampled
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, grown, merge
from ecsgl.render.features.two_d.atlas import LARGEST, Atlas, Cell
from ecsgl.render.features.two_d.crops import Crops
from ecsgl.render.features.two_d.fat_boxes import FatBoxes
from ecsgl.render.features.two_d.glyphs import Blocks, Glyphs
from ecsgl.render.features.two_d.key import Key2D
from ecsgl.render.features.two_d.leases import Leases
from ecsgl.render.features.two_d.sprites import sprite_borders, sprite_quads
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import SPACES, BatchKey, DrawnComponent
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges
from ecsgl.render.scene.tracked_array import TrackedArray

# What an entity is to the table. A sprite with a texture of its own is none of the rest, and a
# nest is a drawable that may have text inside it.
KINDS = NONE, NEST, BOX, TEXT, SPRITE, CRISP = range(6)
_KIND_OF = {Rectangle: BOX, Circle: BOX, Text: TEXT}
_KNOWN = dict.fromkeys((type(None), Mesh, Polygon, Polyline, TileMap), NONE) | _KIND_OF
_BOX_COLUMNS = np.array([0, 1, 0, 1, 0, 1, 2, 3])


class Quads(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources, device = scene, resources, scene.device
        self._sprites, self._drawables = scene.assets["sprite"], scene.assets["drawable"]
        self.atlas, self.glyphs = Atlas(device), Glyphs(self._cell)
        self.images = Leases(self._lease_image, 0)  # By link.
        self.textures_changed = RowSignal()  # By link.
        self.glyph_rows = GlyphTable(GpuTable(device, texels=2, of="glyphs"))
        self._table = GpuTable(device, texels=3, needed=scene.store.end)
        self._cells = GpuTable(device, texels=1)  # By link: its cell, and whether it is crisp.
        self.crops, self.sliced = Crops(scene), Value(False)  # Whether any sprite has had a border.
        self._borders = GpuTable(device, texels=1, needed=scene.store.end)
        self._parts: tuple[Any, ...] = self._table, self._cells, self.glyph_rows.table, self.atlas
        # By slot. A text's revision counts what may have moved its glyphs.
        self.kinds = TrackedArray(np.zeros(0, np.int8))
        self.revisions, self._revision = TrackedArray(np.zeros(0, np.int64)), 0
        self._cull_boxes, self._codes = FatBoxes(), np.zeros(0, np.int8)
        self._counts = np.zeros((len(SPACES), len(KINDS)), np.intp)  # Slots, by their codes.
        self.in_use = defaultdict[str, Value[frozenset[int]]](partial(Value, frozenset()))
        # By link, of sprites' textures, of drawables and of spaces.
        self._textures = np.zeros((1, 3))  # Width, height and kind.
        self._drawable_kinds, self._numbers = np.zeros(1, np.int8), np.zeros((1, 7))
        self._glyphs = np.zeros(1, object)
        self._placements = np.array([(*CENTER, 0, 0, 0)])  # An anchor, and the end of a row.
        self._edited = self._retextured = NO_ROWS

    @property
    def atlas_bytes(self) -> int:
        return self.atlas.bytes

    def blocks(self, slots: Rows) -> tuple[Blocks, Floats]:
        """The texts of some entities, and the anchors of their spaces."""
        links = self._drawables.of[slots]
        blocks = Blocks(self._glyphs[links].tolist(), self._numbers[links])
        return blocks, self._placements[self._scene.spaces[slots], :2]

    def inputs(self, key: Key2D) -> dict[str, Sampled]:
        sampled, kinds = self._resources.sampled, key.kinds
        inputs = {"quad_table": sampled(self._table)}
        if key.cropped:
            inputs["crop_table"] = sampled(self.crops.table)
        if key.sliced:
            inputs["border_table"] = sampled(self._borders)
        if "sprites" in kinds:
            inputs["sprite_images"] = sampled(self._cells)
        if "texts" in kinds:
            inputs["glyph_table"] = sampled(self.glyph_rows.table)
        if key.atlas:
            # No sample leaves its cell, and repeating is the cheapest for a software rasteriser.
            inputs["atlas"] = sampled(self.atlas, "linear", "repeat")
            inputs["atlas_places"] = sampled(self.atlas.places)
        return inputs

    def assets_changed(self, role: str, links: Rows) -> None:
        if role == "sprite":
            self._textures_changed(links)
        elif role == "drawable":
            self._drawables_changed(links)
        elif role == "space":
            spaces = self._scene.assets["space"].components
            self._placements = grown(self._placements, len(spaces))
            for link in links.tolist():
                anchor = getattr(spaces[link], "anchor", CENTER)
                offset = getattr(spaces[link], "offset", anchor)
                self._placements[link] = *anchor, *offset, getattr(spaces[link], "window", False)

    def update(self, changes: SlotChanges) -> None:
        if not (self._scene.keys.spaces_2d.get() or len(self._codes) or len(self._sprites)):
            self._edited = NO_ROWS
            return
        self.glyph_rows.tidy()
        self.crops.update(changes)
        if len(slots := merge(changes.restructured, changes.rekeyed, self._retextured)):
            self._classify(slots)
            self._cull_boxes.reset(slots, self._scene.store.capacity)
        slots, self._edited, self._retextured = merge(slots, self._edited), NO_ROWS, NO_ROWS
        if len(self._sprites):
            slots = merge(slots, *(reader.take() for reader in self._written))
        if len(slots):
            self._write(slots)

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        if len(self._codes):
            own = self._drawable_kinds.take(self._drawables.of[slots]) >= BOX
            own |= self._sprites.of[slots] != 0
            np.copyto(boxes, self._cull_boxes.of(slots), where=own[:, None, None])

    def upload(self) -> None:
        if self._scene.keys.spaces_2d.get():
            for part in self._parts:
                part.upload()
            if self.crops.spaces.get():
                self.crops.table.upload()
            if self.sliced.get():
                self._borders.upload()

    def tidy(self) -> None:
        for part in (self.images, self.glyphs.leases, self.atlas):
            part.tidy()

    def release(self) -> None:
        self.images.release()
        self.glyphs.leases.release()
        cache = self._resources.cache  # It may outlive the atlas.
        for key in [entry.key for entry in cache if entry.key.variant is self.atlas]:
            cache.discard(key)
        for part in (*self._parts, self.crops.table, self._borders):
            part.release()

    @cached_property
    def _written(self) -> list[DirtyReader]:
        """Not before the first sprite, since a table has a row for every entity."""
        tables = map(self._scene.store.table, (Sprite, cast(Any, Flipbook)))
        return [marks.reader() for table in tables for marks in table.written]

    def _cell(self, image: Image, family: VariantFamily | None = None) -> int:
        """Lease an image's cell in the atlas. Returns its number."""
        make = partial(Cell, self._scene.device, self.atlas, weakref.ref(image))
        return self._resources.mirror(image, self.atlas, make, family).number

    def _lease_image(self, link: int) -> tuple[()]:
        own = self._sprites.components[link].batch_key
        row = np.array([(self._cell(own.image), own.crisp, 0, 0)], np.float32)
        self._cells.write(np.array([link]), row)
        return ()

    def _textures_changed(self, links: Rows) -> None:
        self.textures_changed.notify_rows(links)
        self._textures = grown(self._textures, len(self._sprites.components))
        facts = []
        for link in links.tolist():
            self.images.invalidate(link)
            if (one := self._sprites.components[link]) is None:
                facts.append((0, 0, NONE))
            else:
                facts.append((*one.size, (SPRITE + one.batch_key.crisp) * (_key(one) is True)))
        changed = links[(self._textures[links] != facts).any(axis=1)]
        self._textures[links] = facts
        self._retextured = self._sprites.slots_of(changed)
        self._scene.gpu.paint.notify_rows(self._sprites.users_of(links.tolist()))

    def _drawables_changed(self, links: Rows) -> None:
        every = self._drawables.components
        kinds = self._drawables.by_type(links, _KNOWN, NEST)
        self._drawable_kinds = grown(self._drawable_kinds, len(every))
        self._drawable_kinds[links] = kinds
        if not len(claimed := links[kinds >= BOX]):
            return
        self._numbers = grown(self._numbers, len(every))
        self._glyphs = grown(self._glyphs, len(every))
        if len(boxes := links[kinds == BOX]):
            self._numbers[as_index(boxes), :4] = box_numbers(self._drawables.pool_rows[boxes])
        if len(texts := links[kinds == TEXT]):
            blocks = self.glyphs.lay_out(list(map(every.__getitem__, texts.tolist())))
            self._glyphs[texts] = np.fromiter(blocks.glyphs, object)
            self._numbers[texts] = blocks.facts
        self._edited = self._drawables.slots_of(claimed)

    def _classify(self, slots: Rows) -> None:
        keys, capacity = self._scene.keys, self._scene.store.capacity
        self._codes = grown(self._codes, capacity)
        self.kinds.reserve(capacity)
        self.revisions.reserve(capacity)
        kinds, sprites = self._drawable_kinds[self._drawables.of[slots]], self._sprites.of[slots]
        kinds = np.where(keys.refused[slots], NEST * (kinds == TEXT), kinds)
        spaces = keys.space[keys.of.raw[slots]]
        kinds = np.where(sprites, self._textures[sprites, 2].astype(np.int8), kinds) * (spaces != 0)
        old, new = self._codes[slots], (spaces * len(KINDS) + kinds) * (kinds != NONE)
        if (old != new).any():
            self.kinds.write(slots, kinds)
            self._codes[slots], counts = new, self._counts.reshape(-1)
            counts += np.bincount(new, None, len(counts)) - np.bincount(old, None, len(counts))
            for space, own in zip(SPACES[1:], self._counts[1:], strict=True):
                self.in_use[space].set(frozenset(own.nonzero()[0].tolist()))

    def _write(self, slots: Rows) -> None:
        scene, images, links = (
            self._scene,
            self._sprites.of.take(slots),
            self._drawables.of.take(slots),
        )
        kinds, rows = self._drawable_kinds.take(links), np.zeros((len(slots), 12), np.float32)
        if len(self._sprites) and len(own := images.nonzero()[0]):
            kinds[own], rows[:, 8] = SPRITE, images
            sizes = self._textures[images[own], :2]
            rows[as_index(own), :8] = sprite_quads(scene.store, slots[own], sizes)
            self._write_borders(slots[own])
        if len(own := (kinds == BOX).nonzero()[0]):
            columns = self._numbers.take(links.take(own), axis=0).T[_BOX_COLUMNS]
            columns[:2] *= -1
            rows[as_index(own), :8] = columns.T
        spaces, edges, quads = scene.spaces.take(slots), rows[:, :4], kinds >= BOX
        if len(own := (kinds == TEXT).nonzero()[0]):
            self._revision += 1
            self.revisions.raw[texts := slots[own]] = self._revision
            self.revisions.signal.notify_rows(texts)
            scene.gpu.shape.notify_rows(texts)
            if len(own := own[spaces[own] == 0]):
                edges = edges.copy()  # The GPU has its glyphs' edges, and does not need these.
                edges[own] = Blocks([], self._numbers[links[own]]).bounds()
        if len(own := (quads & (spaces == 0)).nonzero()[0]):  # The HUD and labels are never culled.
            index = as_index(own)
            scene.bounds.note(reshaped=self._cull_boxes.fit(slots[index], edges[index]))
        if len(self._placements) > 1:
            rows[:, 9:] = self._placements.take(spaces, axis=0)[:, 2:]
        index = as_index((quads | (spaces != 0)).nonzero()[0])
        scene.gpu.shape.notify_rows(self._table.write(slots[index], rows[index]))

    def _write_borders(self, slots: Rows) -> None:
        store = self._scene.store
        if not self.sliced.get():
            if not store.table(Sprite).arrays[-1][as_index(slots)].any():
                return
            self.sliced.set(True)
            slots = np.arange(store.end())
        self._scene.gpu.shape.notify_rows(self._borders.write(slots, sprite_borders(store, slots)))


class GlyphTable:
    """A row is a glyph's edges; then its cell, its size, its entity's slot and its place there.

    Runs are taken from the end. Once most rows have been given up, all views start again.
    """

    def __init__(self, table: GpuTable) -> None:
        self.table, self.generation = table, Value(0)
        self._end = self._unused = 0

    def take(self, counts: Rows) -> Rows:
        starts: Rows = self._end + counts.cumsum() - counts
        self._end += int(counts.sum())
        return starts

    def free(self, counts: Rows) -> None:
        self._unused += int(counts.sum())

    def tidy(self) -> None:
        if self._unused > max(self._end // 2, 4096):
            self.generation.set(self.generation.get() + 1)
            self._end = self._unused = 0


def _key(texture: Texture) -> Map | bool:
    """True for all whose images go in the atlas."""
    own = texture.batch_key
    return own if isinstance(own.image, RenderTexture) or max(texture.size) > LARGEST else True


def is_plain(key: BatchKey) -> bool:
    """Whether its colour is all that sets it apart. Other texts and boxes are drawn as meshes."""
    own = key.material
    parts = key.table, key.texture, key.overlays, key.instances
    styled = own.code or own.maps or own.wireframe or own.strokes
    return parts == (None,) * 4 and not styled and own.alpha_mode not in SOLID_MODES


QUAD = DrawnComponent("sprite", _key, UNIT_SQUARE, True, frozenset(_KIND_OF), is_plain)
