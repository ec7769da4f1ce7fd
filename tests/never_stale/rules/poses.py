"""Rigged meshes, the entities that pose them, and clips that move those."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import OUTPUTS, Kind, Spec
from tests.never_stale.rules.meshes import CORNERS, FACES, UVS

RIGGING = {
    "joints": (((0, 1),) * 4, ((0, 0), (1, 0), (2, 1), (0, 5))),
    "weights": (((1, 0),) * 4, ((1, 1), (0.2, 0.8), (0, 0), (0.6, 0.4))),
    "morph_positions": (
        None,
        np.stack([CORNERS, CORNERS[::-1]], axis=1),
        np.tile([(0.5, 0, 0.3), (0, -4, 0)], (4, 1, 1)),
    ),
    "morph_normals": (None, np.stack([CORNERS[::-1], CORNERS], axis=1)),
    "morph_uvs": (None, np.stack([UVS, UVS], axis=1) / 3),
    "positions": (CORNERS, CORNERS * 2),
    "faces": FACES[:3],
    "uvs": (UVS, None),
}
WEIGHTS = (0.0, 0.4, 1.0, -0.7)


class Poses(Machine):
    kinds = (
        Kind(eg.Mesh, RIGGING, chance=0.9),
        Kind(eg.MorphWeight, {"value": WEIGHTS}, chance=0.7, shared=False),
    )

    def populate(self):
        super().populate()
        for _ in range(10):
            self.rig()

    @edit(weight=4)
    def rig(self):
        """Give an entity a new skin or morph, change the one that it has, or take that away."""
        thing, cls = self.pick(self.things), self.pick([eg.Skin, eg.Morph])
        named = [self.pick(self.things) for _ in range(self.pick([1, 2, 3]))]
        values = {"targets": named}
        if cls is eg.Skin:  # No two alike, since ties in opaque depth are unspecified.
            binds = np.tile(np.eye(4), (len(named), 1, 1))
            binds[:, :3, 3] = [[self.dice.uniform(-0.3, 0.3) for _ in "xyz"] for _ in named]
            values = {"joints": named, "inverse_binds": binds}
        old, how = thing.naming.pop(cls, None), self.pick(["add", "assign", "assign", "remove"])
        if old and how == "remove":
            self.world.remove(thing.number, cls)
            return
        thing.naming[cls] = Spec(cls, values)
        real = values | {next(iter(values)): [one.number for one in named]}
        if old and how == "assign":
            for name, value in real.items():
                setattr(self.world.get(thing.number, cls), name, value)
        else:
            self.world.add(thing.number, cls(**real))

    @edit()
    def blink(self):
        """Have a clip hide or show an entity, and then put it back to rest."""
        thing = self.pick(self.things)
        shown = not self.world.has(thing.number, eg.Hidden)
        clip = eg.Clip("", [eg.Track(0, "visible", [0], [float(not shown)], rest=float(shown))])
        self.world.spawn(animator := eg.Animator([clip], [thing.number]))
        animator.play(loop=False)
        self.app.window.read()
        animator.stop()
        self.world.sync()

    @edit(weight=4)
    def animate(self):
        """Take a field to the middle of a clip, by a seek or by a step, and pause there."""
        thing = self.pick(self.things)
        slot, name, field, end = self.pick(
            [
                ("Transform", "position", "position", self.settle("position", (0.2, -0.1, 0.3))),
                ("MorphWeight", "value", "weight", self.pick(WEIGHTS)),
            ]
        )
        track = eg.Track(0, field, [0, 2], [np.zeros_like(end), np.multiply(end, 2)])
        self.world.spawn(animator := eg.Animator([eg.Clip("", [track])], [thing.number]))
        animator.play()
        if self.coin():
            animator.seek(1)
        else:
            self.app.step(1, render=self.coin())
        animator.pause()
        self.pause(self.pick(OUTPUTS))
        if slot in thing.held:
            thing.held[slot].values[name] = end
