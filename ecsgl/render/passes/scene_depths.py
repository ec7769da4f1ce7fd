"""The depths of the opaque scene, for what is drawn before or after it."""

from typing import Any

from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import DepthTarget
from ecsgl.render.batching.batch_table import OPAQUE, READS_DEPTHS
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import PassImage
from ecsgl.shaders.key import DEPTH_PASS


def prepass(frame: PassContext, size: tuple[int, int]) -> PassImage:
    """They are drawn anew, into an image of their own."""
    image = frame.scratch(DepthTarget, size, 1)
    image.target.begin(None, CLEAR)
    frame.view.draw(image.target, DEPTH_PASS, [OPAQUE], hdr=frame.hdr)
    return image


def copy_depths(frame: PassContext, image: PassImage) -> None:
    """From the image that the opaque scene has just been drawn into, if anything will read them."""
    if frame.view.queue.get().flags & READS_DEPTHS or _hides_labels(frame):
        image.use()
        bind_depths(frame, image.target.copy_depths("scene"), image.target.framebuffer.viewport)


def _hides_labels(frame: PassContext) -> bool:
    if "labels" not in frame.view.scene.keys.spaces_2d.get():
        return False
    labels = (view for view in frame.view.views_2d.get() if view.space == "labels")
    return any(view.queue.get().flags & READS_DEPTHS for view in labels)


def bind_depths(frame: PassContext, texture: Any, rect: tuple[int, ...]) -> None:
    renderer = frame.view.services.renderer
    renderer.bind_texture("scene_depth", texture)
    renderer.uniforms["depths_rect"], frame.depths_of = rect, frame.view
