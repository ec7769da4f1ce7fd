"""Palettes: colour maps, from values to colours."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from numbers import Real
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief, suggest
from ecsgl.core.schema import declared
from ecsgl.ecs.encoding import PLAIN, Encoding, exact
from ecsgl.ecs.steps import Steps
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import as_color, as_colors, to_bytes
from ecsgl.maths.linalg import Floats

Range = tuple[float, float]
_texts = checks.several(checks.text)

RAMP_SIZE, _FINE_RAMP = 256, 4081
LABELS_A_ROW = 2048
_DIRECT_LABELS = 2**21  # Up to here, a table has a colour for each whole number.


class Lookup(NamedTuple):
    """A palette's colours as an image."""

    kind: str  # "ramp", "labels" or "grid".
    image: Image
    name: str | None = None
    first_label: int = 0
    labels: tuple[int, ...] = ()  # That of each colour, unless they count up from `first_label`.


def _lookup(kind: str, rgba: Floats, name: str | None = None) -> Lookup:
    return Lookup(kind, Image.of({"pixels": np.ascontiguousarray(to_bytes(rgba))}), name)


def _as_lookup(label: str, value: Any) -> Lookup:
    if isinstance(value, str):
        return _named(value)
    if positioned := _as_stops(label, value):
        return _ramp(label, positioned)
    if isinstance(value, Mapping):
        return _labels(value)
    if callable(value) and (hasattr(value, "N") or hasattr(value, "num_colors")):
        # A colour map of matplotlib's, or of cmap's. One of few colours keeps its hard edges.
        size = RAMP_SIZE if getattr(value, "N", 0) == RAMP_SIZE else _FINE_RAMP
        value = np.asarray(value(np.linspace(0, 1, size)))
    rows = value if isinstance(value, list | tuple) else ()
    if rows and all(_ends_in_name(row) for row in rows):
        value = [as_colors(label, row) for row in rows]  # A grid of names.
    colors = as_colors(label, value)
    if colors.ndim not in (2, 3) or min(colors.shape[:-1]) < 2 or max(colors.shape) > 4096:
        raise BadValueError(
            f"{label} must be a name, a list of 2 to 4096 colours or stops, a grid of colours, or "
            f"a colour map of matplotlib's, not {brief(value)}."
        )
    for axis in range(colors.ndim - 1):  # Mixed here, in sRGB, as colour maps are defined.
        stops = np.arange(colors.shape[axis])
        places = np.linspace(0, stops[-1], stops[-1] * math.ceil((RAMP_SIZE - 1) / stops[-1]) + 1)
        colors = np.apply_along_axis(lambda line: np.interp(places, stops, line), axis, colors)  # noqa: B023
    return _lookup("ramp", colors[None]) if colors.ndim == 2 else _lookup("grid", colors)


def _as_stops(label: str, value: Any) -> list[tuple[float, Any]]:
    """Pairs of a position and a colour; none, if it is anything else."""
    if isinstance(value, Mapping):
        if not any(isinstance(key, float | np.floating) for key in value):
            return []
        if all(checks.finite(f"A key of {label}", key).is_integer() for key in value):
            raise _ambiguous(f"{label} is {brief(value)}")
        value = list(value.items())
    if not (isinstance(value, list | tuple) and all(map(_is_stop, value))):
        return []
    stops = [(checks.finite(f"A position of {label}", at), color) for at, color in value]
    return sorted(stops, key=lambda stop: stop[0])


def _is_stop(row: Any) -> bool:
    pair = isinstance(row, list | tuple) and len(row) == 2
    return pair and isinstance(row[0], Real) and not isinstance(row[1], Real)


def _ambiguous(what: str) -> BadValueError:
    return BadValueError(
        f"{what}. Say which kind the dict is: Palette.stops(...) mixes colours between its keys, "
        "and Palette.labels(...) colours those whole numbers alone."
    )


def _check_unscaled(scaling: dict[str, Any]) -> None:
    if scaling["range"] is not None or scaling["centered"] or scaling["scale"] != "linear":
        raise _ambiguous("A palette has whole keys, but labels have no range or scale")


def _check_whole(steps: Iterable[Any]) -> None:
    for values in steps:
        if values.dtype.kind == "f" and (np.modf(values[np.isfinite(values)])[0] != 0).any():
            raise _ambiguous("A palette has whole keys, but its values have fractions")


