"""What tracks move besides columns: visibility, and fields of materials, lights and cameras."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsgl.components.material.channels import CHANNELS, FACTORS
from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.core.errors import EcsglError
from ecsgl.core.schema import schema
from ecsgl.ecs.field_types import BY_ANNOTATION, FieldType
from ecsgl.imaging.colors import to_srgb
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec2, Vec3, Vec4

_KINDS: dict[int, Any] = {1: float, 2: Vec2, 3: Vec3, 4: Vec4}
_UNBOUNDED = ("range", "near", "far", "attenuation_distance")  # In a track, 0 stands for None.


@dataclass(frozen=True)
class Property:
    """A field of an entity's component in some role. Three or four numbers are a linear colour."""

    role: str
    name: str
    width: int = 1
    channel: str = ""  # If it is a field of that channel's `UVMapping`.
    owner = None  # No column holds it.

    @property
    def kind(self) -> FieldType[Any]:
        return BY_ANNOTATION[_KINDS[self.width]]

    def read(self, asset: Any) -> Any:
        if self.channel:
            return getattr(asset.mappings.get(self.channel, UVMapping()), self.name) * np.ones(
                self.kind.shape
            )
        if (value := getattr(asset, self.name, None)) is None:
            return np.zeros(self.kind.shape)
        return value.linear()[: self.width] if self.width > 2 else value

    def write(self, asset: Any, row: Floats) -> None:
        """A curve may overshoot: it is held within the field's range."""
        if self.channel:
            old = asset.mappings.get(self.channel, UVMapping())
            value = tuple(row.tolist()) if self.width > 1 else row.item()
            asset.mappings[self.channel] = old._replace(**{self.name: value})
        elif self.width > 2:
            color = np.append(to_srgb(row[:3].clip(0, 1)), row[3:]).clip(0, 1)
            setattr(asset, self.name, color)
        elif field := schema(type(asset)).get(self.name):
            low, high = field.domain.low, field.domain.high
            number = max(row.item(), -math.inf if low is None else low)
            number = min(number, math.inf if high is None else high)
            with suppress(EcsglError):  # Such as a near plane beyond the far one.
                setattr(asset, self.name, number or (None if self.name in _UNBOUNDED else 0.0))


VISIBLE = Property("hidden", "visible")
_OF_ASSETS = (
    Property("material", "color", 4),
    Property("material", "alpha_cutoff"),
    *(Property("material", name, 3 if one.shape else 1) for name, one in FACTORS.items()),
    *(
        Property("material", name, width, channel)
        for channel in CHANNELS
        for name, width in (("offset", 2), ("rotation", 1), ("scale", 2))
    ),
    Property("light", "color", 3),
    *(Property("light", name) for name in ("intensity", "range", "angle", "inner_angle")),
    *(Property("camera", name) for name in ("fov", "height", "near", "far")),
)
PROPERTIES = {"visible": VISIBLE} | {
    ".".join([one.role, *(["mappings", one.channel] if one.channel else []), one.name]): one
    for one in _OF_ASSETS
}
