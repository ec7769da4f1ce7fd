"""The opaque pass: it clears the picture, and draws surfaces, then lines and points."""

from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import DepthTarget, FloatTarget
from ecsgl.render.batching.batch_table import OPAQUE, THIN
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, DEPTH, SHADOWS, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.passes.scene_depths import SceneDepths
from ecsgl.shaders.key import COLOR_PASS, DEPTH_PASS


class OpaquePass(Pass):
    name, reads, writes = "opaque", (SHADOWS,), (COLOR, DEPTH)

    def draw(self, frame: PassContext) -> None:
        image = frame.write_target(COLOR, FloatTarget, frame.samples)
        image.target.begin(image.rect, frame.background)
        image.has_depths, frame.depths = True, SceneDepths(image.target, image.rect)
        if DEPTH in frame.uses.needed:
            frame.publish(DEPTH, image).depths = frame.depths
        frame.view.draw(image.target, COLOR_PASS, (OPAQUE, THIN), hdr=frame.hdr)


def prepass(frame: PassContext, size: tuple[int, int]) -> PassImage:
    """The depths of the opaque surfaces, drawn into an image of their own before that pass."""
    image = frame.scratch(DepthTarget, size, 1)
    image.target.begin(None, CLEAR)
    frame.view.draw(image.target, DEPTH_PASS, [OPAQUE], hdr=frame.hdr)
    return image