def _ramp(label: str, stops: list[tuple[float, Any]]) -> Lookup:
    """From the first stop to the last. Two at one position make a hard edge."""
    positions = [at for at, _ in stops]
    if positions[0] == positions[-1]:
        raise BadValueError(f"{label} needs stops at two positions or more, not {brief(stops)}.")
    colors = np.array([as_color(f"The colour at {at:g}", color) for at, color in stops])
    places = np.linspace(positions[0], positions[-1], _FINE_RAMP)
    return _lookup(
        "ramp", np.column_stack([np.interp(places, positions, c) for c in colors.T])[None]
    )


def _ends_in_name(row: Any) -> bool:
    return isinstance(row, list | tuple) and len(row) > 0 and isinstance(row[-1], str)


@lru_cache(maxsize=64)
def _named(name: str) -> Lookup:
    import cmap

    catalog, plain = cmap.Colormap.catalog(), name.removesuffix("_r")
    try:
        full_name = catalog.resolve(plain)  # cmap warns of a short name that two collections have.
    except KeyError:
        hint = suggest(name, catalog.short_keys()) or ' Try "viridis", "gray" or "coolwarm".'
        raise BadValueError(f"There is no palette {brief(name)}.{hint}") from None
    colors = cmap.Colormap(full_name + name[len(plain) :])(np.linspace(0, 1, RAMP_SIZE))
    return _lookup("ramp", np.asarray(colors)[None], name)


