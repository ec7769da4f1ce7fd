"""Ticks: round numbers along a scale, and how they are written."""

from __future__ import annotations

import math
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief


class Tick(NamedTuple):
    at: float  # Along the scale, from 0 to 1.
    text: str


def as_format(label: str, value: Any) -> str:
    try:
        good = formatted(1.0, spec := checks.text(label, value)) != formatted(2e9, spec)
    except (ValueError, LookupError, AttributeError):
        good = False
    if not good:
        raise BadValueError(
            f'{label} must write a number, as ".2f", "{{:.1f}} mm" or "%d" do, not {brief(value)}.'
        )
    return spec


def formatted(value: float, spec: str) -> str:
    """By a format spec, a template of `str.format`, or one of printf."""
    if "{" in spec:
        return spec.format(value, x=value)
    if "%" not in spec[:-1]:
        return format(round(value) if spec.endswith("d") else value, spec)
    try:
        return spec % value
    except TypeError as error:
        raise ValueError(error) from None


@lru_cache(maxsize=256, typed=True)
def round_ticks(first: float, last: float, most: float, spec: str | None) -> list[list[Tick]]:
    """Ever fewer multiples of 1, 2 or 5 times a power of ten, down to two of them."""
    start, reach = Fraction(first), Fraction(last) - Fraction(first)
    low, high = sorted((start, start + reach))
    slack = min(abs(reach) / 1000, max(-low, high) / 10**7)  # 0.3 is seldom quite 0.3.
    power, choices = _power(reach) - 3, []
    for exponent, factor in ((power + i, factor) for i in range(5) for factor in (1, 2, 5)):
        step = factor * Fraction(10) ** exponent
        first_multiple, beyond = math.ceil((low - slack) / step), (high + slack) // step + 1
        if beyond - first_multiple >= 2:
            choices.append((step, factor, exponent, range(first_multiple, beyond)))
    sparse = [one for one in choices if abs(reach) / one[0] <= most] or choices[-1:]
    ticks = [
        [
            Tick(min(max(float((n * step - start) / reach), 0), 1), _text(n * by, exponent, spec))
            for n in ns
        ]
        for step, by, exponent, ns in sparse
    ]
    return [*ticks, [ticks[-1][0], ticks[-1][-1]]]


def log_ticks(first: float, last: float, most: float, spec: str | None) -> list[list[Tick]]:
    """Ever fewer powers of ten; within a few of those, their doubles and fivefolds too."""
    start, stop = math.log10(first), math.log10(last)
    powers = range(math.floor(min(start, stop)), math.ceil(max(start, stop)) + 1)

    def ticks(factors: tuple[int, ...], every: int) -> list[Tick]:
        pairs = [(by, power) for power in powers if not power % every for by in factors]
        places = [(power + math.log10(by) - start) / (stop - start) for by, power in pairs]
        inside = [(at, *pair) for at, pair in zip(places, pairs, strict=True) if 0 <= at <= 1]
        return [Tick(at, _text(by, power, spec)) for at, by, power in inside]

    every = [n for n in (1, 2, 3, 5, 10, 20, 50, 100, 200) if len(powers) <= n * (most + 2)]
    return [ticks((1, 2, 5), 1)] * (len(powers) <= 3) + [ticks((1,), n) for n in every]


def rounded(value: float, span: float, spec: str | None) -> str:
    """Any number of a scale that is `span` long, to a hundredth of that or better."""
    if abs(value) < abs(span) / 1e6:  # What rounding has left of zero, or the tail of a bell.
        value = 0
    if spec:
        return formatted(value, spec)
    exponent = math.floor(math.log10(min(abs(span), 1e308) / 2)) - 2
    exponent = min(exponent, 0) if abs(value) < 1e6 else exponent
    if value and abs(value) < 10.0 ** (exponent + 1):  # Two digits still.
        exponent = math.floor(math.log10(abs(value))) - 1
    return _text(round(Fraction(value) / Fraction(10) ** exponent), exponent, None)


def round_below(most: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is no more than `most`."""
    power = math.floor(math.log10(most))
    return max(x for by in ("0.5", "1", "2", "5") if (x := float(f"{by}e{power}")) <= most)


def _power(number: Fraction) -> int:
    """Of ten, to within one."""
    return len(str(abs(number.numerator))) - len(str(number.denominator))


def _text(digits: int, exponent: int, spec: str | None) -> str:
    """With every digit that counts. An exponent is for what would otherwise be mostly zeros."""
    number = Decimal(f"{digits}e{exponent}").normalize(Context(prec=40))
    if spec:
        return formatted(float(number), spec)
    plain = number.adjusted() >= -4 if exponent < 6 else not digits
    return format(number, "f" if plain else "e")
