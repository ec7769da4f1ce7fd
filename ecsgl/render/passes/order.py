"""The order of a view's passes, and which of them a picture needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, suggest
from ecsgl.gpu.target import ColorTarget, FloatTarget, IdTarget, NormalTarget, Target
from ecsgl.render.passes.context import Uses
from ecsgl.render.passes.ids import IdPass
from ecsgl.render.passes.image import BUILT_IN, COLOR, DEPTH, IDS, NORMALS, RADIANCE, SHADOWS
from ecsgl.render.passes.opaque import OpaquePass
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.passes.shadow import ShadowPass
from ecsgl.render.passes.sky import SkyPass
from ecsgl.render.passes.transparent import TransparentPass
from ecsgl.render.passes.two_d import Pass2D
from ecsgl.shaders.key import COLOR_PASS, ID_PASS, NORMAL_PASS, PassKey


class OutputSpec(NamedTuple):
    target: type[Target]
    writes: PassKey


# A view's effects go between these two.
_SCENE = (IdPass(), ShadowPass(), OpaquePass(), SkyPass(), TransparentPass(), Pass2D("canvas"))
_SCREEN = (Pass2D("labels"), Pass2D("hud"))
# The images that a window keeps, to be shown or read.
OUTPUTS = {
    COLOR: OutputSpec(ColorTarget, COLOR_PASS),
    RADIANCE: OutputSpec(FloatTarget, COLOR_PASS),
    IDS: OutputSpec(IdTarget, ID_PASS),
    NORMALS: OutputSpec(NormalTarget, NORMAL_PASS),
}


class PlacedPass(NamedTuple):
    """A pass that goes next to a named one."""

    it: Pass
    beside: str
    after: bool


def placed(it: Pass, before: str | None, after: str | None) -> PlacedPass:
    if (before is None) == (after is None):
        raise BadValueError('add_pass needs one of before= and after=, such as after="hud".')
    beside = checks.text("The name of a pass", after if before is None else before)
    return PlacedPass(checks.instance(Pass)("The pass", it), beside, after is not None)


def in_order(effects: Sequence[Pass], others: Iterable[PlacedPass]) -> tuple[Pass, ...]:
    """All of a view's passes. It refuses an order that cannot be drawn."""
    passes = [*_SCENE, *(one for one in effects if not one.occludes), *_SCREEN]
    others = (*(PlacedPass(one, "opaque", after=False) for one in effects if one.occludes), *others)
    for it, beside, after in others:
        if beside not in (names := [one.name for one in passes]):
            raise BadValueError(
                f"{it.name} goes next to {beside!r}, but the view's passes are "
                f"{', '.join(names)}.{suggest(beside, names)}"
            )
        passes.insert(names.index(beside) + after, it)
    _check(passes)
    return tuple(passes)


class Plan(NamedTuple):
    steps: tuple[tuple[Pass, Uses], ...]
    hdr: bool  # Whether light is gathered without a limit of 1.
    late_background: bool  # Whether a pass adds the background, which none before it needs.


def plan(passes: Sequence[Pass], output: str) -> Plan:
    """The passes that an output needs, found from the last one back."""
    if output == RADIANCE:
        return plan(passes[: passes.index(_SCENE[-1]) + 1], COLOR)._replace(hdr=True)
    _check(passes)
    steps: list[tuple[Pass, Uses]] = []
    needed, sampled, made = {output}, set[str](), False
    for one in reversed(passes):
        reads, modifies, writes = _declared(one)
        if needed.isdisjoint((*modifies, *writes)):
            continue
        last = not made and output in writes
        if last and not sampled.isdisjoint({output, DEPTH} & {*writes}):
            return plan([*passes, _copy()], output)  # The window's image cannot be sampled.
        steps.append(
            (one, Uses(one.name, reads, modifies, writes, frozenset(needed - {SHADOWS}), last))
        )
        needed = needed.difference(writes).union(reads, modifies)
        sampled, made = sampled.union(reads), made or last
    steps.reverse()
    takers = [one for one, uses in steps if COLOR in uses.reads and one.needs_background]
    hdr = any(COLOR in uses.writes and not uses.direct for _, uses in steps)
    return Plan(tuple(steps), hdr, bool(takers) and takers[0].adds_background)


@cache
def _copy() -> Pass:
    from ecsgl.render.passes.effects.effect import Effect

    return Effect(" ")


def _declared(one: Pass) -> tuple[tuple[str, ...], ...]:
    names = checks.several(checks.text)
    return tuple(names(f"{one.name}.{how}", getattr(one, how)) for how in Uses._fields[1:4])


def _check(passes: Sequence[Pass]) -> None:
    made, in_scene = set[str](), True
    for one in passes:
        reads, modifies, writes = _declared(one)
        for name in {*reads, *modifies} - made:
            known = sorted(made - {SHADOWS})
            raise BadValueError(
                f"{one.name} uses the image {name!r}, which no pass before it writes. There, the "
                f"images are: {', '.join(known) or 'none'}.{suggest(name, known)}"
            )
        own = {*modifies, *writes, *({SHADOWS} & {*reads})}
        if one.occludes and COLOR in made:
            raise BadValueError(f"{one.name} must come before 'opaque'. Put it in view.effects.")
        for name in () if one in _SCENE or one.occludes else own.intersection(BUILT_IN) - {COLOR}:
            raise BadValueError(
                f"{one.name} declares {name!r}, which only a built-in pass makes or changes. "
                "Give its own image another name."
            )
        if in_scene and COLOR in writes and one not in _SCENE:
            raise BadValueError(
                f"{one.name} writes a new 'color', so it must come after 'transparent'. "
                "Before that, a pass can only draw over it: name it in `modifies`."
            )
        made.update(writes)
        in_scene = in_scene and not isinstance(one, TransparentPass)
