"""Drawables that delegate to another, and share its GPU resources."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.scientific.overlays import Overlays
from ecsgl.components.spatial.view_state import as_plane
from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg


class _Delegate(Drawable):
    source = Setting(checks.instance(Drawable), None, "source")

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        return self.source.bounds

    @property
    def planar(self) -> bool:
        return self.source.planar


class Painted(_Delegate):
    """A drawable with its own material, texture or overlays, in place of its entity's.

    `source` is drawn with `material`, `texture` and `overlays`, or where one is None, the entity's.
    """

    material = Setting(checks.optional(checks.instance(Material)), None, "material")
    texture = Setting(checks.optional(checks.instance(Texture)), None, "material")
    overlays = Setting(checks.optional(checks.instance(Overlays)), None, "overlay")

    def __init__(
        self,
        source: Drawable,
        material: Material | None = None,
        *,
        texture: Texture | None = None,
        overlays: Overlays | None = None,
    ) -> None:
        self.source = source
        self._assign(material=material, texture=texture, overlays=overlays)

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        box, reach = self.source.bounds, self.material.batch_key.reach if self.material else 0
        return None if box is None or math.isinf(reach) else np.add(box, [[-reach], [reach]])

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        paint: dict[str, Any] = {
            name: getattr(self, name) for name in ("material", "texture", "overlays")
        }
        own = {name: value for name, value in paint.items() if value is not None}
        return self.source._pieces(replace(walk.into(self), **own))


class Slice(_Delegate):
    """A drawable as slice mode shows it, in every view: a mesh's contour, or a volume's section.

    It is cut on `plane`, in the entity's own space, or else on the plane of the view state.
    `source` is the drawable that is cut.
    """

    plane = Setting(checks.optional(as_plane), None, "geometry")

    def __init__(self, source: Drawable, plane: Any = None) -> None:
        self.source, self.plane = source, plane

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        state = walk.state._replace(mode="slice", plane=self.plane or walk.state.plane)
        inner = replace(walk.into(self), state=state, sliced=True, read=set())
        yield from self.source._pieces(inner)
        walk.read.update(inner.read - ({"mode", "plane"} if self.plane else {"mode"}))
