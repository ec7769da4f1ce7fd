"""Meshes: small ones, which share buffers with their equals, and a large one."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind

CORNERS = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0.1), (0.5, 0.5, 0), (-0.5, 0.5, 0.3)])
UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
FACES = (((0, 1, 2), (2, 3, 0)), ((0, 1, 2, 3),), ((0, 2, 1), (0, 1, 3)), ((0, 2),), None)
PER_VERTEX = {
    "positions": (CORNERS, CORNERS * 2, CORNERS[::-1], CORNERS - (40, 0, 0)),
    "uvs": (UVS, UVS * 2, None),
    "colors": (None, np.eye(4) * 0.5 + 0.5, np.maximum(np.eye(4), (0, 0, 0, 1))),
    "normals": (None, CORNERS + np.array((0, 0, 1))),
}


def arrays(pick):
    repeats = pick([1] * 7 + [9000])  # The repeated vertices are in no face.
    values = {name: pick(choices) for name, choices in PER_VERTEX.items()}
    values = {k: v if v is None else np.tile(v, (repeats, 1)) for k, v in values.items()}
    return values | {"faces": pick(FACES if repeats == 1 else FACES[:-1])}


MESHES = Kind(eg.Mesh, {}, values=arrays, chance=0.9)


def sheet(**values):
    """A mesh that always has four vertices and UVs, so that any overlay fits it."""
    return eg.Mesh(faces=FACES[0], uvs=UVS, **values)


def ring():
    """A closed mesh, which ties in depth with no other."""
    return eg.Mesh.torus(segments=8)


SHEETS = Kind(sheet, {"positions": PER_VERTEX["positions"]})
RINGS = Kind(ring, {})


class Meshes(Machine):
    kinds = (MESHES,)

    @edit(weight=4)
    def change_a_mesh(self):
        if not (meshes := self.in_use(eg.Mesh)):
            return
        spec, how = self.pick(meshes), self.pick(["edit", "assign", "update"])
        mesh, count = self.real(spec), len(spec.values["positions"])
        name, values = self.pick(PER_VERTEX.items())
        new = self.pick(values)
        if how == "update":
            spec.values = arrays(self.pick)
            mesh.update(**spec.values)
        elif how == "assign" or new is None or spec.values[name] is None:
            self.assign(spec, name, new if new is None else np.tile(new, (count // 4, 1)))
        else:
            row = self.pick(range(4))
            spec.values[name] = spec.values[name].copy()
            spec.values[name][row] = new[row]
            with mesh.edit(name, self.pick([None, slice(0, row + 1)])) as array:
                array[row] = new[row]
