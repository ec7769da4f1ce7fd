"""Editing one part of a large scene: the edit, with its frame."""

from __future__ import annotations

import math

import numpy as np

import ecsgl as eg
from benchmarks.changes import SIZE, Change, compare, terrain
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

ROWS = slice(0, 100)
REGION = np.s_[:32, :32]


def run(n: int) -> Rows:
    with eg.App(size=SIZE, headless=True, samples=1) as app:
        ground = app.world.spawn(terrain(10 * n))
        changes = positions(app.world, ground) | pixels(app.world, ground, n) | colors(app.world, n)
        app.step()
        return compare(app, changes, n)


def positions(world: eg.World, ground: int) -> dict[str, Change]:
    computed = world.get(ground, eg.Mesh)
    given = eg.Mesh(computed.positions, computed.faces, normals=computed.normals, uvs=computed.uvs)

    def edit(mesh: eg.Mesh, number: int) -> None:
        world.add(ground, mesh)
        with mesh.edit("positions", range(len(mesh.positions))[ROWS]) as rows:
            rows[:, 1] = 0.05 * math.sin(number)

    def rebuild(number: int) -> None:
        moved = computed.positions.copy()
        moved[ROWS, 1] = 0.05 * math.sin(number)
        world.add(ground, eg.Mesh(moved, computed.faces, uvs=computed.uvs))

    return {
        "100 positions, normals given": lambda number: edit(given, number),
        "100 positions, normals computed": lambda number: edit(computed, number),
        "new mesh": rebuild,
    }


def pixels(world: eg.World, ground: int, n: int) -> dict[str, Change]:
    side = max(32, round(2048 * math.sqrt(n / DEFAULT_N)))
    image = np.random.default_rng(0).integers(0, 256, (side, side, 4), np.uint8)
    image[..., 3] = 255
    world.add(ground, eg.Texture(image))

    def edit(number: int) -> None:
        with world.get(ground, eg.Texture).edit(REGION) as patch:
            patch[..., :3] = number % 256

    def rebuild(number: int) -> None:
        image[REGION][..., :3] = number % 256
        world.add(ground, eg.Texture(image))

    return {"32x32 pixels": edit, "new texture": rebuild}


def colors(world: eg.World, n: int) -> dict[str, Change]:
    rng = np.random.default_rng(0)
    places = eg.Transform.many(position=rng.uniform((-1, 0.1, -1), (1, 0.5, 1), (n, 3)), scale=0.01)
    cubes = world.spawn_batch(n, places, eg.Mesh.cube()).tolist()
    shades = rng.uniform(0.2, 1, (n, 3)).tolist()

    def edit(number: int) -> None:
        world.get(cubes[0], eg.Material).color = (number % 256 / 255, 0.5, 0.5)

    def rebuild(number: int) -> None:
        shades[0] = (number % 256 / 255, 0.5, 0.5)
        for cube, shade in zip(cubes, shades, strict=True):
            world.add(cube, eg.Material(shade))

    rebuild(0)
    return {"one colour": edit, "all materials new": rebuild}
