"""Overlays on a drawable: values at its vertices, volumes that it passes through, textures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.mesh.mesh_checks import check_value_count
from ecsgl.components.scientific.palette import Palette, Range, as_palette
from ecsgl.components.scientific.volume import Volume
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError
from ecsgl.core.schema import declared
from ecsgl.ecs.parts import Array
from ecsgl.ecs.steps import Samples, Steps
from ecsgl.ecs.tracked import Setting, Tracked

MODES = ("replace", "modulate", "blend", "add", "decal")
MAX_OVERLAYS = 6  # Each may take two of the sixteen textures that every driver allows.


class Values(Samples):
    """One value, or one pair, for each vertex."""

    kind = "texcoords"
    vector = True


class Overlay(Tracked):
    """One layer of colour. Any number of entities may share it, and its GPU buffers.

    `values` is (vertices,) or (times, vertices), with a last axis of 2 for a two-dimensional
    palette; or a `Volume`, sampled at the surface; or a `Texture`, which needs no palette. Values
    are interpolated before they are coloured. `rate` fades the layer's effect. A volume stays put
    in the world as the mesh moves, unless it is `local` to the entity. `mode` says how it lies on
    those below: "replace", "blend", "decal", "modulate" or "add". With `per="face"`, there is a
    value for each face, which has one colour. `state_memory` overrides the cache's.
    """

    _instead_of_spawning = "Give the entity Overlays(overlay)."
    mode = Setting(checks.choice(*MODES), "replace", "overlay")
    rate = Setting(checks.fraction, 1.0, "overlay")
    local = Setting(checks.flag, False, "overlay")
    per = Setting(checks.choice("vertex", "face"), "vertex", "texcoords")
    state_memory = Setting(checks.optional(checks.count), None, "state_memory")
    _source: Volume | Texture | None = None

    def __init__(
        self,
        values: Any,
        palette: Any = None,
        *,
        mode: str = "replace",
        rate: float = 1.0,
        local: bool = False,
        per: str = "vertex",
    ) -> None:
        self._steps, self._palette = Steps(Values), None
        self._assign(mode=mode, rate=rate, local=local, per=per)
        self.update(values, palette)

    @property
    @declared
    def values(self) -> Any:
        return self._steps.whole if self.source is None else self.source

    @values.setter
    def values(self, values: Any) -> None:
        self.update(values, self._palette)

    @property
    @declared
    def palette(self) -> Palette:
        """Unless one is given, a volume's own, or else viridis."""
        if self._palette is None and isinstance(self.source, Volume):
            return self.source.palette
        if self._palette is None:
            raise BadTypeError("An overlay of a Texture has no palette.")
        return self._palette

    @palette.setter
    def palette(self, value: Any) -> None:
        palette = as_palette("Overlay.palette", value)
        if palette.channels != self.palette.channels:
            raise BadValueError(
                f"This overlay has {self.palette.channels} value(s) a point, but {palette} takes "
                f"{palette.channels}. Change both with overlay.update(values, palette)."
            )
        palette.check_values(self._colored_by(self._palette))
        self._store("_palette", palette, self._palette, "palette")

    @property
    def source(self) -> Volume | Texture | None:
        """None if it has values of its own."""
        return self._source

    @property
    def steps(self) -> Steps[Values]:
        """One entry for each time that it has values for."""
        return self._steps

    @property
    def value_range(self) -> Range:
        """The least and the greatest finite value, over all times."""
        if isinstance(self.source, Texture):
            raise BadTypeError("An overlay of a Texture has no values.")
        return self.source.value_range if self.source else self._steps.ranges[0]

    def update(self, values: Any, palette: Any = None) -> None:
        """Replace the values and the palette at once."""
        source = values if isinstance(values, Volume | Texture) else None
        if palette is not None or source is None:
            palette = as_palette("Overlay.palette", "viridis" if palette is None else palette)
        if source is None:
            steps, timed = _as_steps(values, palette.channels)
            lengths = [len(step) for step in steps]
            palette.check_values(steps)
            if lengths != self.lengths:
                _check_painted(self, lengths, self.per)
        elif palette is not None and palette.channels == 2:
            raise BadValueError("A two-dimensional palette needs pairs of values at the vertices.")
        else:
            steps, timed = [], False
            if palette is not None and isinstance(source, Volume):
                palette.check_values(source.steps.arrays)

        def write() -> bool:
            changed = self._steps.assign(steps, timed=timed)
            self._store("_source", source, self.source, "texcoords")
            self._store("_palette", palette, self._palette, "palette")
            return changed

        self._commit("texcoords", write)

    def edit(
        self, rows: slice | range | None = None, *, time: int = 0
    ) -> AbstractContextManager[Array]:
        """A writable copy of one step, or of a range of its rows, stored when the block ends."""
        if self.source is not None:
            raise BadTypeError("This overlay has no values of its own. Edit overlay.values itself.")
        commit = partial(self._commit, "texcoords")
        return self._steps.edit(time, "The rows to edit", rows, self.palette.check_values, commit)

    @property
    def lengths(self) -> list[int]:
        """The number of values in each step."""
        return [len(part.values) for part in self._steps.parts]

    def _colored_by(self, palette: Palette | None) -> list[Array]:
        owner = self.source if isinstance(self.source, Volume) else self
        return owner.steps.arrays if palette is self._palette else []

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if name == "per" and value != old:
            _check_painted(self, self.lengths, value)
        super()._store(name, value, old, part)

    def _field_values(self) -> dict[str, Any]:
        return super()._field_values() | {"palette": self._palette}

    def _restore(self, values: dict[str, Any]) -> None:
        Overlay.__init__(self, values.pop("values", None), values.pop("palette", None))
        super()._restore(values)

    def __copy__(self) -> Overlay:
        return self._copy_with(_steps=self._steps.copy())


