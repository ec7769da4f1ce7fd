"""Animation clips: tracks of keyframes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from ecsgl.components.animation.deformers import MorphWeight
from ecsgl.components.animation.properties import PROPERTIES, Property
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.schema import Attribute, declared
from ecsgl.ecs.columns import Field
from ecsgl.ecs.field_types import QUAT
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import read_only

Animated = Field[Any] | Property
FIELDS: dict[str, Animated] = {
    **Transform.fields,
    "weight": MorphWeight.fields["value"],
    **PROPERTIES,
}
INTERPOLATIONS = ("step", "linear", "cubic")
NAMES = {field: name for name, field in FIELDS.items()}


class Track:
    """Keyframes for the "position", "rotation", "scale" or "weight" of an animator's target.

    Or they are for whether it is "visible", or for a number or a linear colour of its material,
    light or camera, as in "material.roughness" and "material.mappings.color.offset".

    A "cubic" key is three values: the slope into it, the value, and the slope out of it. `rest` is
    what the field goes back to when the clip is left; by default, the first key's value.
    """

    _target = Attribute(checks.count)
    _field: Any = Attribute(checks.choice(*FIELDS))
    _times = Attribute(checks.numbers)
    _values = Attribute(checks.numbers)
    _interpolation = Attribute(checks.choice(*INTERPOLATIONS), "linear")
    _rest = Attribute(checks.numbers, None)

    def __init__(
        self,
        target: int,
        field: str,
        times: Any,
        values: Any,
        interpolation: str = "linear",
        *,
        rest: Any = None,
    ) -> None:
        self._target = checks.count("Track.target", target)
        self._field = FIELDS[checks.choice(*FIELDS)("Track.field", field)]
        self._interpolation = checks.choice(*INTERPOLATIONS)("Track.interpolation", interpolation)
        times = checks.all_finite("Track.times", checks.numbers("Track.times", times).astype(float))
        if times.ndim != 1 or not len(times) or (np.diff(times) < 0).any():
            raise BadValueError("Track.times must be one or more seconds, in rising order.")
        kind, each = self._field.kind, 3 if interpolation == "cubic" else 1
        rows = kind.many("Track.values", checks.numbers("Track.values", values))
        if rows.shape != (each * len(times), *kind.shape):
            raise BadValueError(
                f"A {interpolation} Track of {len(times)} times needs {each * len(times)} values "
                f"of {field}, not an array of shape {np.shape(values)}."
            )
        self._times = times
        self._keys = checks.all_finite("Track.values", rows).reshape(len(times), each, -1).copy()
        first = self._keys[0, each // 2]
        self._rest = first if rest is None else np.array(kind.cell("Track.rest", rest))

    def _field_values(self) -> dict[str, Any]:
        shape = self._field.kind.shape
        values, rest = self._keys.reshape(-1, *shape), self._rest.reshape(shape)
        return {"_field": NAMES[self._field], "_values": values, "_rest": rest}

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> Self:
        track = cls(**{name.removeprefix("_"): value for name, value in values.items()})
        if values.get("_rest") is not None:  # As it was: normalising a rotation again may round it.
            track._rest = np.array(values["_rest"], float).reshape(track._rest.shape)
        return track


class Curves:
    """Tracks of one field that have the same times, which are so searched once."""

    def __init__(self, tracks: list[Track]) -> None:
        first = tracks[0]
        self.field, self.times = first._field, first._times
        self._interpolation = first._interpolation
        self.targets = np.array([track._target for track in tracks])
        self.rest = np.array([track._rest for track in tracks])
        keys = np.stack([track._keys for track in tracks], axis=2).swapaxes(0, 1)
        if self.field.kind is QUAT and self._interpolation != "cubic":
            unit = linalg.normalized(keys)  # Those that are so already keep their last bits.
            keys = np.where(abs(unit - keys).max(axis=-1, keepdims=True) < 1e-15, keys, unit)
        self._keys = read_only(np.ascontiguousarray(keys))  # Slope or value, key, track, item.

    @property
    def interpolation(self) -> str:
        return self._interpolation

    @property
    def values(self) -> Floats:
        """(tracks, values, items), in the order that a `Track` takes."""
        return self._keys.transpose(2, 1, 0, 3).reshape(len(self.targets), -1, self._keys.shape[3])

    def tracks(self) -> Iterator[Track]:
        name, shape = NAMES[self.field], self.field.kind.shape
        keys = self.values.reshape(len(self.targets), -1, *shape)
        for target, own, rest in zip(self.targets, keys, self.rest, strict=True):
            yield Track(
                target, name, self.times, own, self._interpolation, rest=rest.reshape(shape)
            )


class Clip:
    """A named set of tracks. It never changes, and any number of animators may share it."""

    def __init__(self, name: str, tracks: Iterable[Track]) -> None:
        self._name = checks.text("Clip.name", name)
        alike = defaultdict(list)
        for track in checks.several(checks.instance(Track))("Clip.tracks", tracks):
            alike[track._field, track._interpolation, track._times.tobytes()].append(track)
        self.curves = tuple(map(Curves, alike.values()))
        self._duration = max([0.0, *(float(curves.times[-1]) for curves in self.curves)])
        self.target_count = max([0, *(int(curves.targets.max()) + 1 for curves in self.curves)])

    @property
    @declared
    def name(self) -> str:
        """What `Animator.play` knows it by."""
        return self._name

    @property
    def duration(self) -> float:
        """In seconds, from 0 to its last key."""
        return self._duration

    @property
    @declared
    def _tracks(self) -> tuple[Track, ...]:
        return tuple(track for curves in self.curves for track in curves.tracks())

    def _field_values(self) -> dict[str, Any]:
        return {}  # Its attributes follow from its tracks.

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> Self:
        return cls(values["name"], values["_tracks"])

    def __repr__(self) -> str:
        return f"<Clip {self.name!r} of {self.duration:g} s>"
