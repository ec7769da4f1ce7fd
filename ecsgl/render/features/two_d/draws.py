"""Draws of 2D entities: meshes, shapes, sprites, text and tile maps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.anchors import CENTER
from ecsgl.components.two_d.spaces import Hud, Label
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.mesh.textures import is_own_picture
from ecsgl.render.features.two_d.glyphs import glyph_mesh
from ecsgl.render.features.two_d.key import Key2D

_PAINTED_IN_ORDER = Pipeline(blended=True, cull=None, depth_test=False)


def _inside(mesh: Mesh, block: linalg.Box, anchor: Vec2) -> Mesh:
    """A part of a block, moved by whole units so that the block clears the view's edges."""
    low, high = block[:, :2]
    outward = 2 * np.array(anchor) - 1
    moved = mesh.copy()
    moved.positions = mesh.positions[:, :2] - np.round(outward * np.where(outward > 0, high, -low))
    return moved


class Draws2D(DrawHooks):
    """They are unlit, and cover each other in the order of drawing."""

    def applies(self, request: DrawRequest) -> bool:
        return request.batch_key.space is not None

    def adapt(self, request: DrawRequest) -> None:
        space, piece, mode = request.batch_key.space, request.piece, request.material.alpha_mode
        anchor = space.anchor if isinstance(space, Hud) else CENTER
        if isinstance(text := piece.walk.subject, Text):
            glyphs = glyph_mesh(request.held, text, anchor, request.setup.text_scale)
            piece = replace(piece, mesh=glyphs)
        if piece.walk.block is not None and anchor != CENTER:
            piece = replace(piece, mesh=_inside(piece.mesh, piece.walk.block, anchor))
        mode = mode if mode in ("opaque", "mask", "additive") else "blend"
        request.piece, request.fog = piece, False
        request.material = request.material._replace(lit=False, alpha_mode=mode)

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        held, space, inputs = request.held, request.batch_key.space, spec.inputs
        assert space is not None
        kind = "sprite" if request.batch_key.sprite else request.piece.walk.figure
        if kind in ("shape", "glyphs"):
            inputs.add_arrays(held.arrays(request.piece.mesh.texcoords, None))
        if isinstance(space, Hud | Label):
            inputs.uniforms["placement"] = space.anchor if isinstance(space, Hud) else space.offset
        own = _own_image(request, inputs)
        if own is not None and is_own_picture(own, request.setup.around):
            inputs.faces = (0, 0)
        elif own is not None:
            inputs.textures["image"] = held.image(own.image, "linear", "clamp", "premultiplied")
            inputs.uniforms["crisp"] = own.crisp
        atlas = own is None and kind in ("sprite", "glyphs")
        sprites = request.setup.sprites if atlas and kind == "sprite" else ()
        if kind == "sprite":
            inputs.textures |= held.sprites(sprites)
        if atlas:
            inputs.textures |= held.atlas()
        crisp = own.crisp if own else any(image.crisp for _, image in sprites)
        direct = kind in ("sprite", "tiles") and inputs.pipeline.blended
        spec.features += (Key2D(space.layer, kind, atlas, smooth=not crisp, direct=direct),)
        spec.shading, inputs.pipeline = spec.shading._replace(sided=False), _PAINTED_IN_ORDER
        return [spec]


def _own_image(request: DrawRequest, inputs: Inputs) -> Map | None:
    """The image that is not in the atlas, if it shows one."""
    if isinstance(tiles := request.piece.walk.subject, TileMap):
        inputs.textures["cells"] = request.held.image(tiles.cells, "nearest", "clamp", "integer")
        inputs.uniforms["tile_size"] = tiles.tile_size
        return tiles.sheet.batch_key
    sprite = request.batch_key.sprite
    return sprite if isinstance(sprite, Map) else None
