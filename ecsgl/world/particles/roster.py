"""A roster: which sources a swarm has, and what each one's particles share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.particles import STYLE, ramps_in
from ecsgl.components.animation.ramps import RampTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows


@dataclass(frozen=True, eq=False)
class Roster:
    """A row for each source. It outlasts many ticks, and so does what is worked out from it."""

    serials: Rows  # Ascending.
    slots: Rows
    aligns: NDArray[np.bool_]
    styles: Floats

    def places(self, serials: Rows) -> Rows:
        """Of some members of the pool, among the sources; or -1."""
        places = self.serials.searchsorted(serials)
        return np.where(np.append(self.serials, 0)[places] == serials, places, -1)

    def under(self, settings: NDArray[Any]) -> Roster:
        """With the looks of those sources that still have an emitter."""
        aligns = np.where(emits := settings["emits"], settings["align"], self.aligns)
        styles = np.where(emits[:, None], settings["style"], self.styles)
        if (aligns == self.aligns).all() and (styles == self.styles).all():
            return self
        return Roster(self.serials, self.slots, aligns, styles)

    @cached_property
    def has_aligned(self) -> bool:
        return bool(self.aligns.any())

    @cached_property
    def sheets(self) -> Floats | None:
        """A row of their columns, and one of their rows; None unless some source has a sheet."""
        sheets = self.styles[:, -2:].T
        return np.maximum(sheets, 1, order="C") if sheets.max(initial=0) > 1 else None

    @cached_property
    def ramps(self) -> tuple[slice, RampTable] | None:
        """The sources from the first with a ramp to the last, and their sizes and colours."""
        if not len(ramped := np.flatnonzero(self.styles[:, :-2].any(axis=1))):
            return None
        own = slice(ramped.item(0), ramped.item(-1) + 1)
        return own, RampTable(*ramps_in(self.styles[own]))


NO_ONE = Roster(NO_ROWS, NO_ROWS, np.zeros(0, bool), np.zeros((0, STYLE), np.float32))
