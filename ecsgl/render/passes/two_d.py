"""The 2D passes: the 2D world, the labels and the HUD, each painted in order over the picture."""

from ecsgl.gpu.target import ColorTarget
from ecsgl.render.batching.batch_table import BLENDED
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders.key import COLOR_PASS


class Pass2D(Pass):
    modifies = (COLOR,)

    def __init__(self, space: str) -> None:
        vars(self)["name"] = space

    def draw(self, frame: PassContext) -> None:
        for view in frame.view.views_2d.get():
            if view.space == self.name:
                frame.prepare(view)
                (image := frame.images[COLOR]).use()
                # Over a background that is not opaque, stored colours are no plain sRGB values.
                opaque = frame.view.settings.background.get().a == 1
                renderer = view.services.renderer
                renderer.uniforms["blends_srgb"] = opaque and type(image.target) is ColorTarget
                view.draw(image.target, COLOR_PASS, [BLENDED])
                renderer.uniforms["blends_srgb"] = False

    def _is_idle(self, view: CameraView) -> bool:
        return self.name not in view.scene.keys.spaces_2d.get()
