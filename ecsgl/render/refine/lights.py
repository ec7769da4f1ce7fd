"""A view's lights for one drawing: each shines from one point of its disc, and light from all
around comes in by one direction, which has a shadow map as a sun has."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ecsgl.components.light.lights import Beam
from ecsgl.components.material.snippets import Snippet
from ecsgl.imaging import radiance
from ecsgl.maths.linalg import Floats, normalized
from ecsgl.render.lights.table import Caster, Family
from ecsgl.render.refine.samples import Pair, Sample
from ecsgl.render.views.lighting import Group
from ecsgl.render.views.shadow_cameras import axes_along
from ecsgl.shaders.lights import LightKind

_ROWS = 128  # Of the table that directions are drawn from.
_SINES = np.cos(np.linspace(0, np.pi, _ROWS + 1))  # Of the heights between its rows.
# It runs first, by its name, and leaves the weight of its direction for the lights that follow.
_PROBE = LightKind(
    "(sky)",
    "direction = towards.xyz; radiance = vec3(towards.w);",
    (("towards", 4), ("shadow_", 1)),
    capacity=1,
    shadows=True,
    after="open_sky = radiance.x * max(dot(normal, direction), 0.0); return;",
)
_BLOCKED = "ambient *= open_sky; reflected *= open_sky;"
# A panorama's own light from that direction stands in for its blurred light from all of them.
_SAMPLED = """
    vec3 arriving = open_sky * light_row(first + {row}).rgb;
    reflected *= dot(arriving, vec3(1)) / max(dot(ambient, vec3(1)), 1e-20);
    ambient = arriving;
"""
_PANORAMA = {"color", "right", "up", "back", "sharp"}  # As `Environment.uniforms` names them.


class Panorama(NamedTuple):
    light: Floats  # (rows, 2 * rows, 3), before its colour.
    color: Floats
    axes: Floats

    def cell(self, towards: Floats) -> tuple[int, int]:
        x, y, z = self.axes @ towards
        row = int(math.acos(min(max(y, -1), 1)) / math.pi * _ROWS)
        return min(row, _ROWS - 1), int((math.atan2(x, -z) / math.pi + 1) * _ROWS) % (2 * _ROWS)

    def radiance(self, towards: Floats) -> Floats:
        return self.light[self.cell(towards)] * self.color  # type: ignore[no-any-return]


def sampled(
    sample: Sample, side: int, groups: list[Group], casters: list[Caster]
) -> tuple[list[Group], list[Caster]]:
    """`side` is that of the sky's shadow maps."""
    casters = [_moved(caster, sample.light) for caster in casters]
    groups = [_aimed(group, casters) for group in groups]
    around = {
        place: list(_panoramas(one)) for place, one in enumerate(groups) if _surrounds(one[0])
    }
    if not around:
        return groups, casters
    every = [one for own in around.values() for one in own]
    towards, density = _direction(sample.sky, every, alone=len(every) == 1 and len(around) == 1)
    for place, panoramas in around.items():
        kind, family, rows = groups[place]
        if panoramas:
            after = _SAMPLED.format(row=len(kind.fields))
            kind = kind._replace(fields=(*kind.fields, ("incoming", 3)), after=after)
            rows = np.hstack([rows, [(*one.radiance(towards), 0) for one in panoramas]])
        groups[place] = kind._replace(after=kind.after or _BLOCKED), family, rows
    row = np.array([[*towards, 1 / (math.pi * density), len(casters), 0, 0, 0]])
    probe = Caster((0, 0), Beam(direction=-towards), side, 0.5)
    return [(_PROBE, Family(_PROBE, (), 0, False), row), *groups], [*casters, probe]


def _moved(caster: Caster, point: Pair) -> Caster:
    origin, direction, _ = beam = caster.beam
    if not caster.radius:
        return caster
    if origin is None:
        if np.any(direction):
            across = np.array(point) @ axes_along(direction)[:2]
            turned = normalized(np.array(direction, float))
            beam = Beam(direction=normalized(turned + across * math.tan(caster.radius)))
    else:  # On a ball: the disc's area is its height, and the disc's angle its longitude.
        area = point[0] ** 2 + point[1] ** 2
        ball = np.array([*(2 * math.sqrt(1 - area) * np.array(point)), 1 - 2 * area])
        beam = beam._replace(origin=origin + caster.radius * ball * (area > 0))
    return caster._replace(beam=beam)


def _aimed(group: Group, casters: list[Caster]) -> Group:
    """Suns shade by the directions that their maps have."""
    kind, family, rows = group
    if not (kind.shadows and ("towards", 3) in kind.fields):
        return group
    rows, at = rows.copy(), 4 * kind.fields.index(("towards", 3))
    for row in rows:
        if (caster := casters[int(row[-4])]).radius and caster.beam.origin is None:
            row[at : at + 3] = np.negative(caster.beam.direction)
    return kind, family, rows


@cache
def _surrounds(kind: LightKind) -> bool:
    return any(map(Snippet(kind.glsl, kind.name).mentions, ("ambient", "reflected")))


def _panoramas(group: Group) -> Iterator[Panorama]:
    kind, family, rows = group
    names = [name for name, _ in kind.fields]
    if _PANORAMA.issubset([*names, *kind.samplers]) and not kind.shadows:
        image = family.maps[kind.samplers.index("sharp")].image
        light = image.fact("coarse", lambda: radiance.resampled(image.pixels[..., :3], _ROWS))
        for row in rows:
            own = dict(zip(names, row.reshape(-1, 4)[:, :3].astype(float), strict=True))
            yield Panorama(light, own["color"], np.array([own["right"], own["up"], own["back"]]))


def _direction(point: Pair, panoramas: list[Panorama], *, alone: bool) -> tuple[Floats, float]:
    """One with its probability density, which follows the brightest panorama's light."""
    weights: Floats = np.ones((_ROWS, 1))
    axes: Floats = np.eye(3)
    if panoramas:
        main = max(panoramas, key=lambda one: one.light[::4, ::4].mean() * one.color.sum())
        light = np.nan_to_num(main.light @ main.color).clip(0)
        if (mean := light.mean(axis=1) @ -np.diff(_SINES) / 2) > 0 and np.linalg.det(main.axes):
            # Some are spread evenly, for the shade, and for any other light.
            weights, axes = light / mean + (0.25 if alone else 1), main.axes
    by_row = weights.mean(axis=1) * -np.diff(_SINES) * 2 * np.pi
    row, down = _drawn(by_row, point[0])
    column, along = _drawn(weights[row], point[1])
    y = _SINES[row] + down * (_SINES[row + 1] - _SINES[row])
    angle, level = 2 * np.pi * ((column + along) / weights.shape[1] - 0.5), math.sqrt(1 - y * y)
    towards = np.linalg.solve(axes, (level * math.sin(angle), y, -level * math.cos(angle)))
    return normalized(towards), weights[row, column] / by_row.sum()


def _drawn(weights: Floats, number: float) -> tuple[int, float]:
    """The item that a number from 0 to 1 falls in, and how far into it."""
    ends = weights.cumsum()
    item = min(int(ends.searchsorted(number * ends[-1])), len(ends) - 1)
    return item, min(max(1 - (ends[item] - number * ends[-1]) / weights[item], 1e-3), 1 - 1e-3)
