"""Value encoding: how measurements of any type and size become the GPU's float32."""

from __future__ import annotations

import math
import sys
from bisect import bisect_left, bisect_right
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ecsgl.ecs.parts import Array

GAP = 2.0**120  # Stands for NaN and infinity, which drivers treat freely. See overlays.glsl.
LARGEST = 2.0**96  # Measurements are clipped to this.
_FAR = 2**13  # A range this many of its widths from zero still has a thousand float32 in it.
_PLAIN_EXPONENTS = range(-40, 41)


def exact(number: Any) -> float:
    """A Python float, unless it is an integer that one might round."""
    is_large = isinstance(number, int | np.integer) and abs(int(number)) > 2**53
    return int(number) if is_large else float(number)


class Encoding(NamedTuple):
    """The GPU holds `(value - offset) / 2**exponent`, its place in `labels`, or else its `log`."""

    offset: Fraction = Fraction(0)
    exponent: int = 0
    labels: tuple[int, ...] = ()  # Sorted.
    log: bool = False  # Values up to zero are then gaps.

    @classmethod
    def resolving(cls, first: float, last: float, threshold: float | None = None) -> Encoding:
        """One that tells apart the values of a range, or those of it that pass a threshold.

        It is the plain one if that will do, and otherwise the same for ranges that are alike.
        """
        low, high = sorted((Fraction(first), Fraction(last)))
        exponent = _log2(high - low)
        if threshold is not None and low < threshold < high:
            low = Fraction(threshold)
        grain = Fraction(2) ** (_log2(high - low) // 4 * 4 + 10)
        return cls(
            round(low / grain) * grain if abs(low) > _FAR * (high - low) else Fraction(0),
            0 if exponent in _PLAIN_EXPONENTS else exponent // 16 * 16,
        )

    def number(self, value: float) -> float:
        """For a uniform. Labels that are less or greater than it stay so."""
        if self.labels:
            return (bisect_left(self.labels, value) + bisect_right(self.labels, value) - 1) / 2
        if self.log:
            return math.log10(value) if value > 0 else -GAP
        if math.isinf(value):
            return math.copysign(GAP, value)
        scaled = (Fraction(value) - self.offset) / Fraction(2) ** self.exponent
        return _clipped(scaled, GAP)

    def array(self, values: Array) -> Array:
        """A float32 copy, all finite."""
        with np.errstate(all="ignore"):
            values = np.log10(values, dtype=float) if self.log else values
            numbers = self._places(values) if self.labels else self._scaled(values)
            result: Array = numbers.astype(np.float32, order="C")
        np.clip(result, -LARGEST, LARGEST, out=result)
        if values.dtype.kind == "f":
            np.putmask(result, ~np.isfinite(values), GAP)
        return result

    def _scaled(self, values: Array) -> Array:
        if not (self.offset or self.exponent):
            return values
        near = _clipped(self.offset, sys.float_info.max)
        rest = float(self.offset - Fraction(near))
        if values.dtype.kind == "f" or values.itemsize < 8:
            apart = values.astype(float) - near
        else:  # In two halves, each of which a float64 holds.
            apart = (values >> 32) * 2.0**32 - near + (values & 0xFFFFFFFF)
        scaled: Array = np.ldexp(apart - rest, -self.exponent)
        return scaled

    def _places(self, values: Array) -> Array:
        labels = np.array(self.labels, np.int64)
        whole = np.rint(values) if values.dtype.kind == "f" else values.astype(np.int64)
        places = labels.searchsorted(whole)
        return np.where(labels.take(places, mode="clip") == whole, places, -1)


PLAIN = Encoding()


def _clipped(number: Fraction, most: float) -> float:
    return float(number) if abs(number) < most else most if number > 0 else -most


def _log2(number: Fraction) -> int:
    """To within one."""
    return number.numerator.bit_length() - number.denominator.bit_length()