def _as_steps(values: Any, channels: int) -> tuple[Any, bool]:
    label, tail = "Overlay.values", (2,) if channels == 2 else ()
    steps = values if isinstance(values, list | tuple) else ()
    if len({len(step) for step in steps if hasattr(step, "__len__")}) > 1:  # For a mesh series.
        return [_as_steps(step, channels)[0][0] for step in steps], True
    array = checks.measurements(label, values)
    axes = array.ndim - len(tail)
    if axes not in (1, 2) or array.shape[axes:] != tail or (axes == 2 and not len(array)):
        pair = ", 2" if tail else ""
        raise BadValueError(
            f"{label} must have shape (vertices{pair or ','}) or (times, vertices{pair}), "
            f"not {array.shape}."
        )
    array = array.astype(_stored_type(array), order="C")
    return (array, True) if axes == 2 else ([array], False)


def _stored_type(values: Array) -> np.dtype[Any]:
    """A float if one holds them, so that an edit can write fractions and NaN."""
    if values.dtype.kind != "f" and max(-int(values.min(initial=0)), values.max(initial=0)) > 2**53:
        return values.dtype.newbyteorder("=")
    return np.dtype(np.float32 if np.can_cast(values.dtype, np.float32) else float)


def _check_lengths(lengths: list[int], counts: list[int], per: str) -> None:
    """Of an overlay's steps and of a mesh's, at every time. Either may be none."""
    for time in range(max(len(lengths), len(counts)) if lengths and counts else 0):
        values, vertices = (steps[min(time, len(steps) - 1)] for steps in (lengths, counts))
        check_value_count(values, vertices, len(lengths), per)


def _check_painted(asset: Tracked, lengths: list[int], per: str) -> None:
    """Against each mesh that it lies on. Other drawables are checked when drawn."""
    for mesh in asset.partners("drawable"):
        if isinstance(mesh, Mesh):
            _check_lengths(lengths, mesh._counts[per], per)


class Overlays(Tracked):
    """Layers over an entity's own colour, the first lowest. They are lit as the surface is.

    `layers` holds each `Overlay`.
    """

    role = "overlays"
    layers = Setting(checks.several(checks.instance(Overlay)), (), "overlay")

    def __init__(self, *layers: Overlay) -> None:
        self.layers = layers

    def __getitem__(self, index: int) -> Overlay:
        return self.layers[index]

    def __iter__(self) -> Iterator[Overlay]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def check_fit(self, counts: Mapping[str, list[int]]) -> None:
        """Refuse a mesh that has such `counts`, unless the values fit it."""
        for layer in self.layers:
            _check_lengths(layer.lengths, counts[layer.per], layer.per)

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if name == "layers":
            if len(value) > MAX_OVERLAYS:
                raise BadValueError(f"At most {MAX_OVERLAYS} overlays stack, not {len(value)}.")
            for layer in value:
                _check_painted(self, layer.lengths, layer.per)
        super()._store(name, value, old, part)
