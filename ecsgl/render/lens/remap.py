"""Remapping: each image of a distorted view is sampled from its pinhole one, through one table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import CLEAR, REPLACE, Inputs
from ecsgl.gpu.target import ImageTarget
from ecsgl.maths.lens import Lens
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, DEPTH, PassImage
from ecsgl.render.passes.render_pass import Pass
from ecsgl.shaders.fullscreen import FullscreenKey


class LensPass(Pass):
    """The passes before it draw the pinhole picture, and those after it the view's own."""

    name, needs_background = "lens", False

    def draw(self, frame: PassContext) -> None:
        picture, depths = frame.read(COLOR), frame.images.get(DEPTH)
        frame.leave_pinhole()
        if depths is not None and DEPTH in frame.uses.needed:
            depths.make_readable()
            _remap(frame, "depth", into := frame.image(format="r32f"), depths=depths.texture)
            frame.images[DEPTH] = PassImage(into.target, kind=DEPTH, texture=into.texture)
        _remap(frame, "color", frame.write(COLOR), picture=picture.texture)


_LENS = LensPass()


def with_lens(passes: Sequence[Pass], *, labels: bool) -> list[Pass]:
    """Labels go through the lens too, since they must stay with their places in the scene."""
    early = [one for one in passes if one.name == "labels"]
    others = [one for one in passes if one not in early]
    end = [one.name for one in others].index("canvas")
    return [*others[:end], *(early if labels else ()), _LENS, *others[end:]]


def remap_ids(frame: PassContext, pinhole: PassImage, into: PassImage) -> None:
    """With their depths, and any normals."""
    ids, depths, *normals = pinhole.target.textures
    into.has_depths = True  # So that all of its textures are written.
    _remap(frame, "ids", into, ids=ids, depths=depths, normals=(*normals, depths)[0])
    into.has_depths = False


def _remap(frame: PassContext, kind: str, into: PassImage, **textures: Any) -> None:
    lens, resources = frame.view.lens.get(), frame.view.services.resources
    assert lens is not None
    table = frame.hold(lens, partial(_table, frame.view.scene.device, lens))
    inputs = Inputs(3, REPLACE, uniforms={"unseen": frame.background or CLEAR})
    for name, texture in {"places": table.textures[0], **textures}.items():
        filter: Any = "bilinear" if name == "picture" else "nearest"
        inputs.textures[name] = resources.as_is(texture, filter)
    frame.fullscreen(FullscreenKey(f"lens/{kind}"), inputs, into)


def _table(device: Device, lens: Lens) -> ImageTarget:
    """Each pixel's place in the pinhole picture, both from the bottom left; -1 if it has none."""
    x, y = lens.in_source(lens.rays)[:, ::-1]
    places = np.nan_to_num(np.dstack([x, lens.source_size[1] - y]), nan=-1).astype(np.float32)
    (table := ImageTarget(device, lens.size, 2, "f4")).textures[0].write(places.tobytes())
    return table
