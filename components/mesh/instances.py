"""Instancing: many copies of one entity's drawable, which need no entity each."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, StateError, suggest
from ecsgl.core.schema import declared
from ecsgl.core.signals import track
from ecsgl.ecs import field_types
from ecsgl.ecs.parts import Array, Part, Region, as_region, editing
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths import linalg
from ecsgl.maths.datum import ORIGIN, Datum, as_positions, datum_of_box

_TYPES: dict[str, field_types.FieldType[Any]] = {
    "positions": field_types.VEC3,
    "rotations": field_types.QUAT,
    "scales": field_types.SCALE,
    "colors": field_types.COLOR,
}


class InstanceRows(Part):
    kind = "geometry"

    @property
    def count(self) -> int:
        return len(self.arrays["positions"])

    @property
    def translucent(self) -> bool:
        colors = self.arrays.get("colors")
        return colors is not None and self.fact(
            "alpha", lambda: bool((colors[:, 3] < 1).any()), of="colors"
        )

    @property
    def mirrors(self) -> bool:
        """Whether a row may be mirrored."""
        scales = self.arrays.get("scales")
        return scales is not None and self.fact(
            "mirrors", lambda: bool((scales < 0).any()), of="scales"
        )

    @property
    def datum(self) -> Datum:
        if self.arrays["positions"].itemsize == 4:  # Which saves a look at each row.
            return ORIGIN
        box = self.spread()[:6].reshape(2, 3)
        return datum_of_box(None if np.isnan(box).any() else box)

    def spread(self, sample: int | None = None) -> linalg.Floats:
        """The box around the positions, or NaN if no row is drawn; then the largest scale.

        A `sample` of so many rows stands for all, unless none of those is drawn.
        """
        step = max(1, self.count // sample) if sample else 1
        box = self.fact(f"box {step}", lambda: self._box(step), of="positions")
        if box is None:
            return self.spread() if step > 1 else np.full(7, np.nan)
        return np.append(box, self.fact(f"scale {step}", lambda: self._scale(step), of="scales"))

    def _box(self, step: int) -> linalg.Box | None:
        box = linalg.box_of(positions := self.arrays["positions"][::step])
        if box is not None and not np.isfinite(box).all():
            box = linalg.box_of(positions[np.isfinite(positions).all(axis=1)])
        return box

    def _scale(self, step: int) -> float:
        scales = abs(self.arrays.get("scales", np.ones(1))[::step])
        largest = np.fmax.reduce(scales, None)
        return float(largest if largest < np.inf else scales.max(initial=0, where=scales < np.inf))


class Instancing:
    """A component that fills its entity's `Instances` itself."""

    def check_beside(self, components: Mapping[type, Any]) -> None:
        """Refuse an entity's `Instances` unless they are its own."""


class Feed(Protocol):
    """What works out the rows of some `Instances`, when they are asked for."""

    serial: int

    def arrays(self) -> dict[str, Any]: ...


def _array(name: str, doc: str) -> Any:
    return property(
        declared(lambda self: self.part.lend(name), Array if name == "positions" else Array | None),
        lambda instances, value: instances.update(**{name: value}),
        doc=doc,
    )


