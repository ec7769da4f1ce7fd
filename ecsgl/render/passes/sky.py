"""The sky pass: an environment's image, wherever nothing opaque is."""

from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.render.features.mesh.textures import add_light_textures
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders import fullscreen


class SkyPass(Pass):
    name, modifies = "sky", (COLOR,)

    def draw(self, frame: PassContext) -> None:
        frame.replay(_draw_sky, frame.modify(COLOR))

    def _is_idle(self, view: CameraView) -> bool:
        return not view.has_sky


def _draw_sky(frame: PassContext, into: PassImage) -> None:
    key, inputs = frame.view.table.get().view_key, Inputs(3, Pipeline(cull=None))
    add_light_textures(frame.view.services.resources, inputs, key, physical=False)
    frame.fullscreen(fullscreen.FullscreenKey("sky", key.lights), inputs, into)
