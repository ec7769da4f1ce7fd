"""The id pass: the entity, depth and normal at each pixel's centre, never blended."""

from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import IdTarget, NormalTarget
from ecsgl.render.batching.batch_table import PHASES
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import IDS, NORMALS
from ecsgl.render.passes.render_pass import Pass
from ecsgl.shaders.key import ID_PASS, NORMAL_PASS


class IdPass(Pass):
    name, reads, writes = "ids", (), (IDS, NORMALS)

    def draw(self, frame: PassContext) -> None:
        normals = NORMALS in frame.uses.needed
        cls, writes = (NormalTarget, NORMAL_PASS) if normals else (IdTarget, ID_PASS)
        image = frame.write_target(IDS, cls, 1)
        frame.publish(NORMALS, image)
        image.target.begin(image.rect, frame.background and CLEAR if image.rect else CLEAR)
        frame.view.draw(image.target, writes, PHASES)
        for view in frame.view.views_2d.get():
            image.use()
            view.draw(image.target, writes, PHASES)
