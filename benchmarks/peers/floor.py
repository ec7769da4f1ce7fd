"""The floor: hand-written moderngl that does the least it can for the same picture."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import moderngl
import numpy as np

from benchmarks import scenes
from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Pixels, Scene, f32

VERTEX = f"""
uniform mat4 view_projection;
in vec3 position, normal, color, offset;
in vec2 uv;
out vec3 shade;
out vec2 texel;
void main() {{
    vec3 world = position;
    shade = color;
#if INSTANCED
    world += offset;
#endif
#if LIT
    shade *= {scenes.AMBIENT} + {scenes.DIFFUSE} * max(dot(normal, vec3{scenes.TO_LIGHT}), 0.0);
#endif
#if TEXTURED
    texel = uv;
#endif
    gl_Position = view_projection * vec4(world, 1.0);
}}
"""
FRAGMENT = """
uniform sampler2D atlas;
in vec3 shade;
in vec2 texel;
out vec4 pixel;
void main() {
    pixel = vec4(shade, 1.0);
#if TEXTURED
    pixel *= texture(atlas, texel);
#endif
}
"""


class Floor(Peer):
    """One program and one draw call per camera. An object is a row of `positions`."""

    instanced: bool
    vao: moderngl.VertexArray

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.sprites = scene.workload == "sprites"
        self.takes_arrays = self.sprites
        self.positions = scene.positions.copy()
        settings: dict[str, Any] = {"backend": "egl"}
        self.ctx = ctx = moderngl.create_context(standalone=True, **settings)
        grid = scenes.SENSOR_GRID if scene.workload == "sensor" else 1
        self.target = ctx.simple_framebuffer((grid * scene.size[0], grid * scene.size[1]))
        self.target.use()
        ctx.enable(ctx.BLEND if self.sprites else ctx.DEPTH_TEST | ctx.CULL_FACE)
        flags = {"INSTANCED": self.instanced, "LIT": not self.sprites, "TEXTURED": scene.textures}
        head = "#version 330\n" + "".join(f"#define {k} {bool(v):d}\n" for k, v in flags.items())
        self.program = ctx.program(head + VERTEX, head + FRAGMENT)
        if scene.textures:
            strip = np.vstack(scene.textures)
            self.atlas = ctx.texture(strip.shape[1::-1], 4, strip)
            self.atlas.use()
        self.buffers: dict[str, moderngl.Buffer] = {}

    def bind(self, faces: Any, **arrays: Floats) -> None:
        content = []
        for name, array in arrays.items():
            if self.program.get(name, None) is not None:
                self.buffers[name] = self.ctx.buffer(f32(array))
                rate = "/i" if self.instanced and name in ("offset", "color") else ""
                content.append((self.buffers[name], f"{array.shape[1]}f{rate}", name))
        self.vao = self.ctx.vertex_array(self.program, content, self.ctx.buffer(faces))

    def show_only(self, ids: Any) -> None:
        raise NotImplementedError

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        self.move(ids, positions)  # The new object takes the row of the old one.

    def render(self, eye: Floats) -> None:
        if self.sprites:
            matrix = f32(np.diag([2 / self.scene.size[0], 2 / self.scene.size[1], 1, 1]))
        else:
            focal, near, far = 1 / np.tan(np.radians(scenes.FOV_Y / 2)), scenes.NEAR, scenes.FAR
            lens = np.diag([focal / self.scene.aspect, focal, (far + near) / (near - far), 0])
            lens[2, 3], lens[3, 2] = 2 * far * near / (near - far), -1
            matrix = f32(lens @ np.linalg.inv(scenes.camera_pose(eye)))
        if self.scene.workload == "culled":
            rows = matrix[[0, 1, 3]]
            x, y, w = np.einsum("ij,jn->in", rows[:, :3], self.columns) + rows[:, 3:]
            self.show_only(np.flatnonzero(np.maximum(abs(x), abs(y)) < w + 1.5))
        self.program["view_projection"].write(f32(matrix.T))  # type: ignore[union-attr]
        self.vao.render()

    @cached_property
    def columns(self) -> Floats:
        return f32(self.positions.T)

    def draw(self, eye: Floats) -> None:
        self.target.clear()
        self.render(eye)
        self.ctx.finish()

    def read_color(self) -> Pixels:
        data = np.frombuffer(self.target.read(components=4), np.uint8)
        return data.reshape(self.target.height, -1, 4)[..., :3]

    def image(self) -> Pixels:
        return self.read_color()[::-1]

    def sense(self, eyes: list[Floats]) -> tuple[Sequence[Any], Sequence[Any]]:
        width, height = self.scene.size
        self.target.clear()
        for i, eye in enumerate(eyes):
            row, column = divmod(i, scenes.SENSOR_GRID)
            self.target.viewport = (column * width, row * height, width, height)
            self.render(eye)
        data = self.target.read(attachment=-1, components=1, dtype="f4")
        depth = np.frombuffer(data, np.float32).reshape(self.target.height, -1)
        return scenes.tiles(self.read_color()), scenes.tiles(scenes.linear_depth(depth))

    def close(self) -> None:
        self.ctx.release()


class Instanced(Floor):
    """One mesh, drawn once for each row."""

    instanced = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        mesh = scene.meshes[0]
        self.bind(
            mesh.faces,
            position=mesh.positions,
            normal=mesh.normals,
            uv=mesh.uvs,
            color=scene.colors,
            offset=scene.positions,
        )
        self.vao.instances = len(scene)

    def move(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.positions[i] = position
        self.move_all(self.positions)

    def move_all(self, positions: Floats) -> None:
        self.buffers["offset"].write(positions)

    def show_only(self, ids: Any) -> None:
        self.move_all(self.positions[ids])
        self.buffers["color"].write(self.scene.colors[ids])
        self.vao.instances = len(ids)


class Merged(Floor):
    """Every object's vertices in one buffer, translated by numpy."""

    instanced = False

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        mesh, owner = scene.merged()
        self.local = scene.meshes[0].positions
        self.faces = mesh.faces.reshape(len(scene), -1)
        vertices = mesh.positions + scene.positions[owner]
        layers = max(1, len(scene.textures))
        self.bind(
            mesh.faces,
            position=vertices,
            normal=mesh.normals,
            uv=np.column_stack([mesh.uvs[:, 0], (mesh.uvs[:, 1] + owner % layers) / layers]),
            color=scene.colors[owner],
        )

    def move(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.positions[i] = position
        if len(ids) == len(self.positions):
            self.move_all(self.positions)
            return
        blocks = scenes.place(self.local, self.positions[ids]).reshape(len(ids), -1)
        for i, block in zip(ids, blocks, strict=True):
            self.buffers["position"].write(block, offset=i * block.nbytes)

    def move_all(self, positions: Floats) -> None:
        self.buffers["position"].write(scenes.place(self.local, positions))

    def show_only(self, ids: Any) -> None:
        faces = self.faces[ids]
        self.vao.index_buffer.write(faces)
        self.vao.vertices = faces.size
