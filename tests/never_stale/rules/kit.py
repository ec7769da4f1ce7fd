"""The kit's components. Those that drive others do so for a while, and the model reads back."""

from copy import copy
from functools import wraps
from unittest.mock import patch

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind

ARROWS = (((0, 0, 0), (0.8, 0.3, 0.1), "red"), ((0.2, -0.4, 0.3), (-0.5, 0.6, 0), "cyan"))


def lines(width, arrows=()):
    drawing = eg.DebugLines(width)
    for arrow in arrows:
        drawing.arrow(*arrow)
    return drawing


def checked(method):
    """For an edit that the model knows nothing of: the checking renderer compares its frames."""

    @wraps(method)
    def call(self):
        with patch.object(self.app._display.frame, "checks", True):
            method(self)

    return call


class Facing(Machine):
    kinds = (
        Kind(
            eg.Billboard,
            {},
            values=lambda pick: {"upright": pick([False, True]), "softness": pick([None, 0.5])},
            chance=0.4,
        ),
    )


class Kit(Machine):
    kinds = (Kind(lines, {"width": (1.5, 3)}, chance=0.25, slot="Mesh"),)

    def read_back(self, spec):
        own = self.real(spec)
        spec.values |= {"position": own.position, "rotation": own.rotation}

    @edit(weight=4)
    def draw_lines(self):
        for spec in self.in_use(lines):
            if self.coin():
                self.real(spec).clear()
                spec.values["arrows"] = ()
            arrow = self.pick(ARROWS)
            self.real(spec).arrow(*arrow)
            spec.values["arrows"] = (*spec.values.get("arrows", ()), arrow)

    @edit(weight=3)
    def set_in_motion(self):
        if "Transform" in (thing := self.pick(self.things)).held:
            facing = [eg.FaceVelocity()] if self.coin() else []
            self.drive(thing, eg.Velocity((1, self.pick([-2, 2]), -3)), *facing)
            self.read_back(thing.held["Transform"])

    @edit(weight=3)
    def steer_a_view(self):
        eye, target = self.pick(self.eyes), self.pick(self.things).number
        self.app.input.press("a")
        rigs = [eg.Follow(target, (0, 0.5, 2.5)), eg.Orbit(speed=90), eg.Fly()]
        for rig in self.dice.sample(rigs, 3):
            self.drive(eye, rig)
        self.app.input.release("a")
        self.read_back(eye.held["pose"])
        eye.values["camera2d"] = copy(self.live[eye].camera2d)  # It follows what is 2D.

    @edit(weight=2)
    @checked
    def play_fountains(self):
        cube, emitter = eg.Mesh.cube(0.2), eg.Emitter(self.pick([0, 90, 400]), lifetime=(0.05, 0.3))
        first, second = (self.world.spawn(eg.Transform((x, 0, 0)), cube, emitter) for x in (0, 0.5))
        changes = [
            lambda: emitter.burst(30),
            lambda: self.world.add(first, eg.Billboard(upright=self.coin())),
            lambda: setattr(emitter, "colors", ["red", "lime", "blue"]),
            lambda: setattr(emitter, "spin", (90, 900)),
            lambda: setattr(emitter, "end_color", ("red", 0.5)),
            lambda: setattr(self.world.get(first, eg.Transform), "x", self.pick([-0.5, 40])),
            lambda: self.world.add(first, eg.Hidden()),
            lambda: self.world.remove(first, eg.Emitter),
            lambda: self.world.despawn(second),
        ]
        for change in self.dice.sample(changes, 4):
            self.app.step(0.04)
            change()
        self.app.step(0.04)
        self.world.despawn([first, second])

    @edit(weight=2)
    @checked
    def turn_a_billboard(self):
        card = self.world.spawn(place := eg.Transform(rotation=(0, 90, 0)), eg.Mesh.quad())
        for upright in (False, True):
            self.world.add(card, eg.Billboard(upright))
            place.scale = self.pick([(1, 3, 1), (-0.5, 0.5, 1)])
            self.app.step(0)
        self.world.remove(card, eg.Billboard)
        self.app.step(0)
        self.world.despawn(card)

    @edit(weight=2)
    @checked
    def set_off_a_firework(self):
        """It is drawn, and then goes of itself."""
        self.world.spawn(eg.Mesh.cube(0.2), eg.Emitter(), eg.Lifetime(0.15))
        self.app.step(0.1)
        self.app.step(0.1, render=self.coin())
