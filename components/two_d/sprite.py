"""Sprites, sprite sheets and flipbook animation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.two_d.anchors import CENTER, as_anchor
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.schema import declared
from ecsgl.ecs import field_types
from ecsgl.ecs.column_batches import ColumnBatch
from ecsgl.ecs.columns import Column, Field, Many
from ecsgl.ecs.component import component
from ecsgl.ecs.field_types import FieldType
from ecsgl.ecs.tracked import check_limits
from ecsgl.maths.vectors import Vec2, Vec4, floats

_texture = checks.instance(Texture)


def amounts(cls: Any, default: Any, spelling: str, *, counts: bool = False) -> FieldType[Any]:
    """Numbers from 0, or `counts` from 1. None is the default, and one number stands for all."""
    rule = "a whole number from 1" if counts else "at least 0"

    def widen(label: str, value: Any) -> Any:
        array = checks.numbers(label, default if value is None else value)
        if ((array < 1) | (array != np.floor(array)) if counts else array < 0).any():
            raise BadValueError(f"{label} must be {spelling}, each {rule}: {brief(value)}.")
        return np.full(cls.width, array) if array.ndim == 0 else array

    def cell(label: str, value: Any) -> tuple[float, ...]:
        return tuple(floats(label, widen(label, value), (cls.width,), spelling))

    def sound(row: list[float]) -> bool:
        return min(row) >= 1 and all(map(float.is_integer, row)) if counts else min(row) >= 0

    return FieldType("d", (cls.width,), default, cell, cls.of, widen, sound)


def _anchors(label: str, value: Any) -> Any:
    return checks.numbers(label, as_anchor(label, value) if isinstance(value, str) else value)


def _textures(value: Any, count: int | None = None) -> tuple[Texture, ...]:
    if isinstance(value, str) or not isinstance(value, Sequence | np.ndarray):
        return (_texture("Sprite.texture", value),)
    textures = checks.several(_texture)("Sprite.texture", value)
    if count not in (None, len(textures)):
        raise BadValueError(f"Sprite.texture has {len(textures)} rows for {count} entities.")
    return textures


class SpriteBatch(ColumnBatch):
    """The sprites that a query found. `texture` takes one for all, or a list."""

    __slots__ = ()

    @property
    def texture(self) -> tuple[Texture, ...]:
        self._check_open()
        return tuple(map(self._copies.table.held, self._copies.slots.tolist()))

    @texture.setter
    def texture(self, value: Any) -> None:
        textures, own = _textures(value, len(self)), self._copies
        check_limits(textures, own.table.limits)
        for row, slot in enumerate(own.slots.tolist()):
            if slot not in own.dropped:
                own.table.hold(slot, textures[row % len(textures)])


class Sprite(Column):
    """A texture in 2D, where one unit is a pixel. Sprites of any textures are drawn together.

    It shows `region` (x, y, width, height in the texture's pixels, from its top left; zeros for
    all of it), or else one `frame` of that, cut into a `sheet` of (columns, rows). Its `size` is
    that of what it shows, while it is zeros; one zero follows the other side in proportion.
    `flip_x` and `flip_y` mirror its `texture`, and its `anchor` lies at the entity.

    A `border` of (left, top, right, bottom) pixels keeps its width at any `size`: only the middle
    stretches, as in a nine-slice panel.
    """

    _elsewhere: ClassVar = {"color": "Give its entity a Tint(color)."}
    __slots__ = ()
    holds: ClassVar[str] = "sprite"
    batch_type = SpriteBatch

    size = Field(amounts(Vec2, (0, 0), "(width, height)"))
    anchor = Field(FieldType("d", (2,), CENTER, as_anchor, Vec2.of, _anchors))
    flip_x = Field(field_types.BY_ANNOTATION[bool])
    flip_y = Field(field_types.BY_ANNOTATION[bool])
    region = Field(amounts(Vec4, (0, 0, 0, 0), "(x, y, width, height)"))
    sheet = Field(amounts(Vec2, (1, 1), "(columns, rows)", counts=True))
    frame = Field(field_types.BY_ANNOTATION[int])
    border = Field(amounts(Vec4, (0, 0, 0, 0), "(left, top, right, bottom)"))

    def __init__(self, texture: Texture, size: Any = None, **fields: Any) -> None:
        super().__init__(**fields if size is None else {"size": size, **fields})
        self._cells.append((_texture("Sprite.texture", texture),))

    @classmethod
    def many(cls, texture: Any = None, **arrays: Any) -> Many:
        """For `spawn_batch`. `texture` is one for all, or a list with one for each."""
        return replace(super().many(**arrays), held=_textures(texture))

    @property
    @declared
    def texture(self) -> Texture:
        held: Texture = (
            self._own_cells()[-1][0] if self._table is None else self._table.held(self._slot)
        )
        return held

    @texture.setter
    def texture(self, value: Texture) -> None:
        texture = _texture("Sprite.texture", value)
        if self._table is None:
            self._own_cells()[-1] = (texture,)
        else:
            check_limits([texture], self._table.limits)
            self._table.hold(self._slot, texture)

    @property
    def extent(self) -> Vec2:
        """The width and the height that it is drawn at, before its entity's scale."""
        whole, (*corner, width, height) = self.texture.size, self.region
        sides = zip(whole, corner, (width, height), self.sheet, strict=True)
        w, h = (max(min(own or side, side - at), 0) / cut for side, at, own, cut in sides)
        if not (w and h):
            return Vec2(0, 0)
        x, y = self.size
        return Vec2(x or w * (y / h or 1), y or h * (x / w or 1))


@component
class Flipbook:
    """Plays `count` frames of the entity's sprite from `first`, as `app.step` advances `time`.

    A `count` of 0 plays to the end of the sheet. Without `loop`, it stays on the last frame. It
    shows `fps` frames a second.
    """

    first: int = 0
    count: int = 0
    fps: float = 12
    loop: bool = True
    time: float = 0
