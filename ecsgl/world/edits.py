"""The events that tell of edited and replaced assets."""

from dataclasses import dataclass
from typing import Any

from ecsgl.components.material.material import Material


@dataclass(frozen=True)
class Changed:
    """A part of an asset that the world uses was edited: "geometry", "image", "sampler"...

    `source` is the asset, and `part` is that name.
    """

    source: Any
    part: str


@dataclass(frozen=True)
class MaterialChanged:
    """A material that the world uses was edited.

    `material` is that one.
    """

    material: Material


@dataclass(frozen=True)
class MaterialReplaced:
    """An entity has another material than it had. None stands for no material.

    `entity` had `old`, and now has `new`.
    """

    entity: int
    old: Any
    new: Any