class Instances(Tracked):
    """Draws the entity's mesh once for each row, within the entity's own transform.

    A row costs 12 to 56 bytes and no Python, but rows are culled only all together. In 3D,
    translucent ones are blended back to front. A row with a NaN is not drawn.
    `positions`, `rotations`, `scales` and `colors` are its arrays: assign one, or use `edit`.
    """

    role = "instances"
    _feed: Feed | None = None
    _outdated = False  # Whether its feed has other rows by now.
    positions: Array = _array("positions", "(rows, 3) float32; or float64, if far.")
    rotations: Array | None = _array("rotations", "(rows, 4) quaternions; Euler degrees are taken.")
    scales: Array | None = _array("scales", "(rows, 3); one factor a row is taken.")
    colors: Array | None = _array("colors", "(rows, 4) sRGB; they multiply the material's.")

    def __init__(
        self, positions: Any, *, rotations: Any = None, scales: Any = None, colors: Any = None
    ) -> None:
        self._rows = InstanceRows({"positions": np.zeros((0, 3), np.float32)})
        self.update(positions=positions, rotations=rotations, scales=scales, colors=colors)

    def __len__(self) -> int:
        return self.part.count

    def __bool__(self) -> bool:
        return True

    @property
    def part(self) -> InstanceRows:
        if self._feed:
            track(self)
            if self._outdated:
                self._rows, self._outdated = Instances(**self._feed.arrays()).part, False
        return self._rows

    @property
    def batch_key(self) -> Instances:
        return POOLED if self._feed else self

    @property
    def feed(self) -> Feed | None:
        return self._feed

    def follow(self, feed: Feed | None) -> None:
        """Drop its rows, and take new ones from a feed when someone next reads them."""
        self._rows, self._feed, self._outdated = POOLED.part.copy(), feed, feed is not None
        self._changed("geometry")

    def update(self, **arrays: Any) -> None:
        """Replace several arrays at once, as a change in the number of rows needs."""
        self._check_unfed()
        for name in arrays.keys() - _TYPES.keys():
            raise BadTypeError(f"Instances has no array {name!r}.{suggest(name, _TYPES)}")
        new: dict[str, Array | None] = {}
        count = len(self)
        if "positions" in arrays:
            new["positions"] = positions = _as_rows("positions", arrays.pop("positions"), None)
            count = len(positions)
        for name, value in arrays.items():
            new[name] = None if value is None else _as_rows(name, value, count)
        for name in self._rows.arrays.keys() - new.keys() if count != len(self) else ():
            raise BadValueError(
                f"Instances.{name} has {len(self):,} rows, but there would be {count:,} positions. "
                "Change them together, with instances.update(...)."
            )
        self._write(new)

    def edit(self, name: str, rows: slice | range | None = None) -> AbstractContextManager[Array]:
        """A writable copy of an array, or of a range of its rows, stored when the block ends."""
        self._check_unfed()
        if checks.choice(*_TYPES)("The array of Instances to edit", name) not in self._rows.arrays:
            raise BadValueError(f"{self} has no {name} to edit. Assign instances.{name} first.")
        region = as_region("The rows to edit", rows, (len(self),))

        def commit(values: Array) -> None:
            checked = _as_rows(name, values, len(values))
            self._write({name: values.copy() if name == "positions" else checked}, region)

        return editing(lambda: self._rows.arrays[name], region, commit)

    def _check_unfed(self) -> None:
        if self._feed:
            raise StateError(
                "These Instances are an Emitter's particles, and can only be read. Change the "
                "Emitter, or a copy of them."
            )

    def _write(self, arrays: dict[str, Array | None], region: Region = ()) -> None:
        def write() -> bool:
            self._rows = rows = self._rows.own()
            before = rows.revision
            for name, values in arrays.items():
                rows.write(name, values, region)
            return rows.revision != before

        self._commit("geometry", write)

    def _restore(self, values: dict[str, Any]) -> None:
        Instances.__init__(self, **{name: values.pop(name, None) for name in _TYPES})
        super()._restore(values)

    def __copy__(self) -> Instances:
        return self._copy_with(_rows=self.part.copy())

    def __getstate__(self) -> dict[str, Any]:
        own = super().__getstate__() | {"_rows": self.part}
        return {name: value for name, value in own.items() if name not in ("_feed", "_outdated")}

    def __repr__(self) -> str:
        return f"<Instances of {len(self):,} rows>"


def _as_rows(name: str, value: Any, count: int | None) -> Array:
    """A copy. With a count, one value may stand for all rows."""
    label, kind = f"Instances.{name}", _TYPES[name]
    empty = isinstance(value, list) and not value
    rows = kind.widen(label, np.empty((0, *kind.shape)) if empty else kind.settled(value, count))
    if count is not None and rows.shape == kind.shape:
        rows = np.broadcast_to(rows, (count, *kind.shape))
    if rows.shape[1:] != kind.shape or count not in (None, len(rows)):
        wanted = f"({'rows' if count is None else count}, {kind.shape[0]})"
        raise BadValueError(f"{label} must have shape {wanted}, not {np.shape(value)}.")
    return as_positions(rows) if name == "positions" else checks.as_float32(rows)


POOLED = Instances([])  # The batch key of all that have a feed, which are drawn together.