def _labels(colors: Mapping[Any, Any]) -> Lookup:
    labels = [checks.whole(-(2**63), 2**63 - 1)("A label", label) for label in colors]
    if not labels:
        raise BadValueError('A palette of labels needs at least one, as in {1: "red"}.')
    listed = tuple(sorted(labels)) if max(map(abs, labels)) > _DIRECT_LABELS else ()
    first = 0 if listed else min(labels)
    places = [bisect_left(listed, label) if listed else label - first for label in labels]
    width = min(max(places) + 1, LABELS_A_ROW)
    table = np.zeros(((max(places) // width + 1) * width, 4), np.float32)
    for place, label, color in zip(places, labels, colors.values(), strict=True):
        table[place] = as_color(f"The colour of label {label}", color)
    return _lookup("labels", table.reshape(-1, width, 4))._replace(first_label=first, labels=listed)


def _as_range(label: str, value: Any) -> Range | tuple[Range, Range]:
    ends = checks.all_finite(label, checks.numbers(label, value))
    if ends.shape not in ((2,), (2, 2)) or (ends[..., 0] == ends[..., 1]).any():
        raise BadValueError(
            f"{label} must be (low, high) with two different ends, not {brief(value)}. "
            "None follows the data."
        )
    pairs: Any = tuple((exact(low), exact(high)) for low, high in ends.reshape(-1, 2))
    return pairs if ends.ndim == 2 else pairs[0]  # type: ignore[no-any-return]


def _as_threshold(label: str, value: Any) -> float:
    checks.finite(label, value)
    return exact(value)


def _as_names(label: str, value: Any) -> Mapping[int, str]:
    pairs = value.items() if isinstance(value, Mapping) else enumerate(_texts(label, value))
    whole = checks.whole(-(2**63), 2**63 - 1)
    return MappingProxyType({whole("A label", k): checks.text(label, name) for k, name in pairs})


class Palette(Tracked):
    """A colour map, and the range of values that it spans. Changing it seldom uploads the values.

    It is made from a name in the `cmap` library, a colour map of matplotlib's, a list of colours or
    of `stops`, or a grid of colours for pairs of values (the first goes along each row). `scale` is
    "linear" or "log", which hides all values up to zero. `names` are those of its `labels`.
    `centered` puts zero in the middle. Values below `threshold` are transparent, as NaN and
    infinity are; in a centred palette, those nearer to zero than it. `range` is (low, high), or
    None for that of the data.
    """

    _instead_of_spawning = "Give it to a Volume, an Overlay or a ColorBar."
    _lookup: Lookup
    range = Setting(checks.optional(_as_range), None, "palette")
    centered = Setting(checks.flag, False, "palette")
    threshold = Setting(checks.optional(_as_threshold), None, "palette")
    scale = Setting(checks.choice("linear", "log"), "linear", "palette")
    names = Setting(checks.optional(_as_names), None, "palette")
    _presumed = False  # Whether a bare dict was taken for labels. It is not saved.

    def __init__(
        self,
        name: Any = "viridis",
        range: Any = None,
        *,
        centered: bool = False,
        threshold: float | None = None,
        scale: str = "linear",
    ) -> None:
        self._assign(range=range, centered=centered, threshold=threshold, scale=scale)
        self.colors = name

    @classmethod
    def labels(cls, colors: Mapping[int, Any] | Sequence[Any], names: Any = None) -> Self:
        """Exact colours for whole numbers, never mixed, and their names. A list counts from 0."""
        pairs = colors.items() if isinstance(colors, Mapping) else enumerate(colors)
        palette = cls({checks.whole()("A label", label): color for label, color in pairs})
        del palette._presumed
        palette.names = names
        return palette

    @classmethod
    def stops(cls, stops: Any, range: Any = None, **settings: Any) -> Self:
        """Colours that are mixed between positions: a dict, or a list of (position, colour).

        Positions from 0 to 1 are fractions of the range. Any others are values, and give the range.
        """
        pairs = list(stops.items()) if isinstance(stops, Mapping) else stops
        if not _as_stops("Palette.stops", pairs):
            raise BadValueError(
                f'Palette.stops takes positions and colours, as {{0: "black", 5: "red"}}, '
                f"not {brief(stops)}."
            )
        return cls(pairs, range, **settings)

    def __call__(self, values: Any) -> Floats:
        """The sRGB colour and alpha of each value, as an overlay of them has: for a `Tint`, say."""
        array = checks.measurements("The values for a palette", values)
        if self.lookup.kind == "grid":
            raise BadValueError("A two-dimensional palette colours only an Overlay.")
        low, high = self.hidden
        shown = np.isfinite(array) & ~((array > low) & (array < high))
        if self.lookup.kind == "labels":
            labels, places = np.unique(array.round(), return_inverse=True)
            table, clear = self.colors, np.zeros(4)
            found = np.reshape([table.get(label, clear) for label in labels.tolist()], (-1, 4))
            colors = found[places.reshape(array.shape)]
        else:
            valid = np.isfinite(array) & (array > (0 if self.is_log else -np.inf))
            own, shown = array[valid], shown & valid
            data = (own.min().item(), own.max().item()) if own.size else (1, 10)
            at = self._fractions(np.where(shown, array, data[0]), *self.spans([data])[0])
            stops = np.linspace(0, 1, len(self.colors))
            colors = np.stack([np.interp(at, stops, channel) for channel in self.colors.T], -1)
        return np.where(shown[..., None], colors / 255, 0)

    def _fractions(self, values: Any, low: float, high: float) -> Any:
        """How far along a span each value is."""
        values = values if values.itemsize == 8 else values.astype(float)
        if self.is_log:
            return np.log(values / float(low)) / math.log(high / low)
        within = (values >= min(low, high)) & (values <= max(low, high))
        beyond = (values > low) == (high > low)
        if not within.any():
            return beyond.astype(float)
        least = values[within].min()  # From there, so that 64-bit integers keep their detail.
        above = np.where(within, values, least) - least
        return np.where(within, (above + float(least.item() - low)) / float(high - low), beyond)

    def check_values(self, steps: Iterable[Any]) -> None:
        """Refuse fractions, if it took a dict for labels that may have been meant as stops."""
        if self._is_doubtful:
            _check_whole(steps)

    @property
    def _is_doubtful(self) -> bool:
        return self._presumed and self.lookup.kind == "labels"

    @property
    def _scaling(self) -> dict[str, Any]:
        return {"scale": self.scale, "centered": self.centered, "range": self.range}

    @property
    @declared
    def colors(self) -> Any:
        """The table of `uint8` RGBA colours. Assign anything that the constructor takes."""
        pixels: Any = self.lookup.image.lend("pixels")
        if self.lookup.kind == "labels":
            labels = self.lookup.labels or count(self.lookup.first_label)
            rows = zip(labels, pixels.reshape(-1, 4), strict=False)
            return {label: color for label, color in rows if color.any()}
        return pixels[0] if self.lookup.kind == "ramp" else pixels

    @colors.setter
    def colors(self, value: Any) -> None:
        stops = _as_stops("Palette.colors", value)
        ends = (stops[0][0], stops[-1][0]) if stops else (0, 1)
        are_values = ends != (0, 1) and ends[0] != ends[1]  # And not fractions.
        lookup = _as_lookup("Palette.colors", self._along_ramp(stops) if are_values else value)
        old = vars(self).get("_lookup")
        if old and (old.kind == "grid") != (lookup.kind == "grid"):
            raise BadValueError("A palette cannot change its number of dimensions. Make another.")
        if lookup.kind == "labels" and not (old and old.kind == "labels"):
            _check_unscaled(self._scaling)
            for user in self._live_watchers():
                _check_whole(getattr(user, "_colored_by", lambda _: ())(self))
            self._presumed = True
        self._store("_lookup", lookup, old, "palette")
        if are_values and self.range is None:
            self.range = ends

    def _along_ramp(self, stops: list[tuple[float, Any]]) -> list[tuple[float, Any]]:
        """Stops that are values, placed so that each keeps its colour when they give the range."""
        (low, first), (high, last) = stops[0], stops[-1]
        if self.scale == "log":
            checks.positive("The first stop of a log palette", low)
            return [(math.log(at / low), color) for at, color in stops]
        reach = max(-low, high)
        widened = self.centered and self.range in (None, (low, high))
        return [(-reach, first), *stops, (reach, last)] if widened else stops

    @property
    def lookup(self) -> Lookup:
        return self._lookup

    @property
    def name(self) -> str | None:
        """None if the colours are your own."""
        return self.lookup.name

    @name.setter
    def name(self, value: str) -> None:
        self.colors = checks.text("Palette.name", value)

    @property
    def channels(self) -> int:
        return 2 if self.lookup.kind == "grid" else 1

    def spans_of(self, steps: Steps[Any] | None) -> list[Range]:
        """`spans` for some data, or for none."""
        if steps is None:
            return self.spans([(1, 10) if self.is_log else (0, 1)] * self.channels)
        return self.spans(steps.positive_ranges if self.is_log and not self.range else steps.ranges)

    @property
    def is_log(self) -> bool:
        return self.scale == "log" and self.lookup.kind != "labels"

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        now = self._scaling | {name: value}
        if name in self._scaling and self._is_doubtful:
            _check_unscaled(now)
        if now["scale"] == "log" and (now["centered"] or np.min(now["range"] or 1) <= 0):
            raise BadValueError(
                f"A log palette is not centred, and its range lies above 0, so Palette.{name} "
                f"cannot be {brief(value)} here. Try a range such as (0.01, 100), or None."
            )
        super()._store(name, value, old, part)

    def spans(self, data: list[Range]) -> list[Range]:
        """The values at the two ends of each axis, given the ranges of the data."""
        given: Any = self.range
        if given is not None:
            data = list(given) if isinstance(given[0], tuple) else [given, given]
        if self.centered:
            reaches = [math.copysign(max(abs(low), abs(high)), high - low) for low, high in data]
            data = [(-reach, reach) for reach in reaches]
        return [self._widened(low, high) for low, high in data[: self.channels]]

    def encodings(self, spans: list[Range]) -> tuple[Encoding, ...]:
        """For each axis, how the GPU must hold values for their colours to be right."""
        if self.lookup.kind == "labels":
            return (PLAIN._replace(labels=self.lookup.labels),)
        if self.is_log:
            return (PLAIN._replace(log=True),) * len(spans)
        thresholds = (None if self.centered else self.threshold, None)
        return tuple(Encoding.resolving(*span, thresholds[i]) for i, span in enumerate(spans))

    def _widened(self, low: float, high: float) -> Range:
        """Data of one value has no range. It is measured from zero, so a mask of ones shows."""
        if low != high:
            return low, high
        if self.is_log:
            return low / 10, high
        return (min(low, 0), max(high, 0)) if low else (-self.centered, 1)

    @property
    def hidden(self) -> Range:
        """Values strictly between these two are transparent."""
        if self.threshold is None:
            return 0, 0
        return -self.threshold if self.centered else -math.inf, self.threshold

    def _field_values(self) -> dict[str, Any]:
        return super()._field_values() | ({"colors": self.name} if self.name else {})

    def _restore(self, values: dict[str, Any]) -> None:
        if "colors" in values:  # First, and taken at its word.
            self.colors = values.pop("colors")
            vars(self).pop("_presumed", None)
        super()._restore(values)

    def __repr__(self) -> str:
        return f"Palette({self.name!r})" if self.name else f"<Palette of {self.lookup.kind}>"


def as_palette(label: str, value: Any) -> Palette:
    """A palette, or anything that makes one."""
    return value if isinstance(value, Palette) else Palette(value)
