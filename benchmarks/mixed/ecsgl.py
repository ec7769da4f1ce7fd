"""The programs in ecsgl, as its manual would have them. docs/benchmarks.md describes each."""

from __future__ import annotations

from collections import deque

import numpy as np

import ecsgl as eg
from benchmarks import scenes
from benchmarks.mixed import programs
from benchmarks.mixed.programs import FRAMES, LIMBS, Frames
from benchmarks.scenes import Pixels


@eg.component
class RobotLimb:
    number: int = 0


def mesh(shape: scenes.Mesh) -> eg.Mesh:
    return eg.Mesh(shape.positions, shape.faces, normals=shape.normals)


class Stage(programs.Stage):
    def __init__(self) -> None:
        super().__init__()
        self.app = eg.App(size=programs.SIZE, headless=True, samples=1, background="black")
        self.world, self.sensors = self.app.world, None

    def finish(self) -> None:
        self.app.finish()

    def image(self) -> Pixels:
        if self.sensors is not None:
            return np.hstack(self.sensors.read()[: programs.SENSORS_SHOWN])[..., :3]
        return self.app.window.read()[..., :3]

    def place(self, point: list[float], *components: object) -> int:
        return self.world.spawn(eg.Transform(point), *components)

    def scatter(self, count: int, reach: float) -> None:
        transforms = eg.Transform.many(position=self.points(count, reach))
        self.world.spawn_batch(count, transforms, mesh(self.rock()))

    def draw(self, frame: int) -> None:
        self.app.view.look_at(programs.eye(frame), (0, 0, 0))
        self.app.step(programs.DT)

    def watch(self) -> Frames:
        while True:
            self.draw((yield))

    def town(self, count: int) -> Frames:
        for point in self.points(count):
            self.place(point, mesh(self.rock()))
        bullet, flying = mesh(self.rock()), deque()
        paint, score = eg.Material(), eg.Text("0")
        self.world.spawn(bullet, paint)
        self.world.spawn(score, eg.Hud("top_left"))
        while True:
            frame = yield
            score.text = f"Score {frame}"
            paint.color = (frame / 100, 0.0, 0.0)
            flying.append(self.place(self.points(1)[0], bullet))
            if len(flying) > 5:
                self.world.despawn(flying.popleft())
            self.draw(frame)

    def chunks(self, count: int) -> Frames:
        loaded = deque(self.place(at, mesh(self.rock(fine=True))) for at in self.points(count))
        coming = [self.rock(fine=True) for _ in range(FRAMES)]
        while True:
            frame = yield
            self.world.despawn(loaded.popleft())
            loaded.append(self.place(self.points(1)[0], mesh(coming[frame])))
            self.draw(frame)

    def counters(self, count: int) -> Frames:
        counters = [eg.Text("0", 12) for _ in range(count)]
        for point, counter in zip(self.places(count), counters, strict=True):
            self.place(point, counter)
        while True:
            frame = yield
            for i, counter in enumerate(counters):
                counter.text = str(1000 * frame + 7 * i)
            self.app.step(programs.DT)

    def bars(self, count: int) -> Frames:
        bars = [eg.Rectangle((20, 4)) for _ in range(count)]
        for point, bar in zip(self.places(count), bars, strict=True):
            self.place(point, bar)
        while True:
            frame = yield
            for i, bar in enumerate(bars):
                bar.size = (5 + (0.13 * frame + 0.017 * i) % 20, 4)
            self.app.step(programs.DT)

    def bars_batch(self, count: int) -> Frames:
        for point in self.places(count):
            self.place(point, eg.Rectangle((20, 4)))
        while True:
            frame = yield
            widths = 5 + (0.13 * frame + 0.017 * np.arange(count)) % 20
            with self.world.query(eg.Rectangle) as (bars,):
                bars.size = np.column_stack([widths, np.full(count, 4)])
            self.app.step(programs.DT)

    def units(self, count: int) -> Frames:
        skin = eg.Texture(self.noise(16))
        for i, point in enumerate(self.places(count)):
            unit = self.place(point, eg.Sprite(skin))
            self.place([0, 12, 0.001], eg.Parent(unit), eg.Rectangle((16, 3)))
            self.place([0, 20, 0.002], eg.Parent(unit), eg.Text(f"orc {i}", 10))
        dx, dy = self.rng.normal(0, 0.3, (count, 2)).T
        while True:
            yield
            with self.world.query(eg.Transform, eg.Sprite) as (units, _):
                units.x += dx
                units.y += dy
                units.z = -units.y
            self.app.step(programs.DT)

    def torches(self, count: int) -> Frames:
        spark = eg.Mesh.quad(0.3), eg.Material("orange", lit=False, alpha_mode="additive")
        for point in self.points(count):
            self.place(point, *spark, eg.Emitter(rate=30, lifetime=0.5, speed=4, end_color="red"))
        return self.watch()

    def props(self, count: int) -> Frames:
        rock = mesh(self.rock())
        for point in self.points(count):
            prop = self.place(point, rock)
            clip = eg.Clip("turn", [eg.Track(0, "rotation", [0, 9], self.points(2, 90))])
            animator = eg.Animator([clip], targets=[prop])
            self.world.add(prop, animator)
            animator.play("turn")
        return self.watch()

    def panes(self, count: int) -> Frames:
        rocks, glass = [mesh(self.rock()) for _ in range(4)], eg.Material(("red", 0.5))
        for i, point in enumerate(self.points(count)):
            self.place(point, rocks[i % 4], glass)
        return self.watch()

    def ray(self, count: int) -> Frames:
        self.scatter(count, 40)
        while True:
            yield
            self.hit = eg.raycast(self.world, self.points(1)[0], (0, -1, 0), max_distance=5)

    def lamps(self, count: int) -> Frames:
        self.scatter(1000, 20)
        for point in self.points(count):
            self.place(point, eg.PointLight(intensity=2, range=4))
        while True:
            frame = yield
            with self.world.query(eg.Transform, eg.PointLight) as (lamps, _):
                lamps.x += 0.01
            self.draw(frame)

    def robots(self, count: int) -> Frames:
        self.sensors = sensors = self.app.add_sensors(count, size=programs.SENSOR_SIZE)
        radius = programs.LIMB_RADIUS
        capsule = eg.Mesh.capsule(radius, programs.LIMB_LENGTH + 2 * radius, 16)
        y_to_z = [2, 0, 1]
        limb = eg.Mesh(
            capsule.positions[:, y_to_z], capsule.faces, normals=capsule.normals[:, y_to_z]
        )
        for i, (view, (x, y, _)) in enumerate(
            zip(sensors.views, self.points(count, 0.5), strict=True)
        ):
            view.layers = f"room {i}"
            view.look_at(programs.SENSOR_EYE, (0, 0, 0.5), up=(0, 0, 1))
            room, paint = eg.Layers(f"room {i}"), eg.Material(self.rng.uniform(0.3, 1, 3))
            self.world.spawn(room, eg.Mesh.quad(8), eg.Texture(self.noise(32)))
            self.world.spawn(room, eg.DirectionalLight((x, y, -1)))
            for number in range(LIMBS):
                self.place([0, 0, 0], room, limb, paint, RobotLimb(number))
        poses = [programs.limb_poses(count, frame) for frame in range(FRAMES)]
        while True:
            frame = yield
            with self.world.query(eg.Transform, RobotLimb) as (limbs, _):
                limbs.position, limbs.rotation = poses[frame]
            for view in sensors.views:
                view.transform.x += 0.001
            sensors.read()
