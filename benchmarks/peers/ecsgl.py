"""ecsgl, through its public API, with default settings apart from antialiasing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import ecsgl as eg
from benchmarks import pictures, scenes
from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Pixels, Scene


class Shared(Peer):
    """An entity per object. They share a Mesh, and each has a Tint."""

    encodes_srgb = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.app = eg.App(size=scene.size, headless=True, samples=1, background=(0, 0, 0))
        self.world, self.window, self.views = self.app.world, self.app.window, [self.app.view]
        if scene.workload == "sensor":
            self.sensors = self.app.add_sensors(scenes.SENSOR_GRID**2, size=scene.size)
            self.views = list(self.sensors.views)
        for view in self.views:
            view.camera = eg.Camera(scenes.FOV_Y, near=scenes.NEAR, far=scenes.FAR)
        self.sun = eg.DirectionalLight(-np.array(scenes.TO_LIGHT), intensity=scenes.DIFFUSE)
        self.world.spawn(self.sun)
        self.world.spawn(eg.AmbientLight(intensity=scenes.AMBIENT))
        self.populate(scene)

    def populate(self, scene: Scene) -> None:
        self.colors = pictures.encode(scene.colors).tolist()
        self.side = float(np.ptp(scene.meshes[0].positions))
        self.meshes = (
            [eg.Mesh(m.positions, m.faces, normals=m.normals, uvs=m.uvs) for m in scene.meshes]
            if scene.workload in ("unique", "pbr")
            else [eg.Mesh.cube(self.side)]
        )
        self.textures = [eg.Texture(pictures.encode_image(pixels)) for pixels in scene.textures]
        self.transforms = [eg.Transform(position) for position in scene.positions.tolist()]
        self.entities = [self.spawn(i) for i in range(len(scene))]

    def spawn(self, i: int) -> int:
        texture = [self.textures[i % len(self.textures)]] if self.textures else []
        mesh = self.meshes[i % len(self.meshes)]
        return self.world.spawn(self.transforms[i], mesh, eg.Tint(self.colors[i]), *texture)

    def move(self, ids: list[int], positions: list[Point]) -> None:
        transforms = self.transforms
        for i, position in zip(ids, positions, strict=True):
            transforms[i].position = position

    def move_all(self, positions: Floats) -> None:
        with self.world.query(eg.Transform, eg.Mesh) as (transforms, _):
            transforms.position = positions

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.world.despawn(self.entities[i])
            self.transforms[i] = eg.Transform(position)
            self.entities[i] = self.spawn(i)

    def draw(self, eye: Floats) -> None:
        self.views[0].look_at(eye)
        self.app.step()
        self.app.finish()

    def image(self) -> Pixels:
        return self.window.read()[..., :3]

    def sense(self, eyes: list[Floats]) -> tuple[Sequence[Any], Sequence[Any]]:
        for view, eye in zip(self.views, eyes, strict=True):
            view.look_at(eye)
        self.app.step(render=False)
        return self.sensors.read()[..., :3], self.sensors.read("depth")

    def close(self) -> None:
        self.app.close()


class Plain(Shared):
    """The first program that anyone writes: each entity has its own Mesh and Material."""

    def spawn(self, i: int) -> int:
        material = eg.Material(color=self.colors[i])
        return self.world.spawn(self.transforms[i], eg.Mesh.cube(self.side), material)


class Rows(Shared):
    """One entity, whose Instances have a row for each object."""

    def populate(self, scene: Scene) -> None:
        mesh = scene.meshes[0]
        self.rows = eg.Instances(scene.positions, colors=pictures.encode(scene.colors))
        self.world.spawn(eg.Mesh(mesh.positions, mesh.faces, normals=mesh.normals), self.rows)

    def move_all(self, positions: Floats) -> None:
        self.rows.positions = positions


class Physical(Shared):
    """Each entity has a physical Material, and the sun casts shadows."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.sun.shadows, self.sun.shadow_size = True, scenes.SHADOW_SIZE

    def spawn(self, i: int) -> int:
        metallic, roughness = self.scene.finishes[i]
        material = eg.Material(
            self.colors[i], metallic=metallic, roughness=roughness, casts_shadows=i > 0
        )
        return self.world.spawn(self.transforms[i], self.meshes[i], material)


class Sprites(Shared):
    """Each entity has a Sprite and a Tint, and is moved on its own."""

    def spawn(self, i: int) -> int:
        sprite = eg.Sprite(self.textures[0])
        return self.world.spawn(self.transforms[i], sprite, eg.Tint(self.colors[i]))

    def draw(self, eye: Floats) -> None:
        self.app.step()
        self.app.finish()


class SpritesInBulk(Sprites):
    takes_arrays = True

    def move_all(self, positions: Floats) -> None:
        with self.world.query(eg.Transform, eg.Sprite) as (transforms, _):
            transforms.position = positions
