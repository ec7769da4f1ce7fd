"""A run as an SVG: for each workload, ecsgl's time beside its rivals', on a logarithmic axis."""

from __future__ import annotations

import math
from html import escape

from benchmarks.report import Run, number
from benchmarks.routes import ROUTES, belongs

WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 100, 210, 44, 14, 12
COLORS = {"ecsgl": "#e8590c", "floor": "#adb5bd", "peer": "#4c6ef5"}


def svg(run: Run) -> str:
    groups = {name: bars for name, cases in run["workloads"].items() if (bars := _best(cases))}
    times = [ms for bars in groups.values() for _, _, ms in bars] or [1]
    low, high = math.floor(math.log10(min(times))), math.ceil(math.log10(max(times)) + 0.01)
    bottom = TOP + sum(BAR * len(bars) + GAP for bars in groups.values())

    def x(ms: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * (math.log10(ms) - low) / (high - low), 1)

    title = f"{'CPU side' if run['no_raster'] else 'Drawn'}: milliseconds a frame, less is better"
    parts = ['<rect width="100%" height="100%" fill="white"/>', _text(LEFT, 24, title, size=15)]
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {TOP - 6}V{bottom}" stroke="#dee2e6"/>')
        parts.append(_text(x(tick), bottom + 14, number(tick), "middle"))
    y = TOP
    for name, bars in groups.items():
        parts.append(_text(LEFT - 8, y + BAR * len(bars) / 2 + 3, name, "end", size=13))
        for kind, row, ms in bars:
            parts.append(f'<path d="M{LEFT} {y}H{x(ms)}v{BAR - 2}H{LEFT}" fill="{COLORS[kind]}"/>')
            parts.append(_text(x(ms) + 5, y + BAR - 4, f"{number(ms)} {row}"))
            y += BAR
        y += GAP
    box = f'viewBox="0 0 {WIDTH} {bottom + 26}" font-family="sans-serif" fill="#212529"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {box}>', *parts, "</svg>\n"])


def _best(cases: dict[str, dict]) -> list[tuple[str, str, float]]:
    """The fastest row of ecsgl, of the floor, and of the per-object peers."""
    best: dict[str, tuple[str, str, float]] = {}
    timed = sorted((case["ms"], row) for row, case in cases.items() if "ms" in case)
    for ms, row in timed:
        kind = next((kind for kind in COLORS if belongs(row, kind)), "peer")
        if kind != "peer" or ROUTES[row].per_object:
            best.setdefault(kind, (kind, row, ms))
    return [best[kind] for kind in COLORS if kind in best]


def _text(x: float, y: float, words: str, anchor: str = "start", size: int = 11) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'
