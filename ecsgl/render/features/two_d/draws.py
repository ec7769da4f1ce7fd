"""Draws of 2D entities: meshes, shapes, sprites, text and tile maps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.anchors import CENTER
from ecsgl.components.two_d.spaces import Hud, Parallax
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.gpu.draws import BLEND
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.mesh.textures import is_own_picture
from ecsgl.render.features.tile_maps.draws import add_inputs, as_mesh
from ecsgl.render.features.two_d.crossings import blend_once
from ecsgl.render.features.two_d.key import Key2D
from ecsgl.render.features.two_d.quads import BOX, CRISP, QUAD, SPRITE, TEXT, Quads, is_plain
from ecsgl.render.features.two_d.text_scales import split_by_text_scale
from ecsgl.render.features.two_d.view_quads import ViewQuads

_MIXED = (BOX, "boxes"), (TEXT, "texts")


def _inside(mesh: Mesh, block: linalg.Box, anchor: Vec2) -> Mesh:
    """A part of a block, moved by whole units so that the block clears the view's edges."""
    low, high = block[:, :2]
    outward = 2 * np.array(anchor) - 1
    moved = mesh.copy()
    moved.positions = mesh.positions[:, :2] - np.round(outward * np.where(outward > 0, high, -low))
    return moved


class Draws2D(DrawHooks):
    """No 3D light reaches them, and they cover each other in the order of drawing."""

    def adapt(self, request: DrawRequest) -> None:
        space, piece, mode = request.batch_key.space, request.piece, request.material.alpha_mode
        anchor = space.anchor if isinstance(space, Hud) else CENTER
        if isinstance(text := piece.walk.subject, Text):
            scale = request.variant.get("text_scale", 1.0)
            glyphs = request.scene.table(Quads).glyphs.mesh(text, anchor, scale)
            piece = replace(piece, mesh=glyphs)
        elif isinstance(tiles := piece.walk.subject, TileMap) and piece.walk.figure != "tiles":
            piece = as_mesh(request.scene, piece, tiles)
        if piece.walk.block is not None and anchor != CENTER:
            piece = replace(piece, mesh=_inside(piece.mesh, piece.walk.block, anchor))
        mode = mode if mode in ("opaque", "mask", "additive") else "blend"
        request.piece, request.fog = piece, False
        request.material = request.material._replace(lit=False, alpha_mode=mode)

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        quads, resources = request.scene.table(Quads), request.resources
        space, inputs = request.batch_key.space, spec.inputs
        assert space is not None
        kind = "quads" if request.batch_key.shape else request.piece.walk.figure
        if kind in ("shape", "glyphs"):
            inputs.add_arrays(resources.arrays(request.piece.mesh.texcoords))
        own = _own_image(request)
        if own is not None and is_own_picture(own, request.view_key):
            inputs.faces = (0, 0)
        elif own is not None:
            inputs.textures["image"] = resources.image(
                own.image, "linear", "clamp", "premultiplied"
            )
            inputs.uniforms["crisp"] = own.crisp
        # All that its space has, in view or not, so that a move compiles nothing.
        rows = quads.in_use[space.layer].get() if kind == "quads" and own is None else frozenset()
        mixed = rows if rows and is_plain(request.batch_key) else frozenset()
        sprites = kind == "quads" and not (mixed and mixed.isdisjoint((SPRITE, CRISP)))
        kinds = frozenset([kind] if kind else [])
        if kind == "quads":
            kinds = frozenset(
                ["sprites"] * sprites + [name for one, name in _MIXED if one in mixed]
            )
        elif isinstance(tiles := request.piece.walk.subject, TileMap):
            kinds = add_inputs(request, tiles, inputs)
        key = Key2D(
            "parallax" if isinstance(space, Parallax) else space.layer,
            kinds,
            atlas=own is None and (sprites or TEXT in mixed or kind == "glyphs"),
            smooth=not (own.crisp if own else CRISP in rows),
            direct=kind in ("quads", "tiles") and inputs.pipeline.blended,
            sliced=sprites and quads.sliced.get(),
            cropped=space.layer in quads.crops.spaces.get(),
            srgb=isinstance(space, Hud) and request.material.alpha_mode != "additive",
        )
        inputs.textures |= quads.inputs(key)
        spec.features += (key,)
        spec.shading, inputs.pipeline = spec.shading._replace(sided=False), BLEND
        if request.piece.walk.crosses:
            blend_once(request, spec)
        return [spec]


def _own_image(request: DrawRequest) -> Map | None:
    """The image that is not in the atlas, if it shows one."""
    if isinstance(tiles := request.piece.walk.subject, TileMap):
        return tiles.sheet.batch_key
    _, sprite = request.batch_key.shape or ("", None)
    return sprite if isinstance(sprite, Map) else None


TWO_D = Feature(Draws2D(), QUAD, Quads, (split_by_text_scale,), ViewQuads)
