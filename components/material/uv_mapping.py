"""How a material's textures lie on a mesh's UVs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ecsgl.components.material.channels import CHANNELS
from ecsgl.core import checks
from ecsgl.maths.vectors import floats


class UVMapping(NamedTuple):
    """Where a channel's texture lies: UVs are scaled, then turned, then offset, as in glTF."""

    offset: Any = (0.0, 0.0)
    """Added last."""
    rotation: float = 0.0
    """Degrees, anticlockwise."""
    scale: Any = (1.0, 1.0)
    """One number, or one each for U and V."""
    second: bool = False
    """Whether it uses the mesh's `uvs2`."""

    @property
    def rows(self) -> tuple[float, ...]:
        cosine, sine = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        (x, y), (u, v) = self.scale, self.offset
        return cosine * x, sine * y, u, float(self.second), -sine * x, cosine * y, v, 0.0


def as_mappings(label: str, value: Any) -> Mapping[str, UVMapping]:
    mappings = {}
    for name, given in checks.mapping(label, value).items():
        own = f"{label}[{checks.choice(*CHANNELS)(f'A key of {label}', name)!r}]"
        offset, rotation, scale, second = checks.instance(UVMapping)(own, given)
        mappings[name] = UVMapping(
            tuple(floats(f"{own}.offset", offset, (2,), "(u, v)")),
            checks.finite(f"{own}.rotation", rotation),
            checks.by_axis(checks.finite)(f"{own}.scale", scale),
            checks.flag(f"{own}.second", second),
        )
    return MappingProxyType(dict(sorted(mappings.items())))
