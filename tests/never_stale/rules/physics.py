"""Colliders, which must equal those made afresh; and bodies, which move entities for a while."""

import numpy as np

import ecsgl as eg
from ecsgl.plugins.physics.contacts import Contacts
from ecsgl.plugins.physics.fitting import Fitter
from ecsgl.plugins.physics.outlines import _lines
from ecsgl.plugins.physics.simulation import Simulation
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind

COLLIDER = {
    "shape": ("auto", "box", "sphere", "capsule"),
    "size": (0.5, 0.2, (0.3, 0.9, 0.3)),
    "center": (None, None, (0.2, 0.1, 0)),
    "trigger": (False, False, True),
}


def outlines(simulation):
    """Their coordinates, in an order that does not depend on the colliders'."""
    return {
        (planar, moving, color): np.sort(ends.reshape(-1, 3), axis=0)
        for planar in (False, True)
        for moving in (False, True)
        for color, ends in _lines(simulation, planar, moving).items()
    }


class Bodies(Machine):
    kinds = (Kind(eg.Collider, COLLIDER, chance=0.6),)

    def draws_what_a_fresh_app_draws(self):
        super().draws_what_a_fresh_app_draws()
        self.collides_as_a_fresh_simulation_does()

    def collides_as_a_fresh_simulation_does(self):
        (fresh := Simulation(self.world, Contacts(()), None)).update()
        with self.app.physics._updated() as own:
            actual, expected = outlines(own), outlines(fresh)
        assert actual.keys() == expected.keys()
        for key, ends in expected.items():
            np.testing.assert_allclose(actual[key], ends, atol=1e-3, err_msg=str(key))

    @edit(weight=3)
    def fit_to_what_is_drawn(self):
        """Apart from the model, whose entities may come to draw nothing, which is refused."""
        world, mesh, place = self.world, eg.Mesh.cube(0.4), eg.Transform((0.5, 0, 0))
        collider = eg.Collider(self.pick(["auto", "box", "sphere", "hull", "mesh"]))
        top = world.spawn(eg.Parent(self.pick(self.things).number), mesh, collider)
        child = world.spawn(eg.Parent(top), place, mesh)
        changes = [
            lambda: setattr(mesh, "positions", mesh.positions * (1, 2, 1)),
            lambda: world.add(top, eg.Transform(scale=2)),
            lambda: world.add(child, eg.Mesh.cone()),
            lambda: world.add(child, eg.Collider()),
            lambda: world.add(child, eg.Instances(np.eye(3))),
            lambda: world.add(child, eg.Label()),
            lambda: world.remove(child, eg.Parent),
        ]
        for change in [lambda: None, *self.dice.sample(changes, 4)]:
            change()
            self.collides_as_a_fresh_simulation_does()
        world.despawn([top, child])

    def simulate(self, make):
        """Give a moving part to an entity, with `make(the number of another)`."""
        if placed := [thing for thing in self.things if "Transform" in thing.held]:
            thing = self.pick(placed)
            if "Collider" not in thing.held:
                self.put(thing, self.new(self.kind(eg.Collider)))
            with self.app.physics._updated() as own:
                planar = Fitter(own.bodies.tree, self.world.up).planar
                others = [  # A joint between 2D and 3D is refused.
                    one.number
                    for one in self.things
                    if thing not in one.lineage()
                    and all(planar(up.number) == planar(thing.number) for up in one.lineage())
                ]
            self.drive(thing, *make(self.pick([None, *others])))
            own = self.real(spec := thing.held["Transform"])
            spec.values |= {"position": own.position, "rotation": own.rotation}

    @edit(weight=3)
    def throw(self):
        kind, way = self.pick(["dynamic", "kinematic"]), (self.pick([-2, 2]), 1, -1)
        self.simulate(lambda _: [eg.RigidBody(kind, velocity=way, angular_velocity=(90, 0, 200))])

    @edit(weight=2)
    def walk(self):
        self.simulate(lambda _: [eg.Character(walk=(self.pick([-2, 2]), 0, 1))])

    @edit(weight=3)
    def swing(self):
        joint = self.pick([eg.Hinge, eg.Spring])
        self.simulate(lambda other: [eg.RigidBody(), joint(other, anchor=(0.4, 0.2, 0))])
