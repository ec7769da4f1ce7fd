"""Panda3D: plain nodes, the manual's remedies for many nodes, and two array routes."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

from benchmarks import scenes
from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Mesh, Pixels, Scene, f32

# With the default transform cache, thousands of distinct transforms cost seconds per frame.
CONFIG = """
transform-cache false
load-display p3headlessgl
window-type offscreen
audio-library-name null
sync-video false
depth-bits 24
background-color 0 0 0 1
"""
VERTEX = f"""
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer offsets, colors;
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
out vec3 shade;
out vec2 uv;
void main() {{
    shade = texelFetch(colors, gl_InstanceID).rgb;
#if SPRITES
    uv = p3d_MultiTexCoord0;
#else
    shade *= {scenes.AMBIENT} + {scenes.DIFFUSE} * max(dot(p3d_Normal, vec3{scenes.TO_LIGHT}), 0.0);
#endif
    vec3 world = p3d_Vertex.xyz + texelFetch(offsets, gl_InstanceID).xyz;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(world, 1.0);
}}
"""
FRAGMENT = """
uniform sampler2D p3d_Texture0;
in vec3 shade;
in vec2 uv;
out vec4 pixel;
void main() {
    pixel = vec4(shade, 1.0);
#if SPRITES
    pixel *= texture(p3d_Texture0, uv);
#endif
}
"""
GL = ctypes.CDLL("libGL.so.1")  # Panda3D exposes no glFinish; its context stays current.


def finish() -> None:
    if not GL.glGetString(0x1F02):  # GL_VERSION. Without a context, glFinish would do nothing.
        raise RuntimeError("No current OpenGL context, so the frame cannot be finished.")
    GL.glFinish()


def screenshot(window: Any) -> Pixels:
    data = np.frombuffer(window.get_screenshot().get_ram_image_as("RGB"), np.uint8)
    return data.reshape(window.get_y_size(), -1, 3)[::-1]


def make_texture(pixels: Pixels) -> Any:
    texture = p3d.Texture()
    texture.setup_2d_texture(*pixels.shape[1::-1], p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba8)
    texture.set_ram_image_as(pixels.tobytes(), "RGBA")
    return texture


def make_model(mesh: Mesh, **columns: Floats) -> Any:
    """A GeomNode with one array per column, the positions first."""
    columns = {"vertex": mesh.positions, "normal": mesh.normals, "texcoord": mesh.uvs} | columns
    kinds = {
        "vertex": "C_point",
        "normal": "C_normal",
        "texcoord": "C_texcoord",
        "color": "C_color",
    }
    layout = p3d.GeomVertexFormat()
    for name, array in columns.items():
        kind = getattr(p3d.Geom, kinds[name])
        layout.add_array(p3d.GeomVertexArrayFormat(name, array.shape[1], p3d.Geom.NT_float32, kind))
    data = p3d.GeomVertexData("", p3d.GeomVertexFormat.register_format(layout), p3d.Geom.UH_static)
    for i, array in enumerate(columns.values()):
        data.modify_array_handle(i).copy_data_from(array)
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangles.set_index_type(p3d.Geom.NT_uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(mesh.faces)
    geom = p3d.Geom(data)
    geom.add_primitive(triangles)
    node = p3d.GeomNode("")
    node.add_geom(geom)
    return p3d.NodePath(node)


class Panda(Peer):
    """The window, cameras and fixed-function lights that every route shares."""

    config = CONFIG

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        size = "win-size {} {}".format(*scene.size)
        p3d.load_prc_file_data("", f"{self.config}coordinate-system y-up-right\n{size}")
        self.base = ShowBase()
        self.root = self.base.render.attach_new_node("objects")
        self.textures = [make_texture(pixels) for pixels in scene.textures]
        self.sprites = scene.workload == "sprites"
        if self.sprites:
            self.lens = p3d.OrthographicLens()
            self.lens.set_film_size(*scene.size)
            self.root.set_texture(self.textures.pop())
            self.root.set_transparency(p3d.TransparencyAttrib.M_alpha)
            self.root.set_depth_test(False)
            self.root.set_depth_write(False)
            self.root.set_bin("unsorted", 0)
        else:
            self.lens = p3d.PerspectiveLens()
            self.lens.set_aspect_ratio(scene.aspect)
            self.lens.set_min_fov(scenes.FOV_Y)
            sun, ambient = p3d.DirectionalLight("sun"), p3d.AmbientLight("ambient")
            sun.direction = -p3d.Vec3(*scenes.TO_LIGHT)
            for light, level in ((sun, scenes.DIFFUSE), (ambient, scenes.AMBIENT)):
                light.color = (level, level, level, 1)
                self.root.set_light(self.base.render.attach_new_node(light))
        self.lens.set_near_far(scenes.NEAR, scenes.FAR)
        self.base.cam.node().set_lens(self.lens)
        self.base.cam.set_z(100)

    def draw(self, eye: Floats) -> None:
        if not self.sprites:
            self.base.cam.set_pos(*eye)
            self.base.cam.look_at(0, 0, 0)
        self.base.task_mgr.step()  # The real main loop, which also collects unused states.
        finish()

    def image(self) -> Pixels:
        return screenshot(self.base.win)


class Nodes(Panda):
    """One NodePath per object, all under one parent."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.models = [make_model(mesh) for mesh in scene.meshes]
        self.colors = scene.colors.tolist()
        self.nodes = [self.spawn(i, tuple(p)) for i, p in enumerate(scene.positions.tolist())]
        if scene.workload == "sensor":
            self.add_sensors()

    def create(self, i: int, position: Point) -> Any:
        node = self.models[i % len(self.models)].copy_to(self.root)
        node.set_color(*self.colors[i])
        return node

    def spawn(self, i: int, position: Point) -> Any:
        node = self.create(i, position)
        node.set_pos(position)
        if self.textures:
            node.set_texture(self.textures[i % len(self.textures)])
        return node

    def move(self, ids: list[int], positions: list[Point]) -> None:
        nodes = self.nodes
        for i, position in zip(ids, positions, strict=True):
            nodes[i].set_pos(position)

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        for i, position in zip(ids, positions, strict=True):
            self.nodes[i].remove_node()
            self.nodes[i] = self.spawn(i, position)

    def add_sensors(self) -> None:
        """One buffer with a display region per camera, copied to RAM after each frame."""
        grid = scenes.SENSOR_GRID
        self.color, self.depth = p3d.Texture(), p3d.Texture()
        wanted = p3d.FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 8)
        wanted.set_depth_bits(32)
        wanted.set_float_depth(True)
        width, height = (grid * side for side in self.scene.size)
        buffer = self.base.win.make_texture_buffer("", width, height, self.color, True, wanted)
        buffer.add_render_texture(self.depth, buffer.RTM_copy_ram, buffer.RTP_depth)
        self.base.cam.node().set_active(False)
        self.cameras = []
        for row, column in np.ndindex(grid, grid):
            camera = self.base.render.attach_new_node(p3d.Camera("", self.lens))
            edges = (edge / grid for edge in (column, column + 1, row, row + 1))
            buffer.make_display_region(*edges).camera = camera
            self.cameras.append(camera)

    def sense(self, eyes: list[Floats]) -> tuple[Sequence[Any], Sequence[Any]]:
        for camera, eye in zip(self.cameras, eyes, strict=True):
            camera.set_pos(*eye)
            camera.look_at(0, 0, 0)
        self.base.task_mgr.step()
        shape = (self.color.get_y_size(), self.color.get_x_size())
        bgra = np.frombuffer(self.color.get_ram_image(), np.uint8).reshape(*shape, 4)
        depth = np.frombuffer(self.depth.get_ram_image(), np.float32).reshape(shape)
        return scenes.tiles(bgra[..., 2::-1]), scenes.tiles(scenes.linear_depth(depth))


