"""Whatever other code leaves in the context, the pictures are the same."""

import numpy as np
import pytest

import ecsgl as eg
from tests.own_gl import Card
from tests.passes import COPY, a_pass
from tests.support import device_of, unchecked, unlit

# Named from the specification's state tables, and not from what ecsgl sets.
SWITCHES = {
    "BLEND": 0x0BE2, "CULL_FACE": 0x0B44, "DEPTH_TEST": 0x0B71, "SCISSOR_TEST": 0x0C11,
    "STENCIL_TEST": 0x0B90, "RASTERIZER_DISCARD": 0x8C89, "PRIMITIVE_RESTART": 0x8F9D,
    "DEPTH_CLAMP": 0x864F, "COLOR_LOGIC_OP": 0x0BF2, "POLYGON_SMOOTH": 0x0B41,
    "LINE_SMOOTH": 0x0B20, "ALPHA_TO_COVERAGE": 0x809E, "ALPHA_TO_ONE": 0x809F,
    "SAMPLE_COVERAGE": 0x80A0, "SAMPLE_MASK": 0x8E51, "POLYGON_OFFSET_FILL": 0x8037,
    "POLYGON_OFFSET_LINE": 0x2A02, "POLYGON_OFFSET_POINT": 0x2A01,
    **{f"CLIP_DISTANCE{i}": 0x3000 + i for i in range(8)},
}  # fmt: skip
OFF = {"FRAMEBUFFER_SRGB": 0x8DB9, "MULTISAMPLE": 0x809D, "PROGRAM_POINT_SIZE": 0x8642}
PIXEL_STORE = (0x0CF0, 0x0CF2, 0x0CF3, 0x0CF4, 0x806D, 0x806E, 0x0D00, 0x0D02, 0x0D03, 0x0D04)


class Vandal:
    def __init__(self, app):
        self.device, gl = device_of(app), device_of(app).gl
        self.texture, self.buffer = gl.texture((1, 1), 4), gl.buffer(reserve=16)
        self.sampler = gl.sampler(filter=(gl.LINEAR_MIPMAP_LINEAR, gl.LINEAR), compare_func="<")

    def __call__(self, *_):
        gl, call = self.device.gl, self.device.raw
        self.device.context.activate()
        if gl.fbo.color_attachments is not None:
            masks = [(False,) * 4] * len(gl.fbo.color_attachments)
            if masks:
                gl.fbo.color_mask = masks[0] if len(masks) == 1 else tuple(masks)
            gl.fbo.viewport = gl.fbo.scissor = (1, 1, 2, 2)
            gl.fbo.depth_mask = False
        (own := gl.framebuffer(self.texture)).use()
        own.release()
        gl.depth_func, gl.cull_face, gl.front_face = "<", "front_and_back", "cw"
        gl.blend_func, gl.blend_equation = (gl.ZERO, gl.ZERO), gl.MIN
        gl.wireframe, gl.line_width, gl.point_size = True, 5, 9
        gl.polygon_offset, gl.provoking_vertex = (99, 1e6), gl.FIRST_VERTEX_CONVENTION
        for unit in range(48):
            self.texture.use(unit)
            self.sampler.use(unit)
            call("BindTexture", 0x8C2A, 0)
        for block in range(8):
            self.buffer.bind_to_uniform_block(block)
        for name, *arguments in [
            *(("Enable", flag) for flag in SWITCHES.values()),
            *(("Disable", flag) for flag in OFF.values()),
            *(("PixelStorei", name, 1) for name in PIXEL_STORE),
            *(("PixelStorei", alignment, 8) for alignment in (0x0CF5, 0x0D05)),
            *(("BindBuffer", pixels, self.buffer.glo) for pixels in (0x88EB, 0x88EC)),
            *[("PixelStorei", 0x8758, 1)] * self.device.reads_upright,
            *[("ClipControl", 0x8CA2, 0x935E)] * self.device.precise_depth,
            ("ColorMask", 0, 0, 0, 0),
            ("DepthMask", 0),
            ("DepthRange", 1.0, 0.5),
            ("Viewport", 0, 0, 1, 1),
            ("Scissor", 0, 0, 1, 1),
            ("LogicOp", 0x1500),
            ("SampleMaski", 0, 0),
            ("PrimitiveRestartIndex", 1),
            ("ClampColor", 0x891C, 1),
            ("UseProgram", 0),
            ("BindVertexArray", 0),
            ("Enable", 0),  # It leaves an error.
        ]:
            call(name, *arguments)


def pictures(app, where, harm):
    """Of a scene with most kinds of draw: at first, and after new uploads."""
    world, nothing = unchecked(app).world, lambda: None
    in_system, in_prepare, in_draw, in_pass = (
        harm if where == one else nothing for one in ("system", "prepare", "drawable", "pass")
    )

    class Messy(Card):
        def prepare(self, gpu):
            draw = super().prepare(gpu)
            in_prepare()
            return lambda: (draw(), in_draw())

    def messy_pass(frame):
        frame.draw_into(frame.modify("color"))
        in_pass()
        frame.shade(COPY, frame.modify("color"), blend=True)
        in_pass()

    noise = np.random.default_rng(0).random
    texture = eg.Texture(noise((3, 5, 3)).astype(np.float32))
    for x in (-0.9, 0.9):
        world.spawn(eg.Transform((x, 0.6, 0.5)), Messy(0.2))
        world.spawn(eg.Transform((x, 0.3, 1)), Messy(0.2), eg.Tint(("blue", 0.5)))
    world.spawn(eg.Transform((0, 0, -1)), eg.Mesh.quad(3), texture)
    world.spawn(eg.Mesh.cube(0.6), eg.Material("gold", edges="red"))
    world.spawn(eg.Transform((0.8, 0, 1.5)), eg.Mesh.quad(0.6), unlit(("red", 0.5)))
    world.spawn(eg.Mesh([(-1, -1, 0), (1, -0.5, 0)], [(0, 1)]), unlit())
    world.spawn(eg.DirectionalLight((1, -1, -2), shadows=True))
    app.view.look_at((0.5, 0.5, 4))
    app.view.add_pass(a_pass(messy_pass, modifies=("color",)), after="opaque")
    app.system(lambda world, dt: in_system())
    found = []
    for effects in ([], [eg.Effect("color.b += 0.1 * normals(uv).z;", reads=["normals"])]):
        app.view.effects = effects
        app.step()
        for what in ("color", "depth", "entity", "normal") * 2:  # The second time only reads.
            in_system()
            found.append(app.window.read(what).copy())
        in_system()
        texture.pixels = noise((3, 5, 3)).astype(np.float32)
        world.spawn(eg.Transform((0, 0.8, 0)), eg.Mesh.quad(0.4), eg.Texture(noise((3, 3))))
    return found


@pytest.mark.parametrize("samples", [1, 4])
def test_no_state_that_other_code_leaves_changes_a_picture(make_app, samples):
    clean = pictures(make_app(size=(45, 45), samples=samples), None, None)
    assert len(np.unique(clean[2])) >= 8
    for where in ("system", "prepare", "drawable", "pass"):
        app = make_app(size=(45, 45), samples=samples)
        found = pictures(app, where, Vandal(app))
        same = [np.array_equal(*pair) for pair in zip(found, clean, strict=True)]
        assert all(same), (where, same)
        app.close()
