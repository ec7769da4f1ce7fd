"""The id pass: the entity, depth and normal at each pixel's centre, never blended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ecsgl.core.signals import untracked
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import IdTarget, NormalTarget
from ecsgl.render.batching.batch_table import PHASES
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import IDS, NORMALS, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.views import pick_region
from ecsgl.shaders.key import ID_PASS, NORMAL_PASS, PassKey

if TYPE_CHECKING:
    from ecsgl.render.views.view_2d import View2D


class IdPass(Pass):
    name, reads, writes = "ids", (), (IDS, NORMALS)

    def draw(self, frame: PassContext) -> None:
        for view in (views := frame.view.views_2d.get()):
            frame.prepare(view)
        normals = NORMALS in frame.uses.needed
        cls, writes = (NormalTarget, NORMAL_PASS) if normals else (IdTarget, ID_PASS)
        image = frame.write_target(IDS, cls, 1)
        frame.publish(NORMALS, image)
        target, rect = image.target, image.rect
        assert isinstance(target, IdTarget)
        background, only = frame.background and CLEAR if rect else CLEAR, None
        if normals and frame.uses.direct:  # A window keeps this image as that of the scene alone.
            views = tuple(view for view in views if view.space == "canvas")
        if frame.view.lens.get():
            _through_lens(frame, image, writes, views)
            return
        if rect and not normals and (pixel := _picked(frame)):
            if (region := pick_region.pick_region(frame.view, pixel)) is None:
                return
            target.region, only = region
        try:
            target.begin(rect, background)
            frame.view.draw(target, writes, PHASES, only=only)
            for view in views:
                image.use()
                view.draw(target, writes, PHASES)
        finally:
            target.region = None


def _through_lens(
    frame: PassContext, image: PassImage, writes: PassKey, views: tuple[View2D, ...]
) -> None:
    from ecsgl.render.lens.remap import remap_ids

    pinhole = frame.scratch(type(image.target), frame.size, 1)
    pinhole.target.begin(None, CLEAR)
    frame.view.draw(pinhole.target, writes, PHASES)
    for view in views:
        if view.space == "labels":
            pinhole.use()
            view.draw(pinhole.target, writes, PHASES)
    remap_ids(frame, pinhole, image)
    for view in views:
        if view.space != "labels":
            image.use()
            view.draw(image.target, writes, PHASES)


def _picked(frame: PassContext) -> tuple[int, int] | None:
    """Only a partial picture depends on it: a whole one serves every pick."""
    picked = frame.view.settings.picked
    with untracked():
        if picked.get() is None:
            return None
    return picked.get()
