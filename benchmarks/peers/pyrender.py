"""pyrender: one Node per object, or one Primitive with many poses.

Every `render` reads colour and depth back; there is no public way to skip that.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks import scenes
from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Mesh, Pixels, Scene

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")  # Read when PyOpenGL is imported.

import pyrender
from OpenGL import GL

vars(np).setdefault("infty", np.inf)  # pyrender still uses this name, which numpy 2 removed.


def single_sample_storage(target: int, _samples: int, *rest: int) -> None:
    GL.glRenderbufferStorage(target, *rest)


# pyrender hard-codes 4x MSAA, which no other peer pays for here.
pyrender.renderer.glRenderbufferStorageMultisample = single_sample_storage
pyrender.light.SHADOW_TEX_SZ = pyrender.renderer.SHADOW_TEX_SZ = scenes.SHADOW_SIZE  # Not 2048.


def make_mesh(mesh: Mesh, color: Point, texture: Any = None, poses: Any = None) -> Any:
    material = pyrender.MetallicRoughnessMaterial(
        baseColorFactor=[*color, 1.0], baseColorTexture=texture, metallicFactor=0.0
    )
    primitive = pyrender.Primitive(
        mesh.positions,
        mesh.normals,
        texcoord_0=mesh.uvs if texture else None,
        indices=mesh.faces,
        material=material,
        poses=poses,
    )
    return pyrender.Mesh([primitive])


def translation(position: Point) -> Any:
    pose = np.eye(4)
    pose[:3, 3] = position
    return pose


class Pyrender(Peer):
    flags = pyrender.RenderFlags.NONE

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.renderer = pyrender.OffscreenRenderer(*scene.size)
        self.world = pyrender.Scene(bg_color=[0.0] * 4, ambient_light=[scenes.AMBIENT] * 3)
        lens = pyrender.PerspectiveCamera(np.radians(scenes.FOV_Y), scenes.NEAR, scenes.FAR)
        self.camera = self.world.add(lens)
        right = np.cross((0, 1, 0), scenes.TO_LIGHT)
        right /= np.linalg.norm(right)
        pose = np.eye(4)
        pose[:3, :3] = np.column_stack([right, np.cross(scenes.TO_LIGHT, right), scenes.TO_LIGHT])
        self.world.add(pyrender.DirectionalLight(intensity=np.pi * scenes.DIFFUSE), pose=pose)

    def draw(self, eye: Floats) -> None:
        self.world.set_pose(self.camera, scenes.camera_pose(eye))
        self.color, self.depth = self.renderer.render(self.world, self.flags)

    def image(self) -> Pixels:
        return np.asarray(self.color)

    def sense(self, eyes: list[Floats]) -> tuple[Sequence[Any], Sequence[Any]]:
        colors, depths = [], []
        for eye in eyes:
            self.draw(eye)
            colors.append(self.color)
            depths.append(self.depth)
        return colors, depths


class Nodes(Pyrender):
    """A material belongs to a mesh, so each colour needs a mesh of its own."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.textures = [pyrender.Texture(source=t, source_channels="RGBA") for t in scene.textures]
        self.colors = scene.colors.tolist()
        self.nodes = [self.spawn(i, p) for i, p in enumerate(scene.positions.tolist())]

    def spawn(self, i: int, position: Point) -> Any:
        texture = self.textures[i % len(self.textures)] if self.textures else None
        mesh = make_mesh(self.scene.meshes[i % len(self.scene.meshes)], self.colors[i], texture)
        return self.world.add(mesh, pose=translation(position))

    def move(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.world.set_pose(self.nodes[i], translation(position))

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.world.remove_node(self.nodes[i])
            self.nodes[i] = self.spawn(i, position)


class Physical(Nodes):
    encodes_srgb = True
    flags = pyrender.RenderFlags.SHADOWS_DIRECTIONAL

    def spawn(self, i: int, position: Point) -> Any:
        mesh = make_mesh(self.scene.meshes[i], self.colors[i])
        material = mesh.primitives[0].material
        material.metallicFactor, material.roughnessFactor = self.scene.finishes[i]
        return self.world.add(mesh, pose=translation(position))


class Instanced(Pyrender):
    """No per-instance colour, so all cubes are grey. Poses upload once, so a move is a new mesh."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.poses = np.tile(np.eye(4, dtype=np.float32), (len(scene), 1, 1))
        self.node = self.add(scene.positions)

    def add(self, positions: Floats) -> Any:
        self.poses[:, :3, 3] = positions
        return self.world.add(make_mesh(self.scene.meshes[0], [0.6] * 3, poses=self.poses))

    def move_all(self, positions: Floats) -> None:
        self.world.remove_node(self.node)
        self.node = self.add(positions)