class Stock(Nodes):
    """The same nodes with the transform cache left on, as it is by default."""

    config = CONFIG.replace("transform-cache false", "")


class Combined(Nodes):
    """Still one NodePath per object, under a RigidBodyCombiner for each cell of a coarse grid."""

    CELL = 32
    cell_type = p3d.RigidBodyCombiner

    def __init__(self, scene: Scene) -> None:
        self.cells: dict[tuple[float, float], Any] = {}
        self.stale: set[Any] = set()
        # Cells exist to be culled, or to keep `collect` local; otherwise one batch is best.
        self.gridded = scene.workload in ("culled", "churn")
        super().__init__(scene)
        self.root.set_attrib(p3d.ColorAttrib.make_vertex())
        self.collect()

    def parent_for(self, position: Point) -> Any:
        key = (position[0] // self.CELL, position[1] // self.CELL) if self.gridded else (0, 0)
        if key not in self.cells:
            self.cells[key] = self.root.attach_new_node(self.cell_type(""))
        self.stale.add(self.cells[key])
        return self.cells[key]

    def create(self, i: int, position: Point) -> Any:
        # The colour goes into the vertices: nodes that differ by `set_color` are not combined.
        mesh = self.scene.meshes[i % len(self.scene.meshes)]
        node = make_model(mesh, color=f32(np.tile([*self.colors[i], 1], (len(mesh.positions), 1))))
        node.reparent_to(self.parent_for(position))
        return node

    def collect(self) -> None:
        while self.stale:
            self.stale.pop().node().collect()

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        self.stale.update(self.nodes[i].get_parent() for i in ids)
        super().respawn(ids, positions)
        self.collect()


class Flattened(Combined):
    """Each cell is flattened for good, so its objects can no longer be addressed."""

    cell_type = p3d.PandaNode

    def collect(self) -> None:
        while self.stale:
            self.stale.pop().flatten_strong()


class Instanced(Panda):
    """Hardware instancing: a custom shader reads offsets and colours from buffer textures."""

    takes_arrays = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        model = make_model(scene.meshes[0])
        model.reparent_to(self.root)
        model.set_instance_count(len(scene))
        model.node().set_bounds(p3d.OmniBoundingVolume())
        model.node().set_final(True)
        head = f"#version 330\n#define SPRITES {self.sprites:d}\n"
        model.set_shader(p3d.Shader.make(p3d.Shader.SL_GLSL, head + VERTEX, head + FRAGMENT))
        self.offsets, colors = p3d.Texture(), p3d.Texture()
        for texture, rows in ((self.offsets, scene.positions), (colors, scene.colors)):
            texture.setup_buffer_texture(
                len(scene), texture.T_float, texture.F_rgba32, p3d.Geom.UH_dynamic
            )
            self.fill(texture, rows)
        model.set_shader_inputs(offsets=self.offsets, colors=colors)

    @staticmethod
    def fill(texture: Any, rows: Floats) -> None:
        np.frombuffer(texture.modify_ram_image(), np.float32).reshape(-1, 4)[:, :3] = rows

    def move_all(self, positions: Floats) -> None:
        self.fill(self.offsets, positions)


class Merged(Panda):
    """One Geom whose position array is rewritten from numpy."""

    takes_arrays = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        mesh, owner = scene.merged()
        colors = f32(np.column_stack([scene.colors, np.ones(len(scene))]))[owner]
        model = make_model(mesh, vertex=mesh.positions + scene.positions[owner], color=colors)
        model.reparent_to(self.root)
        model.set_attrib(p3d.ColorAttrib.make_vertex())
        self.node = model.node()
        # Fixed bounds spare Panda3D a pass over every vertex after each change.
        self.node.modify_geom(0).set_bounds(p3d.OmniBoundingVolume())
        self.node.set_final(True)

    def move_all(self, positions: Floats) -> None:
        handle = self.node.modify_geom(0).modify_vertex_data().modify_array_handle(0)
        handle.copy_data_from(scenes.place(self.scene.meshes[0].positions, positions))
