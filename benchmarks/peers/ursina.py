"""Ursina: one Entity per object. Its world is left-handed, so every z is negated."""

from __future__ import annotations

import numpy as np
import ursina
from panda3d.core import load_prc_file_data
from PIL import Image

from benchmarks import scenes
from benchmarks.case import Peer, Point
from benchmarks.peers.panda3d import CONFIG, finish, screenshot
from benchmarks.scenes import Floats, Mesh, Pixels, Scene

MIRROR = np.array([1, 1, -1], np.float32)


def make_model(mesh: Mesh) -> ursina.Mesh:
    return ursina.Mesh(
        vertices=(mesh.positions * MIRROR).tolist(),
        triangles=mesh.faces.ravel().tolist(),
        normals=(mesh.normals * MIRROR).tolist(),
        uvs=mesh.uvs.tolist(),
    )


class Entities(Peer):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        load_prc_file_data("", CONFIG)
        self.app = ursina.Ursina(window_type="offscreen", size=scene.size, vsync=False)
        ursina.window.editor_ui.enabled = False
        ursina.window.color = ursina.color.black
        camera = ursina.camera
        camera.overlay.enabled = False  # An invisible full-screen quad.
        self.sprites = scene.workload == "sprites"
        if self.sprites:
            ursina.scene.set_depth_test(False)
            ursina.scene.set_bin("unsorted", 0)
            camera.orthographic = True
            camera.orthographic_lens.set_film_size(*scene.size)
        else:
            camera.lens.set_aspect_ratio(scene.aspect)
            camera.lens.set_min_fov(scenes.FOV_Y)
            camera.lens.set_near_far(scenes.NEAR, scenes.FAR)
            sun = ursina.DirectionalLight(shadows=False, color=(*[scenes.DIFFUSE] * 3, 1))
            sun.look_at(ursina.Vec3(*(-MIRROR * scenes.TO_LIGHT)))
            ursina.AmbientLight(color=(*[scenes.AMBIENT] * 3, 1))
        self.textures = [
            ursina.Texture(Image.fromarray(t[::-1]), "bilinear") for t in scene.textures
        ]
        self.side = float(np.ptp(scene.meshes[0].positions))
        self.colors = [ursina.Color(*color, 1) for color in scene.colors.tolist()]
        self.entities = [self.spawn(i, p) for i, p in enumerate(scene.positions.tolist())]

    def spawn(self, i: int, position: Point) -> ursina.Entity:
        x, y, z = position
        # These entities have no `update`, so they are kept out of Ursina's per-frame loop.
        entity = ursina.Entity(add_to_scene_entities=False, position=ursina.Vec3(x, y, -z))
        if self.scene.workload == "unique":
            entity.model = make_model(self.scene.meshes[i])
        else:
            entity.model = "quad" if self.sprites else "cube"
            entity.scale = self.side
        entity.color = self.colors[i]
        if self.textures:
            entity.texture = self.textures[i % len(self.textures)]
        entity.model.set_transparency(self.sprites)  # The default, "dual", can take two passes.
        return entity

    def move(self, ids: list[int], positions: list[Point]) -> None:
        entities, vec3 = self.entities, ursina.Vec3
        for i, (x, y, z) in zip(ids, positions, strict=True):
            entities[i].position = vec3(x, y, -z)

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            ursina.destroy(self.entities[i])
            self.entities[i] = self.spawn(i, position)

    def draw(self, eye: Floats) -> None:
        if not self.sprites:
            ursina.camera.position = ursina.Vec3(*(eye * MIRROR))
            ursina.camera.lookAt(0, 0, 0)
        self.app.step()
        finish()

    def image(self) -> Pixels:
        return screenshot(self.app.win)
