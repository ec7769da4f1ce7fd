"""A draw batch: the draw specs of one group, for all views with one view key."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.drawable import Piece, resolve
from ecsgl.components.mesh.geometry import Geometry
from ecsgl.components.spatial.view_state import State
from ecsgl.core.signals import track
from ecsgl.maths import linalg
from ecsgl.render.batching import nesting
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import BatchKey
from ecsgl.render.scene.render_world import RenderWorld


class BatchInputs(NamedTuple):
    scene: RenderWorld
    resources: Resources
    key: BatchKey
    view_key: ViewKey
    variant: dict[str, Any]  # What features split its group by. A "plane" replaces the view's.
    key_number: int


SpecBuilder = Callable[[BatchInputs, list[Piece]], list[DrawSpec]]


def pieces_of(
    scene: RenderWorld, resources: Resources, key: BatchKey, state: State
) -> tuple[list[Piece], set[str]]:
    """The meshes of a batch key, and the fields of the state that they depend on."""
    for asset in (key.drawable, key.overlays):
        if asset is not None:
            track(asset)
    views = len(scene.assets["camera"]) + len(scene.assets["state"])
    memory = resources.cache.state_memory
    return resolve(key.drawable, state, overlays=key.overlays, memory=memory, views=views)


class DrawBatch:
    """It never changes. Making another costs little: what has not changed is a hit in the cache."""

    def __init__(self, inputs: BatchInputs, view_state: State, build: SpecBuilder) -> None:
        self.key, plane = inputs.key, inputs.variant.get("plane")
        state = self.key.state or view_state
        state = state._replace(plane=plane) if plane else state
        self.pieces, fields = pieces_of(inputs.scene, inputs.resources, self.key, state)
        self.specs = build(inputs, self.pieces)
        if any("time" in piece.walk.read for piece in self.pieces):  # A feature's hook may add it.
            fields.add("time")
        # The fields of the view's state that it holds for, besides the one in the view key.
        own = set() if self.key.state else fields - {"mode", *inputs.variant}
        self.state = {name: getattr(view_state, name) for name in own}

    @property
    def box(self) -> linalg.Box | None:
        return linalg.union([piece.mesh.bounds for piece in self.pieces])

    @cached_property
    def fullness(self) -> float:
        """How far it reaches from its box's centre, where the sides are at 1: a ball leaves the
        corners empty. It is 0 for what has no inside."""
        if not any(spec.solid for spec in self.specs):
            return 0
        if not nesting.has_inside([piece.mesh.geometry for piece in self.pieces], self.box):
            return 0
        if len(self.pieces) > 1 or not self.specs[0].rigid:
            return 2
        geometry = self.pieces[0].mesh.geometry
        return float(geometry.fact("fullness", lambda: _fullness(geometry), of="positions"))


def _fullness(geometry: Geometry) -> float:
    box: Any = geometry.bounds
    places = (geometry.points - (box[0] + box[1]) / 2) * (2 / (box[1] - box[0]))
    return float(np.einsum("ni,ni->n", places, places).max() ** 0.5)
