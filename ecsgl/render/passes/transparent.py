"""The transparent pass: order-independent surfaces, then blended ones and glass, back to front."""

from types import SimpleNamespace

from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.gpu.target import ColorTarget
from ecsgl.render.batching.batch_table import BLENDED, OIT, TRANSMITS
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.passes.scene_depths import copy_depths
from ecsgl.shaders.fullscreen import FullscreenKey
from ecsgl.shaders.key import COLOR_PASS


class TransparentPass(Pass):
    """It ends the 3D scene, and so resolves its samples."""

    name, modifies = "transparent", (COLOR,)

    def draw(self, frame: PassContext) -> None:
        image, queue = frame.images[COLOR], frame.view.queue.get()
        starts = queue.starts
        copy_depths(frame, image)
        if starts[OIT] < starts[OIT + 1]:
            _order_independent(frame, image)
        if queue.flags & TRANSMITS:
            from ecsgl.render.passes.transmission import draw_with_glass

            draw_with_glass(frame, image)
        elif starts[BLENDED] < starts[BLENDED + 1]:
            image.use()
            frame.view.draw(image.target, COLOR_PASS, [BLENDED], hdr=frame.hdr)
        image.target.resolve()
        image.has_depths = False


def _order_independent(frame: PassContext, image: PassImage) -> None:
    target, inputs = image.target, Inputs(3, Pipeline(blended=True, cull=None, depth_test=False))
    assert isinstance(target, ColorTarget)
    target.begin_oit()
    frame.view.draw(target, COLOR_PASS, [OIT], hdr=frame.hdr)
    for name, texture in zip(("accumulated", "weights"), target.end_oit(), strict=True):
        inputs.textures[name] = frame.view.services.resources.sampled(
            SimpleNamespace(texture=texture)
        )
    frame.fullscreen(FullscreenKey("oit"), inputs, image)
