"""The trees that ray casts keep, against brute force, through random changes."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.maths import box_tree
from tests.interrupts import entries
from tests.refusal import refused

DOWN = (0, -1, 0)


class Enemy:
    pass


def matrix_of(position, rotation, scale):
    axes = [eg.Quat(*rotation).apply(axis) for axis in np.eye(3)]
    return np.vstack([np.column_stack([np.transpose(axes) * scale, position]), (0, 0, 0, 1)])


def lineage(world, entity):
    parent = world.get(entity, eg.Parent, None)
    return [entity, *(lineage(world, parent.entity) if parent else ())]


def triangles_of(world, entity, mesh):
    """In the world, by the formulas, with nothing kept."""
    points, matrices = np.column_stack([mesh.positions, np.ones(9)]), [world.matrix(entity)]
    if morph := world.get(entity, eg.Morph, None):
        points[:, :3] += (
            world.get(morph.targets[0], eg.MorphWeight).value * mesh.morph_positions[:, 0]
        )
    if skin := world.get(entity, eg.Skin, None):
        joints = np.linalg.inv(matrices[0]) @ [world.matrix(joint) for joint in skin.joints]
        points = np.einsum("vj,jab,vb->va", mesh.weights, joints, points)
    if rows := world.get(entity, eg.Instances, None):
        every = zip(rows.positions, rows.rotations.tolist(), rows.scales, strict=True)
        matrices = [matrices[0] @ matrix_of(*row) for row in every]
    return np.concatenate([(points @ matrix.T)[mesh.faces, :3] for matrix in matrices])


def brute_force(world, origins, ways, reach, only):
    best, found = np.full(len(ways), np.inf), np.zeros((len(ways), 5))
    for entity, (mesh,) in world.query(eg.Mesh):
        line = lineage(world, entity)
        if any(world.has(one, eg.Hidden) for one in line):
            continue
        if only and not any(world.has(one, only) for one in line):
            continue
        a, b, c = triangles_of(world, entity, mesh).swapaxes(0, 1)
        systems = np.stack(np.broadcast_arrays(b - a, c - a, -ways[:, None]), axis=-1)
        u, v, t = np.linalg.solve(systems, (origins[:, None] - a)[..., None])[..., 0].T
        t = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0) & (t <= reach), t, np.inf)
        for ray in (t.min(axis=0) < best).nonzero()[0]:
            face = t[:, ray].argmin()
            normal = np.cross(b - a, c - a)[face]
            best[ray] = t[face, ray]
            found[ray] = entity, face % len(mesh.faces), *normal / np.linalg.norm(normal)
    return best, found


class Scene:
    def __init__(self, world, seed):
        self.world, self.rng, self.things = world, np.random.default_rng(seed), []
        self.joints = [world.spawn(self.transform(), eg.MorphWeight(0.5)) for _ in range(2)]
        self.shared = self.mesh()

    def transform(self):
        rng = self.rng
        return eg.Transform(rng.uniform(-4, 4, 3), rng.uniform(0, 360, 3), rng.uniform(0.5, 1.5, 3))

    def mesh(self):
        rng, faces = self.rng, [(k, (k + 1) % 9, (k + 3) % 9) for k in range(9)]
        rig = {"joints": [(0, 1)] * 9, "weights": rng.permuted([(0.25, 0.75)] * 9, axis=1)}
        deltas = rng.uniform(-2, 2, (9, 1, 3))
        return eg.Mesh(rng.uniform(-2, 2, (9, 3)), faces, morph_positions=deltas, **rig)

    def toggle(self, entity, component):
        cls = type(component)
        had = self.world.has(entity, cls)
        self.world.remove(entity, cls) if had else self.world.add(entity, component)

    def spawn(self):
        mesh = self.shared if self.rng.random() < 0.5 else self.mesh()
        self.world.spawn(self.transform(), mesh)

    def change(self):
        world, rng = self.world, self.rng
        things = [entity for entity, _ in world.query(eg.Mesh)]
        one, joint = int(rng.choice(things)), int(rng.choice(self.joints))
        match rng.integers(16):
            case 0:
                self.spawn()
            case 1:
                world.despawn(things[-1])
            case 2:
                world.get(one, eg.Transform).position = rng.uniform(-4, 4, 3)
            case 3:
                with world.query(eg.Transform, eg.Mesh) as (every, _):
                    every.position = rng.uniform(-4, 4, (len(every), 3))
            case 4:
                with world.get(one, eg.Mesh).edit("positions") as positions:
                    positions[rng.integers(9)] = rng.uniform(-6, 6, 3)
            case 5:
                world.add(one, self.mesh())
            case 6:
                self.toggle(one, eg.Hidden())
            case 7:
                self.toggle(one, Enemy())
            case 8:
                self.toggle(one, eg.Parent(things[0] if one != things[0] else joint))
            case 9:
                self.toggle(one, eg.Skin([joint, world.spawn(self.transform())]))
            case 10:
                self.toggle(one, eg.Morph([joint]))
            case 11:
                world.get(joint, eg.Transform).rotation = rng.uniform(0, 360, 3)
            case 12:
                world.get(joint, eg.MorphWeight).value = rng.uniform(-3, 3)
            case 13:
                spots, turns, sizes = rng.uniform(0.5, 1.5, (3, 6, 3))
                rows = eg.Instances(3 * spots, rotations=360 * turns, scales=sizes)
                self.toggle(one, rows)
            case 14:
                for _, (rows,) in world.query(eg.Instances):
                    rows.positions = rng.uniform(-9, 9, (6, 3))
            case _:  # Which makes the store grow.
                world.spawn_batch(20)


@pytest.mark.parametrize("seed", range(3))
def test_casts_equal_brute_force_whatever_has_changed(world, seed, monkeypatch):
    if seed:  # So that a small scene takes the ways of a large one.
        for name in ("_AT_FIRST", "_IN_CACHE", "_AT_ONCE"):
            monkeypatch.setattr(box_tree, name, 50)
        monkeypatch.setattr(box_tree, "_BINNING", 0)
    scene, hit = Scene(world, seed), 0
    for _ in range(12):
        scene.spawn()
    for step in range(70):
        scene.change()
        origins = scene.rng.uniform(-9, 9, (150 if step % 10 == 0 else 30, 3))
        if seed == 2:  # From one point, so that they are binned.
            origins[:] = origins[0] / 2
        ways = scene.rng.uniform(-5, 5, origins.shape) - origins
        ways[::5] *= (0, 1, 0)
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        reach, only = scene.rng.choice([8, 99]), Enemy if step % 7 == 6 else None
        hits = eg.raycast(world, origins, ways, max_distance=reach, only=only)
        distances, found = brute_force(world, origins, ways, reach, only)
        np.testing.assert_allclose(hits.distance, distances, atol=1e-4)
        np.testing.assert_allclose(hits.normal, found[:, 2:], atol=1e-3)
        assert hits.entity.tolist() == found[:, 0].tolist()
        assert hits.face.clip(0).tolist() == found[:, 1].tolist()
        hit += np.isfinite(distances).sum()
    assert hit > 300


def test_a_tree_that_moves_have_worn_is_sorted_again(monkeypatch):
    rng, tested, descend = np.random.default_rng(0), [], box_tree._descend
    monkeypatch.setattr(box_tree, "_descend", lambda *a: tested.append(len(a[1])) or descend(*a))

    def scattered():
        return rng.uniform(0, 100, (3, 4000)) + np.array([0, 1])[:, None, None]

    def work():
        tested.clear()
        list(tree.crossed(box_tree.Rays(*rays), np.full(200, 5.0)))
        return sum(tested)

    tree, rays = box_tree.BoxTree(scattered()), rng.uniform(0, 100, (2, 3, 200)) / [[[1]], [[100]]]
    fresh = work()
    tree.refit(np.arange(4000), scattered())
    assert work() < 1.5 * fresh < 200 * 20


@pytest.fixture
def walks(monkeypatch):
    counts, walk = [], box_tree.BoxTree._walk
    monkeypatch.setattr(box_tree.BoxTree, "_walk", lambda *a: counts.append(len(a[2])) or walk(*a))
    return counts


@pytest.mark.parametrize("eye", [(0, 0, 0), (1.5, 0.5, 0.5), (0, -1, 0), (3e4, 1e4, 2e4)])
@pytest.mark.parametrize("reach", [None, 3])
def test_rays_from_one_point_are_binned_and_hit_the_very_same(
    world, walks, monkeypatch, eye, reach
):
    """They go through corners and along edges, from inside, from a corner, a face and afar."""
    world.spawn(eg.Transform(scale=(9, 5, 7)), eg.Mesh.sphere())
    world.spawn(eg.Transform((0, -1, 0), scale=0.01), eg.Mesh.plane(400))
    world.spawn(eg.Transform(scale=0), eg.Mesh.cube())
    world.spawn(eg.Mesh.cube(), eg.Instances([(2, 0, 0), (0, 2, 2), (-2, 0, 1)]))
    ways = np.indices((17, 17, 17)).reshape(3, -1).T / 2 - 4 - eye
    ways = ways[ways.any(axis=1)]
    binned = eg.raycast(world, eye, ways, max_distance=reach)
    assert len(ways) not in walks
    monkeypatch.setattr(box_tree, "_BINNING", len(ways))
    walked = eg.raycast(world, eye, ways, max_distance=reach)
    assert len(ways) in walks
    np.testing.assert_equal(vars(binned), vars(walked))


def test_rays_through_many_boxes_walk_the_tree(world, walks):
    spots = [(0, -y, 0) for y in range(100)]
    sheets = world.spawn_batch(100, eg.Transform.many(position=spots), eg.Mesh.plane())
    assert set(eg.raycast(world, (0.25, 1, 0), [DOWN] * 2000).entity) == {sheets[0]}
    assert walks == [2000]


def test_only_names_types_entities_or_layers_with_their_descendants(world):
    def sheet(y, *more):
        return world.spawn(eg.Transform((0, y, 0)), eg.Mesh.plane(), *more)

    def hit(only, **more):
        return getattr(eg.raycast(world, (0, 9, 0), DOWN, only=only, **more), "entity", None)

    orc, ground = world.spawn(Enemy()), world.spawn(eg.Layers("ground", "solid"))
    floor, arm = sheet(0, eg.Parent(ground)), sheet(1, eg.Parent(orc))
    grass, cloud = sheet(2, eg.Parent(ground), eg.Layers("plants")), sheet(3)
    assert hit(None) == cloud
    assert hit(Enemy) == hit(orc) == hit(np.array([arm, floor])) == hit([Enemy, "ground"]) == arm
    assert hit("ground") == hit(eg.Layers("solid")) == hit([floor, orc], ignore=arm) == floor
    assert hit(ground) == hit({"plants", "ground"}) == grass
    assert hit([]) is hit("water") is hit(eg.Velocity) is None
    with refused(TypeError, "by its class"):
        hit(Enemy())
    with refused(TypeError, "not a mask"):
        hit(np.array([True, False]))


def test_of_surfaces_in_one_place_the_lowest_entity_is_hit(world):
    sheets = [world.spawn(eg.Mesh.plane(size)) for size in (2, 4, 1, 2)]
    assert eg.raycast(world, (0.25, 1, 0.125), DOWN).entity == sheets[0]


def test_a_build_that_fails_leaves_nothing_stale(world):
    class Fickle(eg.Drawable):
        fails = True

        def build(self, state):
            return 1 / 0 if self.fails else None

    floor = world.spawn(eg.Transform(), eg.Mesh.plane())
    eg.raycast(world, (0, 1, 0), DOWN)
    world.get(floor, eg.Transform).x = 5
    world.spawn(fickle := Fickle())
    with pytest.raises(ZeroDivisionError):
        eg.raycast(world, (5, 1, 0), DOWN)
    fickle.fails = False
    assert eg.raycast(world, (5, 1, 0), DOWN).entity == floor


def test_no_rays_give_empty_arrays(world):
    world.spawn(eg.Mesh.cube())
    assert eg.raycast(world, (0, 1, 0), np.zeros((0, 3))).position.shape == (0, 3)


def test_a_cast_that_is_interrupted_leaves_nothing_stale(world, monkeypatch):
    monkeypatch.setattr(box_tree, "_SORT", -1000)  # Each cast sorts the tree again.
    spots = np.array([(3.0 * x, 0, 0) for x in range(9)])
    cubes = world.spawn_batch(9, eg.Transform.many(position=spots), eg.Mesh.cube())

    def shift(by):
        with world.query(eg.Transform) as (every,):
            every.position = np.roll(spots, by, axis=0)

    def cast():
        return eg.raycast(world, spots + np.array([0, 2, 0]), DOWN).entity.tolist()

    cast()
    shift(-1)
    for stop in range(0, len(entries(cast)), 2):
        shift(stop)
        entries(cast, stop)
        assert cast() == np.roll(cubes, -stop).tolist()
