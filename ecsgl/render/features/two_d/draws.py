"""The recipes of 2D entities: meshes, shapes, sprites, text and tile maps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.drawable import Piece
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.anchors import CENTER
from ecsgl.components.two_d.spaces import Hud, Label
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.mesh.draws import MeshDraws
from ecsgl.render.features.two_d.glyphs import glyph_mesh
from ecsgl.render.leases import Leases
from ecsgl.render.scene.batch_keys import BatchKey
from ecsgl.render.views.view_key import Setup
from ecsgl.shaders.key import ProgramKey

_PAINTED_IN_ORDER = Pipeline(blended=True, cull=None, depth_test=False)


def _inside(mesh: Mesh, block: linalg.Box, anchor: Vec2) -> Mesh:
    """A part of a block, moved by whole units so that the block clears the view's edges."""
    low, high = block[:, :2]
    outward = 2 * np.array(anchor) - 1
    moved = mesh.copy()
    moved.positions = mesh.positions[:, :2] - np.round(outward * np.where(outward > 0, high, -low))
    return moved


class Draws2D(MeshDraws):
    """They are unlit, and cover each other in the order of drawing."""

    def __init__(
        self, held: Leases, bin: BatchKey, setup: Setup, piece: Piece, index: int, first_face: int
    ) -> None:
        anchor = bin.space.anchor if isinstance(bin.space, Hud) else CENTER
        if isinstance(text := piece.walk.subject, Text):
            piece = replace(piece, mesh=glyph_mesh(held, text, anchor, setup.text_scale))
        if piece.walk.block is not None and anchor != CENTER:
            piece = replace(piece, mesh=_inside(piece.mesh, piece.walk.block, anchor))
        super().__init__(held, bin, setup, piece, index, first_face)
        self._figure = "sprite" if bin.sprite else piece.walk.figure

    def __iter__(self) -> Iterator[DrawSpec]:
        for recipe in super().__iter__():
            yield DrawSpec(recipe.key, replace(recipe.inputs, pipeline=_PAINTED_IN_ORDER))

    def _mode(self, style: MaterialKey, *, patchy: bool) -> str:
        return style.alpha_mode if style.alpha_mode in ("opaque", "mask", "additive") else "blend"

    def _key(
        self, style: MaterialKey, mode: str, maps: dict[str, Map], inputs: Inputs
    ) -> ProgramKey:
        held, space, figure = self._held, self._bin.space, self._figure
        assert space is not None
        key = super()._key(style._replace(lit=False), mode, maps, inputs)
        if figure in ("shape", "glyphs"):
            inputs.add_arrays(held.arrays(self._texcoords, None))
        if isinstance(space, Hud | Label):
            inputs.uniforms["placement"] = space.anchor if isinstance(space, Hud) else space.offset
        own = self._own_image(inputs)
        if own is not None and own.image is not self._around.own_picture:
            inputs.textures["image"] = held.image(own.image, "linear", "clamp", "premultiplied")
            inputs.uniforms["crisp"] = own.crisp
        elif own is not None:
            inputs.faces = (0, 0)  # A view cannot show the picture that it is drawing.
        if figure == "sprite":
            inputs.textures |= held.sprites(self._setup.sprites)
        if atlas := own is None and figure in ("sprite", "glyphs"):
            inputs.textures |= held.atlas()
        looks = [own] if own else [look for _, look in self._setup.sprites]
        return key._replace(
            space=space.layer,
            figure=figure,
            atlas=atlas,
            smooth=bool(figure) and not any(look.crisp for look in looks),
            direct=figure in ("sprite", "tiles") and mode in ("blend", "additive"),
            unshrunk=self._setup.unshrunk,
            fog=False,
        )

    def _own_image(self, inputs: Inputs) -> Map | None:
        """The image that is not in the atlas, if it shows one."""
        if isinstance(tiles := self._walk.subject, TileMap):
            inputs.textures["cells"] = self._held.image(tiles.cells, "nearest", "clamp", "integer")
            inputs.uniforms["tile_size"] = tiles.tile_size
            return tiles.sheet.batch_key
        return self._bin.sprite if isinstance(self._bin.sprite, Map) else None
