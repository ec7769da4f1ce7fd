"""Billboards: meshes that face whichever view shows them."""

from __future__ import annotations

from typing import ClassVar

from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.core import checks
from ecsgl.core.schema import Attribute

_as_softness = checks.optional(checks.not_negative)


class Billboard(ValueComponent):
    """Turns the +Z of an entity's mesh, or of each particle or instance, to every view.

    The entity's scale counts, and its rotation does not. An `upright` one turns only about the
    world's up, as a tree or a flame does. A translucent one fades where it meets a surface, over
    `softness` times its radius; None is 0.5 for particles, and otherwise 0.
    """

    role: ClassVar[str] = "billboard"
    upright = Attribute(checks.flag, False)
    softness = Attribute(_as_softness, None)

    def __init__(self, upright: bool = False, softness: float | None = None) -> None:
        vars(self)["upright"] = checks.flag("Billboard.upright", upright)
        vars(self)["softness"] = _as_softness("Billboard.softness", softness)
