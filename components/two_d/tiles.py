"""What a tile map knows of each tile of its sheet: data, collision shapes, frames and placement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from types import MappingProxyType
from typing import Any

from ecsgl.components.two_d.spaces import ORIGIN, as_point
from ecsgl.core import checks
from ecsgl.ecs.tracked import Immutable
from ecsgl.maths.vectors import Vec2, floats

_KINDS = checks.choice("polygon", "rectangle", "ellipse", "capsule", "polyline", "point")


def _as_properties(label: str, value: Any) -> Mapping[str, Any]:
    """Read-only, since colliders are made from them and would not hear of an edit."""
    items = checks.mapping(label, value).items()
    return MappingProxyType({checks.text(f"A key of {label}", k): v for k, v in items})


def _as_frame(label: str, value: Any) -> tuple[int, float]:
    index, seconds = floats(label, value, (2,), "(index, seconds)")
    return checks.count(f"{label}[0]", index), checks.positive(f"{label}[1]", seconds)


class _Record(Immutable):
    def __reduce__(self) -> tuple[Any, ...]:
        """A read-only mapping cannot be pickled."""
        fields = vars(self) | {"properties": dict(vars(self)["properties"])}
        return partial(type(self), **fields), ()


@dataclass(frozen=True)
class TileShape(_Record):
    """A collision shape. `points` are its outline, from the centre of its tile and with +Y up.

    `kind` is "polygon", "rectangle", "ellipse" or "capsule", which are closed, or else "polyline"
    or "point". It has a `name`, a `type` and `properties` as in Tiled.
    """

    _instead_of_spawning = "It belongs in a Tile's shapes."
    points: tuple[Vec2, ...]
    kind: str = "polygon"
    name: str = ""
    type: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check(self, points=checks.several(as_point), kind=_KINDS)
        _check(self, name=checks.text, type=checks.text, properties=_as_properties)


@dataclass(frozen=True)
class Tile(_Record):
    """One tile of a sheet, with its `type`, its `properties` and its collision `shapes`.

    `frames` are the (index, seconds) that are shown in turn in its place. It is `region` of the
    sheet, (x, y, width, height), if that is given. It is drawn at `size`, or at its own, on the
    bottom left corner of its cell, moved by `offset` and turned anticlockwise by `rotation`.
    """

    _instead_of_spawning = "It belongs in a TileMap's tiles."
    type: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)
    shapes: tuple[TileShape, ...] = ()
    frames: tuple[tuple[int, float], ...] = ()
    region: tuple[int, ...] | None = None
    size: tuple[float, ...] | None = None
    offset: Vec2 = ORIGIN
    rotation: float = 0.0

    def __post_init__(self) -> None:
        _check(self, type=checks.text, properties=_as_properties, frames=checks.several(_as_frame))
        _check(self, shapes=checks.several(checks.instance(TileShape)), offset=as_point)
        _check(self, region=checks.optional(checks.by_axis(checks.count, 4)))
        _check(self, size=checks.optional(checks.by_axis(checks.positive)), rotation=checks.finite)

    @property
    def is_placed(self) -> bool:
        """Whether it has a region, a size, an offset or a rotation of its own."""
        return bool(self.region or self.size or any(self.offset) or self.rotation)


def as_tiles(label: str, value: Any) -> Mapping[int, Tile]:
    return MappingProxyType(
        {
            checks.count(f"An index in {label}", index): checks.instance(Tile)(label, tile)
            for index, tile in checks.mapping(label, value).items()
        }
    )


def _check(record: Any, **rules: checks.Check[Any]) -> None:
    for name, check in rules.items():
        vars(record)[name] = check(f"{type(record).__name__}.{name}", getattr(record, name))
