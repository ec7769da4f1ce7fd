"""The shadow pass: depths from each light that casts."""

from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import SHADOWS
from ecsgl.render.passes.render_pass import Pass


class ShadowPass(Pass):
    """Its maps outlast the picture, and only the stale ones are drawn."""

    name, reads, writes = "shadow", (), (SHADOWS,)

    def draw(self, frame: PassContext) -> None:
        frame.shadows.render()
