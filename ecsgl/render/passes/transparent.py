"""The transparent pass: order-independent surfaces, then blended ones and glass, back to front."""

from functools import partial
from typing import Any

from ecsgl.gpu.draws import BLEND, Inputs
from ecsgl.gpu.target import ColorTarget
from ecsgl.render.batching.batch_table import BLENDED, OIT, READS_DEPTHS, TRANSMITS
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.shaders import fullscreen
from ecsgl.shaders.key import COLOR_PASS


class TransparentPass(Pass):
    """It ends the 3D scene, and so resolves its samples."""

    name, modifies = "transparent", (COLOR,)

    def draw(self, frame: PassContext) -> None:
        image, queue = frame.images[COLOR], frame.view.queue.get()
        draw_phase = partial(_draw_phase, frame, image)
        composite = frame.view.services.hooks.compositor
        if not (composite and composite(frame, image, draw_phase)):
            for phase in OIT, BLENDED:
                if queue.starts[phase] < queue.starts[phase + 1]:
                    draw_phase(phase)
        image.target.resolve()
        image.has_depths = False


def _draw_phase(
    frame: PassContext, image: PassImage, phase: int, only: Any = None, where: Any = None
) -> None:
    if (flags := frame.view.queue.get().flags) & READS_DEPTHS:
        frame.view.services.renderer.bind_texture("scene_depth", frame.depths.so_far())
    if phase == OIT:
        _order_independent(frame, image)
    elif flags & TRANSMITS:
        from ecsgl.render.passes.transmission import draw_with_glass

        draw_with_glass(frame, image, only, where)
    else:
        image.use()
        frame.view.draw(image.target, COLOR_PASS, [BLENDED], hdr=frame.hdr, only=only, where=where)


def _order_independent(frame: PassContext, image: PassImage) -> None:
    target, inputs = image.target, Inputs(3, BLEND)
    assert isinstance(target, ColorTarget)
    target.begin_oit()
    frame.view.draw(target, COLOR_PASS, [OIT], hdr=frame.hdr)
    for name, texture in zip(("accumulated", "weights"), target.end_oit(), strict=True):
        inputs.textures[name] = frame.view.services.resources.as_is(texture)
    frame.fullscreen(fullscreen.FullscreenKey("oit"), inputs, image)
