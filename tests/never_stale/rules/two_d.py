"""Sprites, text, shapes and tile maps, in the 2D world, on the HUD and as labels."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, Thing
from tests.never_stale.rules.data import PALETTES
from tests.planar import noise

SPRITE = {
    "size": (None, (20, 14), (0, 9)),
    "anchor": ("center", "top_left", (1.5, 0.2)),
    "flip_x": (False, True),
    "region": (None, (1, 0, 30, 20)),
    "sheet": ((1, 1), (2, 2)),
    "frame": (0, 3),
    "border": (0, (2, 1, 0, 3)),
}
TEXT = {"text": ("Ab", "", "x y→"), "size": (12, 20), "anchor": (None, "top"), "width": (None, 14)}
TILES = {"indices": ([[0, 1], [-1, 3]], [[2, 1], [0, 3]], [[1, 0, 2]]), "tile_size": (4, (3, 5))}
MOVING = {0: eg.Tile(frames=[(1, 0.05), (2, 0.1)])}
TILES |= {"tiles": ({}, MOVING, {1: eg.Tile(offset=(2, 3))})}
TILES |= {"grid": (None, None, eg.TileGrid((6, 4), "isometric"))}
LIGHT = {"color": ("white", "red"), "intensity": (1, 0.3)}
CAMERA = {"position": ((0, 0), (5.3, -2), (90, 0)), "zoom": (1, 2, 0.6), "snap": (False, True)}
CAMERA |= {"bounds": (None, ((-9, -40), (70, 40)))}
POINTS = (((-8, -6), (9, -5), (0, 9)), ((-9, -9), (9, -9), (3, 0), (9, 9), (-9, 9)))
RECTANGLE = {"size": ((14, 9), (6, 20)), "radius": (0, 3), "stroke": (None, 2)}
POLYGON = {"points": POINTS, "holes": ((), (((-2, -2), (1, -2), (0, 2)),))}
POLYLINE = {"points": POINTS, "width": (1, 3), "closed": (False, True)}
BAR = {"source": (PALETTES,), "size": ((30, 6), (5, 24)), "title": ("", "T")}
BAR |= {"text_color": (None, "navy"), "ticks": (None, (0, 0.5)), "format": (None, ".1f")}
INK = {"text_size": (6, 9), "text_color": (None, "red")}
AXES = INK | {"box": (None, ((-1, -1, -1), (1, 0, 1))), "format": (None, ".1f")}
SHEET = noise(10, 10, channels=4)


def tile_map(**values):
    return eg.TileMap(sheet=eg.Texture(SHEET), **values)


class Planar(Machine):
    """They take the slot of meshes, since an entity cannot have a sprite beside another shape."""

    kinds = (
        Kind(eg.Sprite, SPRITE, chance=0.15, shared=False, slot="Mesh"),
        Kind(eg.Text, TEXT, chance=0.06, slot="Mesh"),
        Kind(eg.Circle, {"radius": (4, 9), "stroke": (None, 2)}, chance=0.06, slot="Mesh"),
        Kind(eg.TileMap, TILES, make=tile_map, chance=0.06, slot="Mesh"),
        Kind(eg.Rectangle, RECTANGLE, chance=0.06, slot="Mesh"),
        Kind(eg.Polygon, POLYGON, chance=0.06, slot="Mesh"),
        Kind(eg.Polyline, POLYLINE, chance=0.06, slot="Mesh"),
        Kind(eg.ColorBar, BAR, chance=0.04, slot="Mesh"),
        Kind(eg.Axes, AXES, chance=0.03, slot="Mesh"),
        Kind(eg.ScaleBar, INK | {"length": (None, 0.5)}, chance=0.02, slot="Mesh"),
        Kind(eg.OrientationLetters, INK | {"letters": ("RLAPSI", "EW")}, chance=0.02, slot="Mesh"),
        Kind(eg.Title, INK | {"text": ("A", "b")}, chance=0.02, slot="Mesh"),
        Kind(eg.Crop, {"size": ((9, 7), (0, 5), (0, 0))}, chance=0.05, shared=False),
        Kind(
            eg.Hud,
            {},
            values=lambda pick: {"anchor": pick(["top", "left"]), "window": pick([False, True])},
            slot="space",
        ),
        Kind(
            eg.Label,
            {},
            values=lambda pick: {"offset": (0, pick([4, -7])), "occluded": pick([False, True])},
            chance=0.05,
            slot="space",
        ),
        Kind(
            eg.Parallax,
            {},
            values=lambda pick: {"factor": pick([0, 0.5])},
            chance=0.05,
            slot="space",
        ),
        Kind(eg.YSort, {}, values=lambda pick: {"offset": pick([0, -9])}, chance=0.3),
        Kind(
            eg.Light2D, LIGHT | {"radius": (9, 30), "angle": (360, 90)}, chance=0.04, shared=False
        ),
        Kind(eg.AmbientLight2D, LIGHT, chance=0.02, shared=False),
    )

    def new(self, kind):
        spec = super().new(kind)
        if kind.type is eg.Sprite:
            spec.values["texture"] = self.some(self.kind(eg.Texture))
        return spec

    @edit()
    def spawn_a_sprite(self):
        held = {
            "Mesh": self.new(self.kind(eg.Sprite)),
            "Transform": self.new(self.kind(eg.Transform)),
        }
        self.things.append(Thing(self.world.spawn(*self.real(list(held.values()))), held))

    @edit(weight=2)
    def give_sprites_other_textures(self):
        sprites = self.in_use(eg.Sprite)
        if sprites and self.coin():
            self.assign(self.pick(sprites), "texture", self.some(self.kind(eg.Texture)))
            return
        texture = self.some(self.kind(eg.Texture))
        with self.world.query(eg.Sprite) as (batch,):
            batch.texture = self.real(texture)
        for spec in sprites:
            spec.values["texture"] = texture

    @edit()
    def flip_through_a_sheet(self):
        self.spawn_a_sprite()
        spec = self.things[-1].held["Mesh"]
        self.drive(self.things[-1], eg.Flipbook(fps=self.pick([10, 30])))
        spec.values["frame"] = self.real(spec).frame

    @edit(weight=2)
    def scale_a_text(self):
        """Two entities share it, so that their scales part and meet."""
        text = self.pick(self.in_use(eg.Text) or [self.new(self.kind(eg.Text))])
        while len(users := [one for one in self.things if one.held.get("Mesh") is text]) < 2:
            held = {"Mesh": text, "Transform": self.new(self.kind(eg.Transform))}
            self.things.append(Thing(self.world.spawn(*self.real(list(held.values()))), held))
        if place := self.pick(users).held.get("Transform"):
            self.assign(place, "scale", (self.pick([0.4, 1, 1.1, 2.5]),) * 3)

    @edit()
    def resize_rectangles(self):
        size = self.pick(RECTANGLE["size"])
        with self.world.query(eg.Rectangle) as (batch,):
            resized = set(batch)
            batch.size = np.tile(size, (len(batch), 1))
        for spec in self.in_use(eg.Rectangle):
            if self.real(spec) in resized:
                spec.values["size"] = size

    @edit()
    def set_a_tile(self):
        for spec in self.in_use(eg.TileMap):
            spec.values["indices"] = indices = np.array(spec.values["indices"])
            self.real(spec)[0, 1] = indices[0, 1] = self.pick([-1, 0, 2])

    @edit(weight=2)
    def move_a_2d_camera(self):
        index, (name, values) = self.pick(range(len(self.eyes))), self.pick(CAMERA.items())
        camera = self.views[index].camera2d
        setattr(camera, name, self.pick(values))
        settings = {name: getattr(camera, name) for name in CAMERA}
        self.eyes[index].values["camera2d"] = eg.Camera2D(**settings)
