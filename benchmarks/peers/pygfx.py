"""pygfx (wgpu): one Mesh per object, InstancedMesh, one merged Mesh, and point sprites."""

from __future__ import annotations

from typing import Any

import numpy as np
import pygfx as gfx

from benchmarks import pictures, scenes
from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Mesh, Pixels, Scene


def make_geometry(mesh: Mesh, **arrays: Floats) -> Any:
    arrays = {"positions": mesh.positions, "normals": mesh.normals, "texcoords": mesh.uvs} | arrays
    return gfx.Geometry(indices=mesh.faces, **arrays)


def make_material(**options: Any) -> Any:
    """Phong is the cheapest lit material."""
    return gfx.MeshPhongMaterial(side="front", specular="#000", alpha_mode="solid", **options)


class Pygfx(Peer):
    """A renderer with supersampling and post-process antialiasing, both defaults, turned off."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        target = gfx.Texture(dim=2, size=(*scene.size, 1), format="rgba8unorm")
        self.renderer = gfx.WgpuRenderer(
            target, pixel_ratio=1, pixel_filter="nearest", ppaa="none", sort_objects=False
        )
        self.camera = gfx.PerspectiveCamera(depth_range=(scenes.NEAR, scenes.FAR))
        # pygfx measures its field of view across the mean of width and height.
        half = np.tan(np.radians(scenes.FOV_Y / 2)) * (1 + scene.aspect) / 2
        self.camera.fov, self.camera.aspect = np.degrees(2 * np.arctan(half)), scene.aspect
        self.sun = sun = gfx.DirectionalLight(intensity=np.pi * scenes.DIFFUSE)
        sun.local.position = scenes.TO_LIGHT
        self.world = gfx.Scene()
        self.world.add(sun, gfx.AmbientLight(intensity=np.pi * scenes.AMBIENT))

    def draw(self, eye: Floats) -> None:
        if self.scene.workload != "sprites":
            self.camera.local.matrix = scenes.camera_pose(eye)
        # No flush: that is a copy to the window, which the other peers do not make either.
        self.renderer.render(self.world, self.camera, clear=True, flush=False)
        self.read((1, 1))

    def read(self, size: tuple[int, int]) -> Pixels:
        # `snapshot` is the public way to this texture, but reads all of it.
        source = {"texture": self.renderer._blender.get_texture("color")}
        layout = {"bytes_per_row": 4 * size[0]}
        data = self.renderer.device.queue.read_texture(source, layout, (*size, 1))
        return np.frombuffer(data, np.uint8).reshape(size[1], size[0], 4)

    def image(self) -> Pixels:
        return self.read(self.scene.size)[..., :3]


class Objects(Pygfx):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.geometries = [make_geometry(mesh) for mesh in scene.meshes]
        self.maps = [gfx.TextureMap(gfx.Texture(pixels, dim=2)) for pixels in scene.textures]
        self.colors = scene.colors.tolist()
        self.objects = [self.spawn(i, p) for i, p in enumerate(scene.positions.tolist())]

    def spawn(self, i: int, position: Point) -> Any:
        texture = self.maps[i % len(self.maps)] if self.maps else None
        material = make_material(color=self.colors[i], map=texture)
        mesh = gfx.Mesh(self.geometries[i % len(self.geometries)], material)
        mesh.local.position = position
        self.world.add(mesh)
        return mesh

    def move(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.objects[i].local.position = position

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.world.remove(self.objects[i])
            self.objects[i] = self.spawn(i, position)


class Physical(Objects):
    """MeshStandardMaterial. The shadow's camera is fitted to the scene by hand."""

    encodes_srgb = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.sun.cast_shadow = True  # Its maps are always 1024 texels along a side.
        self.sun.local.position = 100 * np.array(scenes.TO_LIGHT)
        lens = self.sun.shadow.camera
        lens.width, lens.height, lens.depth_range = 150, 150, (1, 200)
        self.sun.shadow.bias = 0.002

    def spawn(self, i: int, position: Point) -> Any:
        metallic, roughness = self.scene.finishes[i]
        material = gfx.MeshStandardMaterial(
            color=pictures.encode(self.scene.colors[i]).tolist(),
            metalness=metallic,
            roughness=roughness,
            side="front",
            alpha_mode="solid",
        )
        mesh = gfx.Mesh(self.geometries[min(i, 1)], material)  # The balls share one.
        mesh.local.position, mesh.cast_shadow, mesh.receive_shadow = position, i > 0, True
        self.world.add(mesh)
        return mesh


class Instanced(Pygfx):
    """InstancedMesh has no per-instance colour, so all cubes are grey."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        geometry = make_geometry(scene.meshes[0])
        self.mesh = gfx.InstancedMesh(geometry, make_material(color="#999"), len(scene))
        self.world.add(self.mesh)
        self.move_all(scene.positions)

    def move(self, ids: list[int], positions: list[Point]) -> None:
        matrix = np.eye(4, dtype=np.float32)
        for i, position in zip(ids, positions, strict=True):
            matrix[:3, 3] = position
            self.mesh.set_matrix_at(i, matrix)

    def move_all(self, positions: Floats) -> None:
        self.mesh.instance_buffer.data["matrix"][:, 3, :3] = positions
        self.mesh.instance_buffer.update_full()


class Merged(Pygfx):
    """One Mesh with vertex colours, whose positions are rewritten from numpy."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        mesh, owner = scene.merged()
        vertices = mesh.positions + scene.positions[owner]
        self.geometry = make_geometry(mesh, positions=vertices, colors=scene.colors[owner])
        self.world.add(gfx.Mesh(self.geometry, make_material(color_mode="vertex")))

    def move_all(self, positions: Floats) -> None:
        self.geometry.positions.set_data(scenes.place(self.scene.meshes[0].positions, positions))


class Points(Pygfx):
    takes_arrays = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.camera = gfx.OrthographicCamera(*scene.size, depth_range=(-1, 1))
        self.geometry = gfx.Geometry(positions=scene.positions.copy(), colors=scene.colors)
        material = gfx.PointsSpriteMaterial(
            sprite=gfx.Texture(scene.textures[0], dim=2),
            size=scenes.SPRITE_SIZE,
            color_mode="vertex",
            alpha_mode="blend",
            depth_test=False,
            aa=False,
        )
        self.world.add(gfx.Points(self.geometry, material))

    def move_all(self, positions: Floats) -> None:
        self.geometry.positions.set_data(positions)
