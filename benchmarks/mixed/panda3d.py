"""The programs in Panda3D, with its transform cache off and one fixed-function light."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

from benchmarks import scenes
from benchmarks.mixed import programs
from benchmarks.mixed.programs import FRAMES, Frames
from benchmarks.peers.panda3d import CONFIG, finish, make_texture, screenshot
from benchmarks.scenes import Pixels


def model(shape: scenes.Mesh) -> Any:
    """With one interleaved array, so that a draw binds one buffer."""
    vertices = p3d.GeomVertexData("", p3d.GeomVertexFormat.get_v3n3(), p3d.Geom.UH_static)
    vertices.modify_array_handle(0).copy_data_from(np.hstack([shape.positions, shape.normals]))
    faces = p3d.GeomTriangles(p3d.Geom.UH_static)
    faces.set_index_type(p3d.Geom.NT_uint32)
    faces.modify_vertices().modify_handle().copy_data_from(shape.faces)
    geom, node = p3d.Geom(vertices), p3d.GeomNode("")
    geom.add_primitive(faces)
    node.add_geom(geom)
    return p3d.NodePath(node)


def rectangle(width: float, height: float) -> Any:
    cards = p3d.CardMaker("")
    cards.set_frame(p3d.Vec4(-width, width, -height, height) / 2)
    return p3d.NodePath(cards.generate())


def place(parent: Any, point: list[float], original: Any) -> Any:
    copy = original.copy_to(parent)
    copy.set_pos(*point)
    return copy


def write(parent: Any, point: list[float], words: str, size: float) -> Any:
    path = parent.attach_new_node(p3d.TextNode(""))  # A copied TextNode is twice as slow.
    path.set_pos(*point)
    path.set_scale(size)
    path.node().text = words
    return path.node()


class Stage(programs.Stage):
    def __init__(self) -> None:
        super().__init__()
        size = "win-size {} {}".format(*programs.SIZE)
        p3d.load_prc_file_data("", f"{CONFIG}coordinate-system y-up-right\n{size}")
        self.base = base = ShowBase()
        base.clock.mode = p3d.ClockObject.M_non_real_time
        base.clock.dt = programs.DT
        base.camLens.set_min_fov(scenes.FOV_Y)
        self.root = base.render.attach_new_node("lit")
        self.root.set_light(base.render.attach_new_node(p3d.DirectionalLight("")))

    def finish(self) -> None:
        finish()

    def image(self) -> Pixels:
        return screenshot(self.base.win)

    def canvas(self) -> Any:
        """A parent for 2D things, measured in pixels."""
        lens, canvas = p3d.OrthographicLens(), self.base.render.attach_new_node("2D")
        lens.film_size = programs.SIZE
        lens.set_near_far(-1000, 1000)
        self.base.camNode.set_lens(lens)
        canvas.set_depth_write(False)
        canvas.set_depth_test(False)
        return canvas

    def draw(self, frame: int) -> None:
        self.base.cam.set_pos(*programs.eye(frame))
        self.base.cam.look_at(0, 0, 0)
        self.base.task_mgr.step()

    def watch(self) -> Frames:
        while True:
            self.draw((yield))

    def town(self, count: int) -> Frames:
        for point in self.points(count):
            place(self.root, point, model(self.rock()))
        bullet, flying = model(self.rock()), deque()
        painted = place(self.root, [0, 0, 0], bullet)
        score = write(self.base.aspect2d, [-1.7, 0.9, 0], "0", 0.1)
        while True:
            frame = yield
            score.text = f"Score {frame}"
            painted.set_color(frame / 100, 0, 0, 1)
            flying.append(place(self.root, self.points(1)[0], bullet))
            if len(flying) > 5:
                flying.popleft().remove_node()
            self.draw(frame)

    def chunks(self, count: int) -> Frames:
        root = self.root
        loaded = deque(place(root, at, model(self.rock(fine=True))) for at in self.points(count))
        coming = [self.rock(fine=True) for _ in range(FRAMES)]
        while True:
            frame = yield
            loaded.popleft().remove_node()
            loaded.append(place(root, self.points(1)[0], model(coming[frame])))
            self.draw(frame)

    def counters(self, count: int) -> Frames:
        canvas = self.canvas()
        counters = [write(canvas, point, "0", 12) for point in self.places(count)]
        while True:
            frame = yield
            for i, counter in enumerate(counters):
                counter.text = str(1000 * frame + 7 * i)
            self.base.task_mgr.step()

    def bars(self, count: int) -> Frames:
        canvas, sliver = self.canvas(), rectangle(1, 4)
        bars = [place(canvas, point, sliver) for point in self.places(count)]
        while True:
            frame = yield
            for i, bar in enumerate(bars):
                bar.set_sx(5 + (0.13 * frame + 0.017 * i) % 20)
            self.base.task_mgr.step()

    def units(self, count: int) -> Frames:
        canvas, sprite, bar = self.canvas(), rectangle(16, 16), rectangle(16, 3)
        canvas.set_bin("transparent", 0)  # This bin is sorted by depth.
        sprite.set_texture(make_texture(self.noise(16)))
        units = [canvas.attach_new_node("") for _ in range(count)]
        for i, unit in enumerate(units):
            place(unit, [0, 0, 0], sprite)
            place(unit, [0, 12, 0.001], bar)
            write(unit, [-15, 16, 0.002], f"orc {i}", 10)
        points, steps = np.array(self.places(count))[:, :2], self.rng.normal(0, 0.3, (count, 2))
        while True:
            yield
            points += steps
            for unit, (x, y) in zip(units, points.tolist(), strict=True):
                unit.set_pos(x, y, -y)
            self.base.task_mgr.step()

    def torches(self, count: int) -> Frames:
        # These need a ShowBase when they are imported.
        from direct.particles.ParticleEffect import ParticleEffect
        from direct.particles.Particles import Particles

        self.base.enable_particles()
        orange = make_texture(np.array([[(255, 160, 0, 255)]], np.uint8))
        for point in self.points(count):
            sparks = Particles(poolSize=32)
            sparks.setEmitter("PointEmitter")
            sparks.emitter.setOffsetForce(p3d.Vec3(0, 4, 0))
            sparks.setFactory("PointParticleFactory")
            sparks.factory.setLifespanBase(0.5)
            sparks.setRenderer("SpriteParticleRenderer")
            sparks.renderer.setTexture(orange)
            sparks.renderer.setSize(0.3, 0.3)
            sparks.setLitterSize(1)
            sparks.setBirthRate(1 / 30)
            torch = ParticleEffect(particles=sparks)
            torch.set_pos(*point)
            torch.start(self.base.render, self.base.render)
        return self.watch()

    def props(self, count: int) -> Frames:
        rock = model(self.rock())
        for point in self.points(count):
            start, end = map(tuple, self.points(2, 90))
            place(self.root, point, rock).quatInterval(9, hpr=end, startHpr=start).loop()
        return self.watch()

    def panes(self, count: int) -> Frames:
        rocks = [model(self.rock()) for _ in range(4)]
        self.root.set_transparency(p3d.TransparencyAttrib.M_alpha)
        self.root.set_color(1, 0, 0, 0.5)
        for i, point in enumerate(self.points(count)):
            place(self.root, point, rocks[i % 4])
        return self.watch()

    def ray(self, count: int) -> Frames:
        """Things are grouped by a grid, as the manual advises, so that bounds reject most."""
        points, rock = self.points(count, 40), model(self.rock())
        cells = defaultdict(lambda: self.root.attach_new_node(""))
        for x, y, z in points:
            place(cells[x // 10, y // 10, z // 10], [x, y, z], rock)
        ray = self.base.render.attach_new_node(p3d.CollisionNode(""))
        ray.node().add_solid(p3d.CollisionSegment((0, 0, 0), (0, -5, 0)))
        ray.node().from_collide_mask = p3d.GeomNode.get_default_collide_mask()
        hits, search = p3d.CollisionHandlerQueue(), p3d.CollisionTraverser()
        search.add_collider(ray, hits)
        while True:
            yield
            ray.set_pos(*self.points(1)[0])
            search.traverse(self.root)
            hits.sort_entries()
