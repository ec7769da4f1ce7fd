"""The opaque pass: it clears the picture, and draws surfaces, then lines and points."""

from ecsgl.gpu.target import FloatTarget
from ecsgl.render.batching.batch_table import OPAQUE, THIN
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, DEPTH, SHADOWS
from ecsgl.render.passes.render_pass import Pass
from ecsgl.shaders.key import COLOR_PASS


class OpaquePass(Pass):
    name, reads, writes = "opaque", (SHADOWS,), (COLOR, DEPTH)

    def draw(self, frame: PassContext) -> None:
        image = frame.write_target(COLOR, FloatTarget, frame.samples)
        image.has_depths = True
        if DEPTH in frame.uses.needed:
            frame.publish(DEPTH, image)
        image.target.begin(image.rect, frame.background)
        frame.view.draw(image.target, COLOR_PASS, (OPAQUE, THIN), hdr=frame.hdr)
